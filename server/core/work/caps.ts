import type { Pause } from "@/server/core/agents/agent-outcome";
import { formatUsd } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";

// A check gives the pause that its cap calls for, or null while there is room.

export function checkAgentCap(started: number, maxAgents: number): Pause | null {
  if (started < maxAgents) return null;
  const message = `Reached the cap of ${count(maxAgents, "agent")}. Resume with a higher agent cap to go on.`;
  return { cause: "agent-cap", message };
}

export function checkCostCap(spentUsd: number, maxCostUsd: number | null): Pause | null {
  if (maxCostUsd === null || spentUsd < maxCostUsd) return null;
  const spending = `${formatUsd(maxCostUsd)} (${formatUsd(spentUsd)} spent)`;
  return {
    cause: "cost-cap",
    message: `Reached the cost cap of ${spending}. Resume with a higher budget to go on.`,
  };
}

export function dailyCapPause(dailyCostUsd: number): Pause {
  return {
    cause: "daily-cap",
    message: `The project reached its daily cost cap of ${formatUsd(dailyCostUsd)}. Resume after midnight UTC, or raise the cap in the project's settings.`,
  };
}

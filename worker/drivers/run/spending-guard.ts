import type { Pause } from "@/server/core/agents/agent-outcome";
import { formatUsd } from "@/server/core/text/format";
import { checkAgentCap, checkCostCap, dailyCapPause } from "@/server/core/work/caps";
import { readSpentUnder } from "@/server/spend/read-spend";
import { CapGate } from "@/worker/drivers/shared/cap-gate";
import { callEstimates, type Estimates, Spender } from "@/worker/drivers/shared/spender";
import type { SharedCap } from "@/worker/drivers/shared/standing-caps";
import type { DriveState } from "./drive-state";

/** Holds a run to its caps: its own over all its attempts, its measurement's, the daily cap and the monthly budgets. */
export class SpendingGuard {
  private readonly gate: CapGate;
  private readonly estimates: Estimates;

  constructor(private readonly state: DriveState) {
    const { platform, lease, run, settings, journal, models, account } = state;
    const { projectId, personId, parentId, workflow } = account;
    this.gate = new CapGate(platform, lease, {
      ...{ projectId, personId, parentId },
      own: {
        roomUsd: () => (run.maxCostUsd ?? Infinity) - journal.progress.pricedCostUsd,
        check: () => this.checkCost(),
      },
      shared: settings.sharedCap && toSharedCap(settings.sharedCap),
      dailyPause: dailyCapPause,
      commit: () => journal.commit(),
    });
    const source = settings.task?.kind === "shell" ? "reported" : "agent";
    this.estimates = callEstimates(platform.db, models, { projectId, workflow, source });
  }

  beforeNewAgent(): Pause | null {
    const { journal, run } = this.state;
    return this.checkCost() ?? checkAgentCap(journal.progress.agentsStarted, run.maxAgents);
  }

  newSpender(): Spender {
    return new Spender(this.gate, this.estimates);
  }

  close(): Promise<void> {
    return this.gate.close();
  }

  private checkCost(): Pause | null {
    const { journal, run } = this.state;
    return run.dryRun ? null : checkCostCap(journal.progress.pricedCostUsd, run.maxCostUsd);
  }
}

function toSharedCap({ parentIds, maxCostUsd }: { parentIds: string[]; maxCostUsd: number }): SharedCap {
  const message = `The measurement reached its cost cap of ${formatUsd(maxCostUsd)}.`;
  return {
    limitUsd: maxCostUsd,
    pause: { cause: "cost-cap", message },
    readSpentUsd: (tx) => readSpentUnder(tx, parentIds),
    covers: ({ parentId }) => parentId !== null && parentIds.includes(parentId),
  };
}

import { count } from "@/server/core/text/text";
import type { PlannedPhase } from "@/server/runs/preview-run";
import { oneLine } from "@/server/runs/run-report";

const MAX_LINES = 30;

/** A titled list of bounded size, or nothing when it is empty. */
export function listOf(title: string, entries: string[]): string[] {
  if (entries.length === 0) return [];
  const lines = entries.slice(0, MAX_LINES).map((entry) => `- ${oneLine(entry, 600)}`);
  const more = entries.length > MAX_LINES ? [`- and ${entries.length - MAX_LINES} more`] : [];
  return [[`${title}:`, ...lines, ...more].join("\n")];
}

export function describePhases(phases: PlannedPhase[]): string[] {
  return listOf(
    "Phases, with the agents of a dry run (real answers can make them more or fewer)",
    phases.map(({ title, agents, models }) => {
      const named = models.map((model) => model ?? "no model yet").join(", ");
      return `${JSON.stringify(title)}: ${count(agents, "agent")} on ${named}`;
    }),
  );
}

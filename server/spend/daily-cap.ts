import { formatUsd } from "@/server/core/text/format";
import type { Tx } from "@/server/platform/database";
import { findProject } from "@/server/projects/project";
import { budgetWarnings, type Payers } from "./budgets";
import { readSpentToday } from "./read-spend";

/** The project's daily cap if today's spend has reached it, and otherwise null. */
export async function readReachedDailyCap(tx: Tx, projectId: string): Promise<number | null> {
  const capUsd = (await findProject(tx, projectId)).settings.dailyCostUsd;
  return capUsd !== null && (await readSpentToday(tx, projectId)) >= capUsd ? capUsd : null;
}

/**
 * What a plan says of the budgets and the daily cap that bind its work. `outcome` says what would become of the
 * work, as in "the run will pause at once".
 */
export async function capWarnings(tx: Tx, payers: Payers, outcome: string): Promise<string[]> {
  const warnings = await budgetWarnings(tx, payers, outcome);
  const capUsd = await readReachedDailyCap(tx, payers.projectId);
  if (capUsd === null) return warnings;
  return [
    ...warnings,
    `The project has spent its daily cost cap of ${formatUsd(capUsd)}, so ${outcome}. Wait until midnight UTC, or raise the cap in the project's settings.`,
  ];
}

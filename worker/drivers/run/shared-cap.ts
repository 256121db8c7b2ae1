import type { Pause } from "@/server/core/agents/agent-outcome";
import { formatUsd } from "@/server/core/text/format";
import { readSpending } from "@/server/measurements/count-trials";
import { roundUsd } from "@/server/core/agents/usage";
import type { Tx } from "@/server/platform/database";
import type { DriveState } from "./drive-state";

export async function readSpentUsd(tx: Tx, ids: string[]): Promise<number> {
  const { runsUsd, loggedUsd } = await readSpending(tx, ids);
  return roundUsd(runsUsd + loggedUsd);
}

/** Trials that run at once spend from one total, which is only known in the database. */
export async function checkSharedCap({ platform, journal, settings }: DriveState): Promise<Pause | null> {
  const { sharedCap } = settings;
  if (!sharedCap) return null;
  await journal.commit();
  if ((await readSpentUsd(platform.db, sharedCap.parentIds)) < sharedCap.maxCostUsd) return null;
  return {
    cause: "cost-cap",
    message: `The measurement reached its cost cap of ${formatUsd(sharedCap.maxCostUsd)}.`,
  };
}

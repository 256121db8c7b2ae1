import { type CountedTrial, figuresOf } from "@/server/core/measurements/measurement-figures";
import { roundUsd } from "@/server/core/agents/usage";
import type { Tx } from "@/server/platform/database";

/** Adds a batch of trials to each measurement, for whoever drives them to run. */
export async function planMoreTrials(tx: Tx, ids: string[], trials: number): Promise<void> {
  const data = { plannedRuns: { increment: trials }, revision: { increment: 1 } };
  await tx.measurement.updateMany({ where: { id: { in: ids } }, data });
}

/** Brings the figures on a measurement's row in line with its trials. Call it in the transaction that changes one. */
export async function recountTrials(tx: Tx, id: string): Promise<void> {
  // This locks the row first, so that of two recounts the later one sees both changes.
  await tx.measurement.updateMany({ where: { id }, data: { revision: { increment: 1 } } });
  const trials = await tx.trial.findMany({
    where: { measurementId: id },
    select: {
      ...{ fixture: true, outcome: true, category: true },
      ...{ durationMs: true, turns: true, efficiency: true, costUsd: true },
    },
  });
  const figuresJson = JSON.stringify(figuresOf(trials as CountedTrial[]));
  const { runsUsd, loggedUsd } = await readSpending(tx, [id]);
  await tx.measurement.updateMany({
    where: { id },
    data: { figuresJson, spentUsd: roundUsd(runsUsd + loggedUsd) },
  });
}

/** What the runs of these measurements have cost, and what their scripts reported on top of that. */
export async function readSpending(tx: Tx, ids: string[]): Promise<{ runsUsd: number; loggedUsd: number }> {
  const runs = await tx.run.aggregate({ where: { parentId: { in: ids } }, _sum: { pricedCostUsd: true } });
  const trials = await tx.trial.aggregate({
    where: { measurementId: { in: ids } },
    _sum: { loggedUsd: true },
  });
  return { runsUsd: runs._sum.pricedCostUsd ?? 0, loggedUsd: trials._sum.loggedUsd ?? 0 };
}

import { type CountedTrial, figuresOf } from "@/server/core/measurements/measurement-figures";
import type { Tx } from "@/server/platform/database";
import { readSpentUnder } from "@/server/spend/read-spend";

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
  await tx.measurement.updateMany({
    where: { id },
    data: { figuresJson, spentUsd: await readSpentUnder(tx, [id]) },
  });
}

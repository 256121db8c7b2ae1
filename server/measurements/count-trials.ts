import { type CountedTrial, TrialCount } from "@/server/core/measurements/measurement-figures";
import type { Tx } from "@/server/platform/database";
import { readSpentUnder } from "@/server/spend/read-spend";

/** Adds a batch of trials to each measurement, for whoever drives them to run. */
export async function planMoreTrials(tx: Tx, ids: string[], trials: number): Promise<void> {
  const data = { plannedRuns: { increment: trials }, revision: { increment: 1 } };
  await tx.measurement.updateMany({ where: { id: { in: ids } }, data });
}

/** Brings the figures on a measurement's row in line with its trials. Call it in the transaction that changes one. */
export async function recountTrials(tx: Tx, id: string): Promise<void> {
  await lockFigures(tx, id);
  await storeFigures(tx, id, JSON.stringify((await readCount(tx, id)).figures()));
}

/** Counts a measurement's trials as they end, without reading the earlier ones again. */
export class TrialCounter {
  private known: { count: TrialCount; figuresJson: string } | null = null;

  constructor(private readonly id: string) {}

  /** Call it in the transaction that gives the trial its outcome. */
  async add(tx: Tx, trial: CountedTrial): Promise<void> {
    const stored = await lockFigures(tx, this.id);
    // They differ after a person's correction, or a transaction that did not commit.
    const known = this.known?.figuresJson === stored ? this.known.count : null;
    known?.add(trial);
    const count = known ?? (await readCount(tx, this.id));
    this.known = { count, figuresJson: JSON.stringify(count.figures()) };
    await storeFigures(tx, this.id, this.known.figuresJson);
  }
}

/** The lock comes first, so that of two counts the later one sees both changes. */
async function lockFigures(tx: Tx, id: string): Promise<string> {
  const data = { revision: { increment: 1 } };
  return (await tx.measurement.update({ where: { id }, data, select: { figuresJson: true } })).figuresJson;
}

async function readCount(tx: Tx, measurementId: string): Promise<TrialCount> {
  const trials = await tx.trial.findMany({
    where: { measurementId },
    select: {
      ...{ fixture: true, outcome: true, category: true, score: true },
      ...{ durationMs: true, turns: true, efficiency: true, costUsd: true },
    },
  });
  return new TrialCount(trials as CountedTrial[]);
}

async function storeFigures(tx: Tx, id: string, figuresJson: string): Promise<void> {
  await tx.measurement.updateMany({
    where: { id },
    data: { figuresJson, spentUsd: await readSpentUnder(tx, [id]) },
  });
}

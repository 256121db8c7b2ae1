import { type LoopStep, readHistory } from "@/server/core/optimizations/optimization-history";
import { roundUsd } from "@/server/core/agents/usage";
import type { PinnedSubject } from "@/server/measurements/pinned-subject";
import {
  findRunParents,
  type OptimizationRow,
  optionsOf,
  type Progress,
  progressOf,
  type RoundRow,
  type StoredOptions,
} from "@/server/optimizations/find-optimization";
import type { Prisma, Tx } from "@/server/platform/database";
import { workTopic } from "@/server/work/announce";
import type { TrialDrive } from "@/worker/drivers/shared/child-runs";
import { readSpentUnder } from "@/server/spend/read-spend";

export type LoopDrive = Omit<TrialDrive, "ids" | "maxCostUsd">;

/** One drive of an optimization: what is stored about it, and the ways to add to that. */
export class Loop {
  readonly options: StoredOptions;
  progress: Progress;

  constructor(
    readonly drive: LoopDrive,
    readonly row: OptimizationRow,
    /** The workflow and the files as they were approved. */
    readonly original: PinnedSubject,
  ) {
    this.options = optionsOf(row);
    this.progress = progressOf(row);
  }

  /** The round whose change is being tested. */
  async openRound(): Promise<RoundRow> {
    const key = { optimizationId: this.row.id, number: readHistory(this.progress.steps).rounds };
    const where = { optimizationId_number: key };
    return this.drive.platform.db.round.findUniqueOrThrow({ where, omit: { diffJson: true } });
  }

  /** Stores a change of progress in one transaction with whatever belongs to it. */
  async save(change: Partial<Progress>, also?: (tx: Tx) => Promise<unknown>): Promise<void> {
    const progress = { ...this.progress, ...change };
    await this.drive.lease.write(async (tx) => {
      await this.update(tx, { progressJson: JSON.stringify(progress) });
      await also?.(tx);
    });
    this.progress = progress;
    this.drive.platform.signals.send(workTopic(this.row.id));
  }

  record(step: LoopStep, change: Partial<Progress> = {}, also?: (tx: Tx) => Promise<unknown>): Promise<void> {
    return this.save({ ...change, steps: [...this.progress.steps, step] }, also);
  }

  /** The run that `purpose` names, which is started if there is none yet. */
  async runFor(
    purpose: string,
    start: (link: (tx: Tx, runId: string) => Promise<unknown>) => Promise<string>,
  ): Promise<string> {
    const withRun = (runId: string): Progress => ({
      ...this.progress,
      started: { ...this.progress.started, [purpose]: runId },
    });
    const runId =
      this.progress.started[purpose] ??
      (await start((tx, id) => this.update(tx, { progressJson: JSON.stringify(withRun(id)) })));
    this.progress = withRun(runId);
    return runId;
  }

  say(activity: string): Promise<void> {
    return this.save({}, (tx) => this.update(tx, { activity }));
  }

  update(tx: Tx, data: Prisma.OptimizationUpdateManyMutationInput): Promise<unknown> {
    return tx.optimization.updateMany({
      where: { id: this.row.id },
      data: { ...data, revision: { increment: 1 } },
    });
  }

  updateRound(tx: Tx, number: number, data: Prisma.RoundUpdateManyMutationInput): Promise<unknown> {
    return tx.round.updateMany({ where: { optimizationId: this.row.id, number }, data });
  }

  async isOverCap(): Promise<boolean> {
    const { maxCostUsd } = this.row;
    if (maxCostUsd === null) return false;
    const spentUsd = await this.spentBeside([]);
    return spentUsd > 0 && spentUsd >= maxCostUsd;
  }

  /** A drive for the runs of these parents, capped at what all the others have left. */
  async driveOf(ids: string[]): Promise<TrialDrive> {
    const cap = this.row.maxCostUsd;
    const maxCostUsd = cap === null ? null : Math.max(0, roundUsd(cap - (await this.spentBeside(ids))));
    return { ...this.drive, ids, maxCostUsd };
  }

  private async spentBeside(ids: string[]): Promise<number> {
    const { db } = this.drive.platform;
    const others = (await findRunParents(db, this.row.id)).filter((id) => !ids.includes(id));
    return readSpentUnder(db, others);
  }
}

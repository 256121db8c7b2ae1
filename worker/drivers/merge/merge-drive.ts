import { storableText } from "@/server/core/text/text";
import {
  type MergeProgress,
  type MergeRequest,
  type MergeRow,
  progressOf,
  requestOf,
} from "@/server/merges/find-merge";
import type { Tx } from "@/server/platform/database";
import { commitTree } from "@/server/platform/git";
import type { Project } from "@/server/projects/project";
import type { RunRow } from "@/server/runs/find-run";
import type { RunDraft } from "@/server/runs/propose-run";
import { settingsOf } from "@/server/runs/run-settings";
import { workTopic } from "@/server/work/announce";
import { openWorktree, type Worktree } from "@/worker/agents/worktree";
import {
  finishChildRun,
  Interruption,
  startChildRun,
  type TrialDrive,
} from "@/worker/drivers/shared/child-runs";

/** One drive of a merge: what it works on, and how its checks and resolvers get a worktree and a run. */
export class MergeDrive {
  readonly request: MergeRequest;
  readonly progress: MergeProgress;
  readonly signal: AbortSignal;
  private readonly sliceEndMs: number;
  private hasWorked = false;

  constructor(
    readonly drive: TrialDrive,
    readonly row: MergeRow,
    readonly project: Project,
    /** The project's folder, and the root of the repository that it is in. */
    readonly place: { directory: string; repository: string },
  ) {
    this.request = requestOf(row);
    this.progress = progressOf(row);
    this.signal = AbortSignal.any([drive.stop, drive.slice.halt, drive.lease.lost]);
    this.sliceEndMs = Date.now() + (drive.slice.durationMs ?? Infinity);
  }

  /** Starts a slow step, unless this drive must end first. */
  async begin(activity: string): Promise<void> {
    this.signal.throwIfAborted();
    const isLate = this.hasWorked && Date.now() > this.sliceEndMs;
    if (isLate || this.drive.slice.drain.aborted) throw new Interruption("leaving");
    this.hasWorked = true;
    await this.save({ activity: storableText(activity) });
  }

  async save(columns: Partial<MergeRow> = {}): Promise<void> {
    const { lease, platform } = this.drive;
    await (columns.activity
      ? lease.write((tx) => this.store(tx, columns))
      : lease.writeProgress((tx) => this.store(tx, columns)));
    platform.signals.send(workTopic(this.row.id));
  }

  /** After a crash, the same name finds the same worktree. */
  async openWorktree(name: string, tree: string): Promise<Worktree> {
    const { row, place, signal } = this;
    const { worktree: setup, grants } = settingsOf(row);
    return openWorktree(this.drive.platform, {
      ...{ repository: place.directory, jobId: row.id, name, setup, grants, signal },
      baseCommit: await commitTree(place.repository, tree, this.request.onto, "The merge so far"),
      branch: `muster/${row.id}/${name}`,
    });
  }

  /** Starts the run for `name` once, and waits for its end. */
  async run(name: string, step: { draft: RunDraft; directory: string; isCapped: boolean }): Promise<RunRow> {
    const { row, progress } = this;
    const drive = step.isCapped ? this.drive : { ...this.drive, maxCostUsd: null };
    const link = (tx: Tx, runId: string): Promise<unknown> => {
      progress.started[name] = runId;
      return this.store(tx, {});
    };
    const runId =
      progress.started[name] ?? (await startChildRun(drive, { ...row, markdown: null }, step, link));
    const run = await finishChildRun(drive, runId);
    // A new holder may already be working in its worktree.
    await drive.lease.confirm();
    return run;
  }

  private store(tx: Tx, columns: Partial<MergeRow>): Promise<unknown> {
    const data = { ...columns, progressJson: JSON.stringify(this.progress), revision: { increment: 1 } };
    return tx.merge.updateMany({ where: { id: this.row.id }, data });
  }
}

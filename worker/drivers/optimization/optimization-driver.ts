import { isMusterError } from "@/server/core/errors";
import { formatUsd } from "@/server/core/text/format";
import type { StopCause } from "@/server/core/measurements/measurement-view";
import { nextAction } from "@/server/core/optimizations/optimization-rules";
import { nextSearchAction } from "@/server/core/tuning/search-rules";
import type { Lease } from "@/server/jobs/lease";
import { stopOpenRuns } from "@/server/measurements/end-measurement";
import { readPinnedSubject } from "@/server/measurements/pinned-subject";
import { endOptimization, type OptimizationEnding } from "@/server/optimizations/end-optimization";
import { findOptimization, findRunParents, searchOptionsOf } from "@/server/optimizations/find-optimization";
import { branchDiff } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { projectDirectory } from "@/server/projects/project-directory";
import { sweepWorktrees } from "@/worker/agents/worktree";
import type { Driver, Slice } from "@/worker/drivers/driver";
import { Interruption } from "@/worker/drivers/shared/child-runs";
import { endOpenRuns } from "@/worker/drivers/measurement/run-trials";
import { sweepTrialPlaces } from "@/worker/drivers/measurement/trial-places";
import { BUDGET_REACHED } from "@/server/core/usage/budget-view";
import { carryOut } from "./carry-out";
import { Loop } from "./loop";
import { runSearchBatch } from "./search-batch";

export const optimizationDriver: Driver = { drive: driveOptimization, giveUp: failOptimization };

async function driveOptimization(platform: Platform, lease: Lease, slice: Slice): Promise<"done" | "more"> {
  const { db, env } = platform;
  const stopping = new AbortController();
  lease.onWake(async () => {
    if ((await findOptimization(db, lease.id)).status !== "running") stopping.abort();
  });
  const row = await findOptimization(db, lease.id);
  if (row.startedAt === null) return "done";
  const drive = { platform, lease, slice, stop: stopping.signal };
  const loop = new Loop(drive, row, await readPinnedSubject(db, row.baselineId));
  if (row.status !== "running") return finish(loop, { status: "stopped" });
  // Its worktrees and branches are in this host's clone from now on.
  if (row.host === null)
    await lease.write((tx) => tx.job.updateMany({ where: { id: row.id }, data: { host: env.host } }));
  const ending = await play(loop);
  return ending === "more" ? "more" : finish(loop, ending);
}

/** Every decision is `nextAction`'s or `nextSearchAction`'s. This only carries them out, until one of them ends the loop. */
async function play(loop: Loop): Promise<OptimizationEnding | "more"> {
  const { slice, stop, lease } = loop.drive;
  const sliceEndMs = Date.now() + (slice.durationMs ?? Infinity);
  const search = searchOptionsOf(loop.options);
  let cause: StopCause | null = null;
  while (true) {
    if (stop.aborted) cause = "person";
    const halt = cause === null ? undefined : cause === "person" ? "stopped" : "budget";
    const { steps, searchSteps } = loop.progress;
    const action = search
      ? nextSearchAction(search, searchSteps, halt)
      : nextAction(loop.options, steps, halt);
    if (action.type === "finish") {
      if (cause === null) return { status: "completed", outcome: action.outcome, reason: action.reason };
      return {
        status: "stopped",
        outcome: action.outcome,
        reason: describeCap(loop, cause) ?? action.reason,
      };
    }
    try {
      // What the last batch has shown still counts, so the cap holds back only what would spend more.
      if (["trials", "search", "fix", "recover"].includes(action.type) && (await loop.isOverCap()))
        throw new Interruption("cost-cap");
      if (action.type !== "search") await carryOut(loop, action);
      else if (search) await runSearchBatch(loop, search, action);
    } catch (error) {
      lease.lost.throwIfAborted();
      const why = interruptionOf(loop, error);
      if (why === "leaving") return "more";
      if (why === null && !isMusterError(error)) throw error;
      if (why === null) return { status: "failed", outcome: "needs-human", reason: (error as Error).message };
      cause = why;
    }
    if (cause === null && (slice.drain.aborted || Date.now() > sliceEndMs)) return "more";
  }
}

/** An abort shows as whatever error the step that it cut short throws. */
function interruptionOf({ drive: { stop, slice } }: Loop, error: unknown): Interruption["why"] | null {
  if (slice.halt.aborted) return "leaving";
  if (stop.aborted) return slice.drain.aborted ? "leaving" : "person";
  return error instanceof Interruption ? error.why : null;
}

function describeCap({ row }: Loop, cause: StopCause): string | null {
  if (cause === "monthly-cap") return `${BUDGET_REACHED}.`;
  if (cause === "daily-cap") return "The project reached its daily cost cap.";
  return cause === "cost-cap" ? `It reached its cost cap of ${formatUsd(row.maxCostUsd)}.` : null;
}

/** Ends it once its runs have, and removes its worktrees. It can be repeated. */
async function finish(loop: Loop, ending: OptimizationEnding): Promise<"done" | "more"> {
  const { platform, lease } = loop.drive;
  const { id } = loop.row;
  const parents = await findRunParents(platform.db, id);
  if (!(await endOpenRuns(loop.drive, parents))) return "more";
  const warn = (error: unknown): void =>
    platform.log.warn({ err: error, job: id }, "A worktree could not be removed");
  await keepUnfinishedWork(loop).catch(warn);
  await endOptimization(platform, (change) => lease.write(change), id, ending);
  for (const part of parents.filter((parent) => parent !== id))
    await sweepTrialPlaces(platform, await readPinnedSubject(platform.db, part)).catch(warn);
  return "done";
}

/** What a fixer had done when it was cut short stays readable, like any change that was not kept. */
async function keepUnfinishedWork(loop: Loop): Promise<void> {
  const { platform } = loop.drive;
  for (const { name, branch } of await sweepWorktrees(platform, loop.row.id)) {
    const round = await platform.db.round.findFirstOrThrow({
      where: { optimizationId: loop.row.id, number: Number(name) },
    });
    const diff = await branchDiff(
      await projectDirectory(platform, loop.original.project),
      round.baseCommit,
      branch,
    );
    await loop.save({}, (tx) =>
      loop.updateRound(tx, round.number, { branch, diffJson: JSON.stringify(diff) }),
    );
  }
}

async function failOptimization(platform: Platform, lease: Lease, message: string): Promise<void> {
  await stopOpenRuns(platform, await findRunParents(platform.db, lease.id));
  const reason = `Muster could not go on with this optimization. Its trials and kept fixes stay. ${message}`;
  const ending = { status: "failed", outcome: "needs-human", reason } as const;
  await endOptimization(platform, (change) => lease.write(change), lease.id, ending);
}

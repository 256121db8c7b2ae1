import { requireRole } from "@/server/core/team/actor";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { isLive } from "@/server/core/runs/run-status";
import { evictLapsedHolder } from "@/server/jobs/lease";
import { wakeJob } from "@/server/jobs/wake-job";
import { stopOpenRuns } from "@/server/measurements/end-measurement";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { decline } from "./decide-optimization";
import { endOptimization } from "./end-optimization";
import { findOptimization, findRunParents, optimizationJob, type OptimizationRow } from "./find-optimization";
import { readOptimization } from "./read-optimization";
import { announceOptimization, auditOptimization, transitionOptimization } from "./transition";

/**
 * Can be repeated, and leaves an ended optimization as it is. Kept fixes stay, and an open round is reverted. With
 * no worker it stops here. A plan that awaits approval is withdrawn.
 */
export async function stopOptimization(ctx: Context, input: { id: string }): Promise<OptimizationDetail> {
  requireRole(ctx.actor, "member", "stop an optimization");
  const { db } = ctx;
  const before = await findOptimization(db, input.id);
  const { id, status } = before;
  if (status !== "awaiting-approval" && !isLive(status)) return readOptimization(ctx, input);

  const isUnheld = await db.$transaction((tx) => requestStop(ctx, tx, before));
  if (isUnheld && (await stopOpenRuns(ctx, await findRunParents(db, id))).length === 0)
    await endOptimization(ctx, (change) => db.$transaction(change), id, { status: "stopped" });
  await announceOptimization(ctx, id);
  return readOptimization(ctx, input);
}

/** Resolves to whether the stop is the caller's to finish. */
async function requestStop(ctx: Context, tx: Tx, before: OptimizationRow): Promise<boolean> {
  const { actor } = ctx;
  // The job is woken even when nobody holds it, so that the next worker sweeps up its worktrees.
  await wakeJob({ ...ctx, drivesOwnWork: false }, tx, optimizationJob(before));
  const row = await findOptimization(tx, before.id);
  if (row.status === "awaiting-approval") await decline(ctx, tx, row);
  if (row.status === "running") {
    await auditOptimization(tx, actor, row, "stop", "stopped");
    await transitionOptimization(tx, row, { status: "stopping", reason: `Stopped by ${actor.name}.` });
  }
  return isLive(row.status) && evictLapsedHolder(ctx, tx, row.id);
}

import { hasEnded } from "@/server/core/runs/run-status";
import { requireRole } from "@/server/core/team/actor";
import { withArticle } from "@/server/core/work/work-kind";
import { evictLapsedHolder, LeaseLostError } from "@/server/jobs/lease";
import { wakeJob } from "@/server/jobs/wake-job";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { announceWork } from "./announce";
import { auditWork } from "./audit";
import { decline } from "./decide";
import type { LifeCycle, WorkDefinition, WorkRow, Write } from "./definition";
import { transitionWork } from "./transition";

/**
 * Can be repeated, and leaves ended work as it is. Held work reads `stopping` until its worker has ended every
 * command. With no worker it stops here. A plan that awaits approval is withdrawn.
 */
export async function stopWork<Row extends WorkRow, View>(
  ctx: Context,
  work: WorkDefinition<Row, View>,
  { id }: { id: string },
): Promise<View> {
  requireRole(ctx.actor, "member", `stop ${withArticle(work.kind)}`);
  const { db } = ctx;
  const before = await work.find(db, id);
  if (hasEnded(before.status)) return work.view(ctx, before, id);

  const isUnheld = await db.$transaction((tx) => requestStop(ctx, tx, work, before));
  if (isUnheld) await finishUnheld(ctx, work, before);
  await announceWork(ctx, work, before);
  return work.view(ctx, await work.find(db, id), id);
}

/** Resolves to whether the stop is the caller's to finish. */
async function requestStop<Row extends WorkRow>(
  ctx: Context,
  tx: Tx,
  work: LifeCycle<Row>,
  before: Row,
): Promise<boolean> {
  const { actor } = ctx;
  // The job is woken even when nobody holds it, so that the next worker sweeps up its worktrees.
  await wakeJob({ ...ctx, drivesOwnWork: false }, tx, work.job(before));
  const row = await work.find(tx, before.id);
  if (hasEnded(row.status)) return false;
  if (row.status === "awaiting-approval") {
    await decline(ctx, tx, work, row);
    return false;
  }
  if (row.status !== "stopping") {
    await auditWork(tx, work, row, { actor, verb: "stop", didWhat: "stopped" });
    const status = row.status === "paused" ? "stopped" : "stopping";
    await transitionWork(tx, work, row, { status, reason: `Stopped by ${actor.name}`, actor });
  }
  return evictLapsedHolder(ctx, tx, row.id);
}

/** Each write locks the job, so that two Stops take turns. A worker that claims it meanwhile finishes the stop. */
async function finishUnheld<Row extends WorkRow>(
  ctx: Context,
  work: WorkDefinition<Row>,
  row: Row,
): Promise<void> {
  const write: Write = (change) =>
    ctx.db.$transaction(async (tx) => {
      if (!(await evictLapsedHolder(ctx, tx, row.id))) throw new LeaseLostError(row.id);
      return change(tx);
    });
  await work.stopUnheld(ctx, row, write).catch((error: unknown) => {
    if (!(error instanceof LeaseLostError)) throw error;
  });
}

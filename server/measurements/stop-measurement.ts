import { requireRole } from "@/server/core/team/actor";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { isLive } from "@/server/core/runs/run-status";
import { evictLapsedHolder } from "@/server/jobs/lease";
import { wakeJob } from "@/server/jobs/wake-job";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { decline } from "./decide-measurement";
import { endMeasurement, stopOpenRuns } from "./end-measurement";
import { findLead, findMeasurement, measurementJob, type MeasurementRow, sidesOf } from "./find-measurement";
import { readMeasurement } from "./read-measurement";
import { announceMeasurement, auditMeasurement, transitionMeasurement } from "./transition";

/**
 * Can be repeated, and leaves an ended measurement as it is. It reads `stopping` until every command of its trials
 * has ended. With no worker it stops here. A plan that awaits approval is withdrawn.
 */
export async function stopMeasurement(ctx: Context, input: { id: string }): Promise<MeasurementDetail> {
  requireRole(ctx.actor, "member", "stop a measurement");
  const { db } = ctx;
  const lead = await findLead(db, input.id);
  if (lead.status !== "awaiting-approval" && !isLive(lead.status)) return readMeasurement(ctx, input);

  const isUnheld = await db.$transaction((tx) => requestStop(ctx, tx, lead));
  if (isUnheld && (await stopOpenRuns(ctx, sidesOf(lead))).length === 0)
    await endMeasurement(ctx, (change) => db.$transaction(change), lead.id, { status: "stopped" });
  await announceMeasurement(ctx, lead);
  return readMeasurement(ctx, input);
}

/** Resolves to whether the stop is the caller's to finish. */
async function requestStop(ctx: Context, tx: Tx, before: MeasurementRow): Promise<boolean> {
  const { actor } = ctx;
  // The job is woken even when nobody holds it, so that the next worker sweeps up its worktrees.
  await wakeJob({ ...ctx, drivesOwnWork: false }, tx, measurementJob(before));
  const measurement = await findMeasurement(tx, before.id);
  if (measurement.status === "awaiting-approval") await decline(ctx, tx, measurement);
  if (measurement.status === "running") {
    await auditMeasurement(tx, actor, measurement, "stop", "stopped");
    await transitionMeasurement(tx, measurement, { status: "stopping", reason: `Stopped by ${actor.name}` });
  }
  return isLive(measurement.status) && evictLapsedHolder(ctx, tx, measurement.id);
}

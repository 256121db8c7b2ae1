/** Without verified trials the drift rule has nothing to judge, and its silence must not pass for health. */
import { figuresSchema } from "@/server/core/measurements/measurement-view";
import { storableText } from "@/server/core/text/text";
import type { MeasurementRow } from "@/server/measurements/find-measurement";
import type { Tx } from "@/server/platform/database";
import { queueEvent } from "@/server/webhooks/queue-event";
import { fromStored } from "@/server/core/stored";
import { schedulePath, type ScheduleRow } from "./lock-schedule";

export type LapseCause = "cannot-start" | "unverified" | "declined" | "unapproved" | "overdue";

/** Tells the webhooks that a schedule measures nothing, once until it does again. The caller has locked it. */
export async function announceLapse(
  tx: Tx,
  { id, projectId, workflow }: ScheduleRow,
  { cause, reason }: { cause: LapseCause; reason: string },
): Promise<void> {
  const { count } = await tx.schedule.updateMany({
    where: { id, alertedAt: null },
    data: { alertedAt: new Date() },
  });
  if (count === 0) return;
  await queueEvent(tx, { topic: "alerts", projectId }, (project) => ({
    type: "schedule.failed",
    headline: `The schedule of ${workflow} ${cause === "cannot-start" ? "cannot start" : "is not measuring"}`,
    detail: reason,
    path: schedulePath(project, id),
    data: { id, workflow, reason, cause },
  }));
}

export async function setProblem(tx: Tx, { id }: ScheduleRow, problem: string | null): Promise<void> {
  await tx.schedule.updateMany({ where: { id }, data: { problem: problem && storableText(problem) } });
}

/** Raises or clears the alert by what a measurement that has just ended could verify. */
export async function judgeLapse(tx: Tx, schedule: ScheduleRow, ended: MeasurementRow): Promise<void> {
  // An older measurement that was verified again says nothing about today.
  const scheduleId = schedule.id;
  const newer = await tx.measurement.count({ where: { scheduleId, createdAt: { gt: ended.createdAt } } });
  const failedSince = await tx.occurrence.count({
    where: { scheduleId, outcome: "failed", dueAt: { gt: ended.endedAt ?? new Date() } },
  });
  if (newer + failedSince > 0) return;
  const { passed, failed, unverified } = fromStored(figuresSchema, ended.figuresJson);
  // A task that fails never reaches its verifier, so failures beside unverified trials do not show that it works.
  if (passed > 0 || (failed > 0 && unverified === 0)) return endLapse(tx, schedule);
  if (ended.stoppedFor === "person" || failed > unverified) return;
  const reason = `Its last measurement verified no trial. ${ended.reason ?? "Check its verifier."}`;
  await setProblem(tx, schedule, reason);
  await announceLapse(tx, schedule, { cause: "unverified", reason });
}

async function endLapse(tx: Tx, { id, projectId, workflow, alertedAt }: ScheduleRow): Promise<void> {
  await tx.schedule.updateMany({ where: { id }, data: { problem: null, alertedAt: null } });
  if (alertedAt === null) return;
  await queueEvent(tx, { topic: "alerts", projectId }, (project) => ({
    type: "schedule.recovered",
    headline: `The schedule of ${workflow} is measuring again`,
    detail: null,
    path: schedulePath(project, id),
    data: { id, workflow, ends: "schedule.failed" },
  }));
}

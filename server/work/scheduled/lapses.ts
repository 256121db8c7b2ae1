/** A lapse is a time in which a schedule gives no results. Its start and its end are both announced. */
import { storableText } from "@/server/core/text/text";
import { workHref } from "@/server/core/work/work-kind";
import type { Tx } from "@/server/platform/database";
import { queueEvent } from "@/server/webhooks/queue-event";
import { schedulePath, type ScheduleRow } from "./lock-schedule";

export type LapseCause = "cannot-start" | "unverified" | "declined" | "unapproved" | "overdue" | "run-failed";

/** Tells the webhooks once for each lapse, and of every run that fails. The caller has locked it. */
export async function announceLapse(
  tx: Tx,
  { id, projectId, workflow, kind }: ScheduleRow,
  { cause, reason, runId }: { cause: LapseCause; reason: string; runId?: string },
): Promise<void> {
  const { count } = await tx.schedule.updateMany({
    where: { id, alertedAt: null },
    data: { alertedAt: new Date() },
  });
  if (count === 0 && runId === undefined) return;
  const state = kind === "run" ? "is failing" : "is not measuring";
  await queueEvent(tx, { topic: "alerts", projectId }, (project) => ({
    type: "schedule.failed",
    headline: `The schedule of ${workflow} ${cause === "cannot-start" ? "cannot start" : state}`,
    detail: reason,
    path: runId ? workHref("run", runId) : schedulePath(project, id),
    data: { id, workflow, reason, cause, ...(runId && { runId }) },
  }));
}

export async function setProblem(tx: Tx, { id }: ScheduleRow, problem: string | null): Promise<void> {
  await tx.schedule.updateMany({ where: { id }, data: { problem: problem && storableText(problem) } });
}

export async function endLapse(
  tx: Tx,
  { id, projectId, workflow, kind, alertedAt }: ScheduleRow,
): Promise<void> {
  await tx.schedule.updateMany({ where: { id }, data: { problem: null, alertedAt: null } });
  if (alertedAt === null) return;
  await queueEvent(tx, { topic: "alerts", projectId }, (project) => ({
    type: "schedule.recovered",
    headline: `The schedule of ${workflow} ${kind === "run" ? "works" : "is measuring"} again`,
    detail: null,
    path: schedulePath(project, id),
    data: { id, workflow, ends: "schedule.failed" },
  }));
}

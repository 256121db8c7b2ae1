/** A schedule that runs a workflow tells of new findings and of failures, and is quiet otherwise. */
import { describeCounts } from "@/server/core/findings/finding";
import type { RunStatus } from "@/server/core/runs/run-status";
import { count } from "@/server/core/text/text";
import { workHref } from "@/server/core/work/work-kind";
import type { Tx } from "@/server/platform/database";
import { queueEvent } from "@/server/webhooks/queue-event";
import { announceLapse, endLapse, setProblem } from "@/server/work/scheduled/lapses";
import { lockSchedule, type ScheduleRow } from "@/server/work/scheduled/lock-schedule";
import type { RunRow } from "./find-run";
import { findingCountsOf } from "./read-run";

const FAILURES: Partial<Record<RunStatus, string>> = {
  failed: "failed",
  partial: "ended with failed agents",
  paused: "paused",
};

/** Whether its schedule speaks for it, in the place of the run's own event. */
export function isJudgedBySchedule(run: RunRow): run is RunRow & { scheduleId: string } {
  if (run.scheduleId === null || run.pausedFor === "answer") return false;
  return run.status === "completed" || run.status in FAILURES;
}

/** Call it in the transaction that changes the run's status. */
export async function judgeScheduledRun(tx: Tx, run: RunRow): Promise<void> {
  if (!isJudgedBySchedule(run)) return;
  const { scheduleId, createdAt } = run;
  const schedule = await lockSchedule(tx, scheduleId);
  // An older run that a person resumed says nothing about today.
  const newer = { scheduleId, createdAt: { gt: createdAt }, startedAt: { not: null } };
  if (!schedule || (await tx.run.count({ where: newer })) > 0) return;
  await announceFindings(tx, schedule, run);

  const failure = FAILURES[run.status];
  if (failure === undefined) return endLapse(tx, schedule);
  const reason = `Its last run ${failure}. ${run.reason ?? ""}`.trim();
  await setProblem(tx, schedule, reason);
  await announceLapse(tx, schedule, { cause: "run-failed", reason, runId: run.id });
}

async function announceFindings(
  tx: Tx,
  { id, projectId, workflow }: ScheduleRow,
  run: RunRow,
): Promise<void> {
  const findings = findingCountsOf(run);
  const hasNew = findings !== null && findings.new > 0;
  if (hasNew || run.status === "completed")
    await tx.schedule.updateMany({ where: { id }, data: { findingsRunId: hasNew ? run.id : null } });
  if (!hasNew) return;
  await queueEvent(tx, { topic: "alerts", projectId }, () => ({
    type: "schedule.findings",
    headline: `${workflow} has ${count(findings.new, "new finding")}`,
    detail: describeCounts(findings),
    path: workHref("run", run.id),
    data: { id, workflow, runId: run.id, findings: { ...findings } },
  }));
}

/** Without verified trials the drift rule has nothing to judge, and its silence must not pass for health. */
import { figuresSchema } from "@/server/core/measurements/measurement-view";
import { fromStored } from "@/server/core/stored";
import type { MeasurementRow } from "@/server/measurements/find-measurement";
import type { Tx } from "@/server/platform/database";
import { announceLapse, endLapse, setProblem } from "@/server/work/scheduled/lapses";
import type { ScheduleRow } from "@/server/work/scheduled/lock-schedule";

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

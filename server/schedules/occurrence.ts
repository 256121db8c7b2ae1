import { SYSTEM_ACTOR } from "@/server/core/team/actor";
import { describeCron } from "@/server/core/schedules/cron";
import type { OccurrenceOutcome } from "@/server/core/schedules/schedule-view";
import { storableText } from "@/server/core/text/text";
import { type ScheduleRow } from "@/server/measurements/drift/lock-schedule";
import { MEASUREMENT_BODY, type MeasurementRow } from "@/server/measurements/find-measurement";
import { measurementLifeCycle } from "@/server/measurements/life-cycle";
import type { MeasurementDraft } from "@/server/measurements/pinned-subject";
import { createMeasurement } from "@/server/measurements/propose-measurement";
import type { Rows, Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { startWork } from "@/server/work/decide";
import { queueStatusEvent } from "@/server/work/status-event";
import { transitionWork } from "@/server/work/transition";
import { announceLapse, type LapseCause, setProblem } from "@/server/measurements/drift/lapses";
import { HOUR_MS } from "@/server/core/time";
import type { ScheduledVersion } from "./scheduled-version";

const KEPT_OCCURRENCES = 500;
/** An overlap is normal for a slow workflow. One without any progress for this long is not. */
const STUCK_AFTER_HOURS = 6;
const COULD_NOT_START = "It could not start.";

export const DECLINED = 'Its version was declined. Restore the approved one, or ask again with "Run now".';

export interface Firing {
  outcome: OccurrenceOutcome;
  reason: string | null;
  measurement: MeasurementRow | null;
  /** Set when later firings would measure nothing either, until a person acts. */
  lapse?: LapseCause;
}

/** Starts a measurement, or says why not. The caller has locked the schedule, and announces after the commit. */
export async function fire(
  ctx: Context,
  tx: Tx,
  schedule: ScheduleRow,
  version: ScheduledVersion,
): Promise<Firing> {
  const skip = (reason: string, lapse?: LapseCause): Firing => ({
    outcome: "skipped",
    reason,
    measurement: null,
    lapse,
  });
  const fail = (reason: string): Firing => ({
    outcome: "failed",
    reason,
    measurement: null,
    lapse: "cannot-start",
  });
  const scheduleId = schedule.id;
  // Read first: an approval that commits between the two reads then shows as an overlap.
  const asking = await findAsking(tx, schedule);
  const running = await tx.measurement.findFirst({
    where: { scheduleId, status: { in: ["running", "stopping"] } },
    select: { id: true, startedAt: true, endedAt: true },
  });
  if (running && (await isStuck(tx, running)))
    return fail(
      `The measurement before it, ${running.id}, has ended no trial for ${STUCK_AFTER_HOURS} hours.`,
    );
  if (running) return skip("The measurement before it was still running.");
  if ("problem" in version) return fail(version.problem);

  const { draft, hash } = version;
  const approvedHash = asking?.startedAt ? schedule.askingHash : schedule.approvedHash;
  const follows = schedule.followsLatest && !draft.project.settings.requireSecondApprover;
  const isApproved = follows || hash === approvedHash;
  if (!isApproved && hash === schedule.askingHash) {
    if (asking?.status === "awaiting-approval")
      return skip("Its version still awaited approval.", "unapproved");
    if (asking?.status === "declined" && ctx.actor.kind === "system") return skip(DECLINED, "declined");
  }

  if (isApproved && ctx.actor.kind !== "system" && draft.project.settings.requireSecondApprover) {
    const isAsking = await tx.measurement.count({ where: { scheduleId, status: "awaiting-approval" } });
    return isAsking
      ? skip("The measurement before it still awaited approval.")
      : askForExtra(ctx, tx, schedule, draft);
  }

  await withdraw(tx, asking, "The workflow has changed again.");
  const proposed = await propose(ctx, tx, schedule, draft);
  const approval = isApproved
    ? { approvedHash: hash, askingId: null, askingHash: null, workflow: proposed.workflow }
    : { approvedHash, askingId: proposed.id, askingHash: hash };
  await tx.schedule.updateMany({
    where: { id: scheduleId },
    data: approval,
  });
  if (isApproved)
    return {
      outcome: "started",
      reason: null,
      measurement: await startWork(ctx, tx, measurementLifeCycle, proposed),
    };

  const cause = approvedHash === null ? "The project needs a second approver." : "The workflow has changed.";
  const timing = `${describeCron(schedule.cron)}, ${schedule.timezone}`;
  const reason = `${cause} Approving this also lets its schedule (${timing}) run this version unasked.`;
  await tx.measurement.updateMany({ where: { id: proposed.id }, data: { reason } });
  await queueStatusEvent(tx, measurementLifeCycle, { ...proposed, reason });
  // A workflow that changes before each firing is never skipped, and never measured either.
  const isAskedAgain = asking !== null && asking.startedAt === null && ctx.actor.kind === "system";
  return {
    outcome: "asked",
    reason: cause,
    measurement: proposed,
    lapse: isAskedAgain ? "unapproved" : undefined,
  };
}

/** Two people approved the schedule's times and no others, so an extra measurement is the plan of whoever asks. */
async function askForExtra(
  ctx: Context,
  tx: Tx,
  schedule: ScheduleRow,
  draft: MeasurementDraft,
): Promise<Firing> {
  const measurement = await createMeasurement(ctx, tx, draft, { scheduleId: schedule.id });
  await queueStatusEvent(tx, measurementLifeCycle, measurement);
  return { outcome: "asked", reason: "An extra measurement needs a second approver.", measurement };
}

/** One that has ended before is only being verified again. */
async function isStuck(
  tx: Tx,
  { id, startedAt, endedAt }: Pick<MeasurementRow, "id" | "startedAt" | "endedAt">,
): Promise<boolean> {
  const since = new Date(Date.now() - STUCK_AFTER_HOURS * HOUR_MS);
  if (endedAt !== null || startedAt === null || startedAt > since) return false;
  return (await tx.trial.count({ where: { measurementId: id, endedAt: { gt: since } } })) === 0;
}

export async function findAsking(tx: Tx, { askingId: id }: ScheduleRow): Promise<MeasurementRow | null> {
  if (id === null) return null;
  return (await tx.measurement.findUnique({
    where: { id },
    omit: MEASUREMENT_BODY,
  })) as MeasurementRow | null;
}

export async function withdraw(tx: Tx, asking: MeasurementRow | null, cause: string): Promise<void> {
  if (asking?.status !== "awaiting-approval") return;
  await transitionWork(tx, measurementLifeCycle, asking, {
    status: "declined",
    reason: `Withdrawn. ${cause}`,
  });
}

/** In its creator's name, so that a project which wants a second approver does not take theirs. */
function propose(
  ctx: Context,
  tx: Tx,
  schedule: ScheduleRow,
  draft: MeasurementDraft,
): Promise<MeasurementRow> {
  const actor = { ...SYSTEM_ACTOR, id: schedule.creatorId, name: `${schedule.creatorName} (schedule)` };
  return createMeasurement({ ...ctx, actor }, tx, draft, { scheduleId: schedule.id });
}

export async function recordOccurrence(
  tx: Tx,
  schedule: ScheduleRow,
  { outcome, reason, measurement, lapse }: Firing,
  when: Pick<Rows.Occurrence, "dueAt" | "missed" | "actorName">,
): Promise<void> {
  const scheduleId = schedule.id;
  const latest = { where: { scheduleId }, orderBy: { dueAt: "desc" } } as const;
  if (lapse) await announceLapse(tx, schedule, { cause: lapse, reason: reason ?? "" });
  if (outcome === "failed") await setProblem(tx, schedule, `${COULD_NOT_START} ${reason ?? ""}`);
  else if (measurement && schedule.problem?.startsWith(COULD_NOT_START)) await setProblem(tx, schedule, null);
  await tx.occurrence.createMany({
    data: {
      scheduleId,
      ...when,
      outcome,
      reason: reason && storableText(reason),
      measurementId: measurement?.id,
    },
  });
  const oldest = await tx.occurrence.findFirst({ ...latest, skip: KEPT_OCCURRENCES });
  if (oldest) await tx.occurrence.deleteMany({ where: { scheduleId, dueAt: { lte: oldest.dueAt } } });
}

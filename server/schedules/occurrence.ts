import { SYSTEM_ACTOR } from "@/server/core/team/actor";
import { describeCron } from "@/server/core/schedules/cron";
import type { OccurrenceOutcome } from "@/server/core/schedules/schedule-view";
import { storableText } from "@/server/core/text/text";
import type { Rows, Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { startWork } from "@/server/work/decide";
import { queueStatusEvent } from "@/server/work/status-event";
import { transitionWork } from "@/server/work/transition";
import type { WorkRow } from "@/server/work/definition";
import { announceLapse, type LapseCause, setProblem } from "@/server/work/scheduled/lapses";
import type { ScheduleRow } from "@/server/work/scheduled/lock-schedule";
import { HOUR_MS } from "@/server/core/time";
import type { ReadyVersion, ScheduledVersion } from "./scheduled-version";
import { scheduledWork } from "./scheduled-work";

const KEPT_OCCURRENCES = 500;
/** An overlap is normal for a slow workflow. One without any progress for this long is not. */
const STUCK_AFTER_HOURS = 6;
const COULD_NOT_START = "It could not start.";

export const DECLINED = 'Its version was declined. Restore the approved one, or ask again with "Run now".';

export interface Firing {
  outcome: OccurrenceOutcome;
  reason: string | null;
  work: WorkRow | null;
  /** Set when later firings would do nothing either, until a person acts. */
  lapse?: LapseCause;
}

/** Starts its work, or says why not. The caller has locked the schedule, and announces after the commit. */
export async function fire(
  ctx: Context,
  tx: Tx,
  schedule: ScheduleRow,
  version: ScheduledVersion,
): Promise<Firing> {
  const skip = (reason: string, lapse?: LapseCause): Firing => ({
    outcome: "skipped",
    reason,
    work: null,
    lapse,
  });
  const fail = (reason: string): Firing => ({
    outcome: "failed",
    reason,
    work: null,
    lapse: "cannot-start",
  });
  const { id: scheduleId, kind } = schedule;
  const scheduled = scheduledWork(schedule);
  // Read first: an approval that commits between the two reads then shows as an overlap.
  const asking = await findAsking(tx, schedule);
  const running = await scheduled.findLatest(tx, { scheduleId, status: { in: ["running", "stopping"] } });
  if (running && (await isStuck(tx, schedule, running)))
    return fail(
      `The ${kind} before it, ${running.id}, has ended no ${scheduled.part} for ${STUCK_AFTER_HOURS} hours.`,
    );
  if (running) return skip(`The ${kind} before it was still running.`);
  if ("problem" in version) return fail(version.problem);

  const { project, hash } = version;
  const approvedHash = asking?.startedAt ? schedule.askingHash : schedule.approvedHash;
  const follows = schedule.followsLatest && !project.settings.requireSecondApprover;
  const isApproved = follows || hash === approvedHash;
  if (!isApproved && hash === schedule.askingHash) {
    if (asking?.status === "awaiting-approval")
      return skip("Its version still awaited approval.", "unapproved");
    if (asking?.status === "declined" && ctx.actor.kind === "system") return skip(DECLINED, "declined");
  }

  if (isApproved && ctx.actor.kind !== "system" && project.settings.requireSecondApprover) {
    const isAsking = await scheduled.findLatest(tx, { scheduleId, status: { in: ["awaiting-approval"] } });
    return isAsking
      ? skip(`The ${kind} before it still awaited approval.`)
      : askForExtra(ctx, tx, schedule, version);
  }

  await withdraw(tx, schedule, asking, "The workflow has changed again.");
  const proposed = await propose(ctx, tx, schedule, version);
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
      work: await startWork(ctx, tx, scheduled.lifeCycle, proposed),
    };

  const changed = version.settings.tuning
    ? "The workflow or its default models have changed."
    : "The workflow has changed.";
  const cause = approvedHash === null ? "The project needs a second approver." : changed;
  const timing = `${describeCron(schedule.cron)}, ${schedule.timezone}`;
  const reason = `${cause} Approving this also lets its schedule (${timing}) run this version unasked.`;
  await scheduled.setReason(tx, proposed.id, reason);
  await queueStatusEvent(tx, scheduled.lifeCycle, { ...proposed, reason });
  // A workflow that changes before each firing is never skipped, and never starts either.
  const isAskedAgain = asking !== null && asking.startedAt === null && ctx.actor.kind === "system";
  return {
    outcome: "asked",
    reason: cause,
    work: proposed,
    lapse: isAskedAgain ? "unapproved" : undefined,
  };
}

/** Two people approved the schedule's times and no others, so an extra firing is the plan of whoever asks. */
async function askForExtra(
  ctx: Context,
  tx: Tx,
  schedule: ScheduleRow,
  version: ReadyVersion,
): Promise<Firing> {
  const work = await version.create(ctx, tx, schedule.id);
  await queueStatusEvent(tx, scheduledWork(schedule).lifeCycle, work);
  return { outcome: "asked", reason: `An extra ${schedule.kind} needs a second approver.`, work };
}

/** A measurement that has ended before is only being verified again. */
async function isStuck(tx: Tx, schedule: ScheduleRow, { id, startedAt, endedAt }: WorkRow): Promise<boolean> {
  const since = new Date(Date.now() - STUCK_AFTER_HOURS * HOUR_MS);
  if (endedAt !== null || startedAt === null || startedAt > since) return false;
  return (await scheduledWork(schedule).countEndedParts(tx, id, since)) === 0;
}

export async function findAsking(tx: Tx, schedule: ScheduleRow): Promise<WorkRow | null> {
  const id = schedule.askingId;
  return id === null ? null : scheduledWork(schedule).findLatest(tx, { id });
}

export async function withdraw(
  tx: Tx,
  schedule: ScheduleRow,
  asking: WorkRow | null,
  cause: string,
): Promise<void> {
  if (asking?.status !== "awaiting-approval") return;
  await transitionWork(tx, scheduledWork(schedule).lifeCycle, asking, {
    status: "declined",
    reason: `Withdrawn. ${cause}`,
  });
}

/** In its creator's name, so that a project which wants a second approver does not take theirs. */
function propose(ctx: Context, tx: Tx, schedule: ScheduleRow, version: ReadyVersion): Promise<WorkRow> {
  const actor = { ...SYSTEM_ACTOR, id: schedule.creatorId, name: `${schedule.creatorName} (schedule)` };
  return version.create({ ...ctx, actor }, tx, schedule.id);
}

export async function recordOccurrence(
  tx: Tx,
  schedule: ScheduleRow,
  { outcome, reason, work, lapse }: Firing,
  when: Pick<Rows.Occurrence, "dueAt" | "missed" | "actorName">,
): Promise<void> {
  const scheduleId = schedule.id;
  const latest = { where: { scheduleId }, orderBy: { dueAt: "desc" } } as const;
  if (lapse) await announceLapse(tx, schedule, { cause: lapse, reason: reason ?? "" });
  if (outcome === "failed") await setProblem(tx, schedule, `${COULD_NOT_START} ${reason ?? ""}`);
  else if (work && schedule.problem?.startsWith(COULD_NOT_START)) await setProblem(tx, schedule, null);
  await tx.occurrence.createMany({
    data: {
      scheduleId,
      ...when,
      outcome,
      reason: reason && storableText(reason),
      ...(schedule.kind === "run" ? { runId: work?.id } : { measurementId: work?.id }),
    },
  });
  const oldest = await tx.occurrence.findFirst({ ...latest, skip: KEPT_OCCURRENCES });
  if (oldest) await tx.occurrence.deleteMany({ where: { scheduleId, dueAt: { lte: oldest.dueAt } } });
}

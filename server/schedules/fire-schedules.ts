import { requirePerson } from "@/server/core/team/actor";
import { nextFirings } from "@/server/core/schedules/cron";
import { MusterError } from "@/server/core/errors";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { readMeasurement } from "@/server/measurements/read-measurement";
import { databaseNow } from "@/server/platform/database";
import { asSystem, type Context, type Platform } from "@/server/platform/platform";
import { recordAudit } from "@/server/team/audit";
import { announceWork } from "@/server/work/announce";
import { MINUTE_MS } from "@/server/core/time";
import type { RunSummary } from "@/server/core/runs/run-view";
import { readRun } from "@/server/runs/read-run";
import { announceLapse } from "@/server/work/scheduled/lapses";
import { lockSchedule } from "@/server/work/scheduled/lock-schedule";
import { findSchedule } from "./find-schedule";
import { fire, recordOccurrence } from "./occurrence";
import { readVersion } from "./scheduled-version";
import { scheduledWork } from "./scheduled-work";

/** A tick comes by its own machine's clock, and one that is a little early must not wait a minute. */
const CLOCK_SLACK_MS = 2000;
const MAX_COUNTED_MISSES = 999;
const UNCLAIMED_MINUTES = 10;

/** Claims and starts what is due. A folder project's schedules are left to the host that has its files. */
export async function fireDueSchedules(platform: Platform): Promise<void> {
  const { db, env, log } = platform;
  const horizon = new Date((await databaseNow(db, env)).getTime() + CLOCK_SLACK_MS);
  const due = await db.schedule.findMany({
    where: { nextAt: { lte: horizon } },
    select: { id: true, projectId: true },
    orderBy: { nextAt: "asc" },
  });
  for (const { id, projectId } of due) {
    const isHere = await db.project.count({
      where: { id: projectId, OR: [{ host: null }, { host: env.host }] },
    });
    const complain = (error: unknown): void =>
      log.error({ err: error, schedule: id }, "A schedule did not fire. The next tick tries again");
    if (isHere) await claimOccurrence(platform, id, horizon).catch(complain);
    await alertIfUnclaimed(platform, id, horizon).catch(complain);
  }
}

/** The host that should fire it may be gone, so any worker tells of that. */
async function alertIfUnclaimed({ db }: Platform, id: string, now: Date): Promise<void> {
  const nextAt = { lt: new Date(now.getTime() - UNCLAIMED_MINUTES * MINUTE_MS) };
  const where = { id, nextAt, alertedAt: null };
  if ((await db.schedule.count({ where })) === 0) return;
  await db.$transaction(async (tx) => {
    const schedule = await lockSchedule(tx, id);
    const reason = `No worker has fired it for ${UNCLAIMED_MINUTES} minutes. Check the worker that has the project's files.`;
    if (schedule && (await tx.schedule.count({ where })) > 0)
      await announceLapse(tx, schedule, { cause: "overdue", reason });
  });
}

/** The claim, the work and the next due time commit together, so a crash neither loses nor doubles one. */
async function claimOccurrence(platform: Platform, id: string, horizon: Date): Promise<void> {
  const seen = await platform.db.schedule.findUnique({ where: { id } });
  const dueAt = seen?.nextAt;
  if (!dueAt || dueAt > horizon) return;
  const version = await readVersion(platform, seen);
  const [nextAt] = nextFirings(seen, horizon, 1);
  let missed = 0;
  for (let [at] = nextFirings(seen, dueAt, 1); at && at <= horizon && missed < MAX_COUNTED_MISSES; missed++)
    [at] = nextFirings(seen, at, 1);

  const firing = await platform.db.$transaction(async (tx) => {
    const [schedule] = await tx.schedule.updateManyAndReturn({
      where: { id, nextAt: dueAt },
      data: { nextAt: nextAt ?? null },
    });
    if (!schedule || (await tx.occurrence.count({ where: { scheduleId: id, dueAt } }))) return null;
    const fired = await fire(asSystem(platform), tx, schedule, version);
    await recordOccurrence(tx, schedule, fired, { dueAt, missed, actorName: null });
    return fired;
  });
  if (!firing) return;
  const { outcome, reason, work } = firing;
  platform.log.info({ schedule: id, dueAt, outcome, reason, missed }, "A schedule was due");
  if (work) await announceWork(platform, scheduledWork(seen).lifeCycle, work);
}

/** An extra occurrence, also of a paused schedule. It awaits approval if its version does, or if the project needs a second approver. */
export async function runScheduleNow(
  ctx: Context,
  { id }: { id: string },
): Promise<MeasurementDetail | RunSummary> {
  requirePerson(ctx.actor, "member", "run a schedule");
  const seen = await findSchedule(ctx.db, id);
  const scheduled = scheduledWork(seen);
  const version = await readVersion(ctx, seen);
  if ("problem" in version) throw new MusterError("conflict", `It cannot start. ${version.problem}`);
  const work = await ctx.db.$transaction(async (tx) => {
    const schedule = (await lockSchedule(tx, id)) ?? (await findSchedule(tx, id));
    const firing = await fire(ctx, tx, schedule, version);
    if (!firing.work) {
      const open = await scheduled.findLatest(tx, {
        scheduleId: id,
        status: { in: ["running", "stopping", "awaiting-approval"] },
      });
      const state = open?.status === "awaiting-approval" ? "awaits approval" : "is still running";
      throw new MusterError("conflict", `Its last ${seen.kind}, ${open?.id ?? id}, ${state}.`);
    }
    // Due times are whole seconds, so this one can never take the key of another.
    const now = (await databaseNow(tx, ctx.env)).getTime();
    const dueAt = new Date(now % 1000 === 0 ? now + 1 : now);
    await recordOccurrence(tx, schedule, firing, { dueAt, missed: 0, actorName: ctx.actor.name });
    const { projectId, workflow } = schedule;
    const detail = `ran the schedule of ${workflow}`;
    await recordAudit(tx, ctx.actor, { action: "schedule.run", detail, projectId, subjectId: id });
    return firing.work;
  });
  await announceWork(ctx, scheduled.lifeCycle, work);
  return seen.kind === "run" ? readRun(ctx, work) : readMeasurement(ctx, work);
}

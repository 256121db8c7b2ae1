import { describeCron, nextFirings } from "@/server/core/schedules/cron";
import {
  driftViewSchema,
  type OccurrenceOutcome,
  type OccurrenceView,
  type ScheduledKind,
  type ScheduleView,
} from "@/server/core/schedules/schedule-view";
import { MEASUREMENT_BODY, type MeasurementRow } from "@/server/measurements/find-measurement";
import { summarizeMeasurements, toMeasurementSummary } from "@/server/measurements/read-measurement";
import { databaseNow, type Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { findProject } from "@/server/projects/project";
import { findSchedule, scheduleSettingsSchema } from "./find-schedule";
import { readDrift } from "@/server/measurements/drift/judge-drift";
import { SCHEDULE_BODY, schedulePath, type ScheduleRow } from "@/server/work/scheduled/lock-schedule";
import { findRunSummaries } from "@/server/runs/list-runs";
import { fromStored } from "@/server/core/stored";
import { DECLINED, findAsking } from "./occurrence";

/** Workers tick once a minute, so a firing that waits this long has none. */
const OVERDUE_AFTER_MS = 90_000;
const SHOWN_FIRINGS = 3;
const LISTED_OCCURRENCES = 20;

export async function listSchedules(
  ctx: Context,
  input: { projectId: string; workflow?: string },
): Promise<ScheduleView[]> {
  const { id: projectId, slug } = await findProject(ctx.db, input.projectId);
  const rows = await ctx.db.schedule.findMany({
    where: { projectId, workflow: input.workflow },
    orderBy: [{ workflow: "asc" }, { createdAt: "asc" }],
    omit: SCHEDULE_BODY,
  });
  const setting = await readSetting(ctx, slug);
  return Promise.all(rows.map((row) => toScheduleView(ctx, row, setting)));
}

export async function readSchedule(ctx: Context, input: { id: string }): Promise<ScheduleView> {
  const row = await findSchedule(ctx.db, input.id);
  return toScheduleView(ctx, row, await readSetting(ctx, (await findProject(ctx.db, row.projectId)).slug));
}

/** Newest first. */
export async function listOccurrences(
  ctx: Context,
  { id, limit = LISTED_OCCURRENCES }: { id: string; limit?: number },
): Promise<OccurrenceView[]> {
  const { db } = ctx;
  const rows = await db.occurrence.findMany({
    where: { scheduleId: id },
    orderBy: { dueAt: "desc" },
    take: limit,
  });
  const where = { id: { in: rows.flatMap((row) => row.measurementId ?? []) } };
  const measurements = await summarizeMeasurements(
    ctx,
    await db.measurement.findMany({ where, omit: MEASUREMENT_BODY }),
  );
  const runs = await findRunSummaries(ctx, {
    where: { id: { in: rows.flatMap((row) => row.runId ?? []) }, deletedAt: null },
  });
  return rows.map(({ dueAt, outcome, reason, missed, actorName, measurementId, runId }) => ({
    ...{ dueAt: dueAt.toISOString(), outcome: outcome as OccurrenceOutcome, reason, missed },
    startedBy: actorName,
    measurement: measurements.find((measurement) => measurement.id === measurementId) ?? null,
    run: runs.find((run) => run.id === runId) ?? null,
  }));
}

interface Setting {
  slug: string;
  baseUrl: string;
  now: Date;
}

async function readSetting(ctx: Context, slug: string): Promise<Setting> {
  return { slug, baseUrl: await publicUrl(ctx), now: await databaseNow(ctx.db, ctx.env) };
}

/** "Overdue" is judged here, when it is read, so it shows even when no worker runs. */
async function toScheduleView(ctx: Context, row: ScheduleRow, setting: Setting): Promise<ScheduleView> {
  const { id, projectId, workflow, cron, timezone, nextAt, followsLatest, findingsRunId } = row;
  const { baseUrl, now } = setting;
  const { runs, incremental, options, watchesFile } = fromStored(scheduleSettingsSchema, row.settingsJson);
  const [[lastOccurrence = null], asking, drift, ended, [lastRun = null]] = await Promise.all([
    listOccurrences(ctx, { id, limit: 1 }),
    findAsking(ctx.db, row),
    readDrift(ctx.db, row),
    ctx.db.measurement.findFirst({
      where: { scheduleId: id, status: { in: ["completed", "failed", "stopped"] } },
      orderBy: { createdAt: "desc" },
      omit: MEASUREMENT_BODY,
    }),
    findRunSummaries(ctx, {
      where: { scheduleId: id, deletedAt: null, startedAt: { not: null }, endedAt: { not: null } },
      orderBy: { createdAt: "desc" },
      take: 1,
    }),
  ]);
  const lastResult = ended && toMeasurementSummary(ended as MeasurementRow, baseUrl);
  const overdueSince = nextAt && isOverdue(nextAt, now) ? nextAt.toISOString() : null;
  const firings = nextAt === null ? [] : nextFirings(row, now, SHOWN_FIRINGS);
  return {
    ...{ id, url: baseUrl + schedulePath(setting, id), projectId, workflow, cron, timezone },
    kind: row.kind as ScheduledKind,
    description: describeCron(cron),
    status: overdueSince ? "overdue" : nextAt === null ? "paused" : "active",
    overdueSince,
    nextFirings: firings.map((firing) => firing.toISOString()),
    ...{ runs, incremental, maxCostUsd: options.maxCostUsd ?? null, followsLatest, watchesFile },
    awaitingApproval: asking?.status === "awaiting-approval" ? asking.id : null,
    problem: asking?.status === "declined" ? DECLINED : row.problem,
    lastFailingId: drift.alert && (await findLastFailing(ctx.db, id)),
    ...{ drift, lastResult, lastRun, findingsRunId, lastOccurrence },
    createdBy: row.creatorName,
    createdAt: row.createdAt.toISOString(),
  };
}

async function findLastFailing(tx: Tx, scheduleId: string): Promise<string | null> {
  const failing = await tx.measurement.findFirst({
    where: { scheduleId, endedAt: { not: null }, trials: { some: { outcome: "failed" } } },
    orderBy: { createdAt: "desc" },
    select: { id: true },
  });
  return failing?.id ?? null;
}

function isOverdue(nextAt: Date | null, now: Date): boolean {
  return nextAt !== null && now.getTime() - nextAt.getTime() > OVERDUE_AFTER_MS;
}

/** The project of each alert that an Inbox lists. Every open page asks for it, so it reads the schedules alone. */
export async function listAlertedProjects({ db, env }: Context): Promise<string[]> {
  const rows = await db.schedule.findMany({
    select: {
      projectId: true,
      nextAt: true,
      driftJson: true,
      problem: true,
      askingId: true,
      findingsRunId: true,
    },
  });
  if (rows.length === 0) return [];
  const now = await databaseNow(db, env);
  const query = {
    where: { id: { in: rows.flatMap((row) => row.askingId ?? []) }, status: "declined" },
    select: { id: true },
  };
  const declined = [...(await db.measurement.findMany(query)), ...(await db.run.findMany(query))];
  return rows.flatMap(({ projectId, nextAt, driftJson, problem, askingId, findingsRunId }) =>
    [
      driftJson !== null && fromStored(driftViewSchema, driftJson).alert !== null,
      isOverdue(nextAt, now),
      findingsRunId !== null,
      problem !== null || declined.some(({ id }) => id === askingId),
    ].flatMap((isAlert) => (isAlert ? projectId : [])),
  );
}

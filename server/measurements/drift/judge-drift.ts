import {
  CATEGORIES,
  type Category,
  type CategoryCounts,
  countCategories,
} from "@/server/core/categories/category";
import { verifiedTally } from "@/server/core/measurements/measurement-figures";
import { figuresSchema } from "@/server/core/measurements/measurement-view";
import { optimizationOptionsSchema } from "@/server/core/optimizations/optimization-options";
import {
  describeDrift,
  type DriftAlert,
  type DriftView,
  driftViewSchema,
} from "@/server/core/schedules/schedule-view";
import { assessDrift, DRIFT_BASELINE_RUNS } from "@/server/core/statistics/drift";
import { tallyOf } from "@/server/core/statistics/rates";
import { findMeasurement } from "@/server/measurements/find-measurement";
import type { WorkflowKey } from "@/server/measurements/read-measurement";
import type { Rows, Tx } from "@/server/platform/database";
import { queueEvent } from "@/server/webhooks/queue-event";
import { fromStored } from "@/server/core/stored";
import { judgeLapse } from "./judge-lapse";
import { lockSchedule, schedulePath, type ScheduleRow } from "@/server/work/scheduled/lock-schedule";

/** The rule needs the first trials for its baseline, and has long forgotten all but the latest. */
const TRIALS_AT_EACH_END = 1000;

interface JudgedTrial {
  passed: boolean;
  category: Category | null;
}

/** Raises or clears a schedule's alerts. Call it in the transaction that ends one of its measurements. */
export async function judgeSchedule(tx: Tx, scheduleId: string, measurementId: string): Promise<void> {
  const schedule = await lockSchedule(tx, scheduleId);
  if (!schedule) return;
  await judgeLapse(tx, schedule, await findMeasurement(tx, measurementId));
  await rejudge(tx, schedule, "has recovered");
}

/** A new baseline starts the watch afresh, which is how a person accepts a lower rate. */
export async function restartDrift(tx: Tx, { projectId, workflow }: WorkflowKey): Promise<void> {
  const where = { projectId, workflow };
  for (const { id } of await tx.schedule.findMany({ where, select: { id: true }, orderBy: { id: "asc" } })) {
    const schedule = await lockSchedule(tx, id);
    if (schedule) await rejudge(tx, schedule, "has a new baseline, which ends its alert");
  }
}

export async function readDrift(tx: Tx, schedule: ScheduleRow): Promise<DriftView> {
  return schedule.driftJson === null
    ? assess(tx, schedule, null)
    : fromStored(driftViewSchema, schedule.driftJson);
}

async function rejudge(tx: Tx, schedule: ScheduleRow, clearedWords: string): Promise<void> {
  const { id, projectId, workflow, driftJson } = schedule;
  const standing = driftJson === null ? null : fromStored(driftViewSchema, driftJson).alert;
  const drift = await assess(tx, schedule, standing);
  const { alert, baseline } = drift;
  await tx.schedule.updateMany({ where: { id }, data: { driftJson: JSON.stringify(drift) } });
  if ((alert === null) === (standing === null)) return;
  await queueEvent(tx, { topic: "alerts", projectId }, (project) => ({
    type: alert ? "schedule.drifted" : "schedule.recovered",
    headline: `${workflow} ${alert ? "fails more often than it should" : clearedWords}`,
    detail: describeDrift(drift),
    path: schedulePath(project, id),
    data: {
      ...{ id, workflow, baseline: { ...baseline } },
      ...(alert
        ? { recent: { ...alert.recent }, category: alert.grew?.category ?? null }
        : { ends: "schedule.drifted" }),
    },
  }));
}

async function assess(tx: Tx, schedule: ScheduleRow, standing: DriftAlert | null): Promise<DriftView> {
  const saved = await findChosenBaseline(tx, schedule);
  const figures = saved && fromStored(figuresSchema, saved.figuresJson);
  const savedTally = figures && verifiedTally(figures);
  const trials = await readTrials(tx, schedule.id, saved?.baselineAt ?? new Date(0));
  const passes = trials.map(({ passed }) => passed);
  const { status, baseline, since } = assessDrift(savedTally, passes);
  if (since === null) return { status, baseline, alert: null };

  const usesSaved = figures && savedTally && savedTally.runs >= DRIFT_BASELINE_RUNS;
  const before = usesSaved ? sharesOf(figures.categories, savedTally.runs) : sharesIn(trials.slice(0, since));
  const after = sharesIn(trials.slice(since));
  const [grew = null] = CATEGORIES.map((category) => ({
    category,
    before: before(category),
    after: after(category),
  }))
    .filter((shift) => shift.after > shift.before)
    .sort((one, other) => other.after - other.before - (one.after - one.before));
  const raisedAt = standing?.raisedAt ?? new Date().toISOString();
  return { status, baseline, alert: { raisedAt, recent: tallyOf(passes.slice(since)), grew } };
}

/** A loop saves the broken state that it sets out to repair. That must neither end an alert nor become the standard. */
async function findChosenBaseline(
  tx: Tx,
  { projectId, workflow }: WorkflowKey,
): Promise<Pick<Rows.Measurement, "figuresJson" | "baselineAt"> | null> {
  const loops = await tx.optimization.findMany({
    where: { projectId, workflow },
    select: { baselineId: true, optionsJson: true },
  });
  const notIn = loops
    .filter((loop) => !fromStored(optimizationOptionsSchema, loop.optionsJson).baselineOnly)
    .map(({ baselineId }) => baselineId);
  return tx.measurement.findFirst({
    where: { projectId, workflow, baselineAt: { not: null }, id: { notIn } },
    orderBy: [{ baselineAt: "desc" }, { createdAt: "desc" }],
    select: { figuresJson: true, baselineAt: true },
  });
}

function sharesOf(counts: CategoryCounts, trials: number): (category: Category) => number {
  return (category) => (counts[category] ?? 0) / Math.max(trials, 1);
}

function sharesIn(trials: JudgedTrial[]): (category: Category) => number {
  return sharesOf(countCategories(trials), trials.length);
}

/** Oldest first. Unverified trials say nothing about the workflow, and are left out. */
async function readTrials(tx: Tx, scheduleId: string, since: Date): Promise<JudgedTrial[]> {
  const where = {
    outcome: { in: ["passed", "failed"] },
    measurement: { scheduleId, endedAt: { gt: since } },
  };
  const read = (order: "asc" | "desc", take: number) =>
    tx.trial.findMany({
      ...{ where, take, select: { outcome: true, category: true } },
      orderBy: [{ measurement: { createdAt: order } }, { index: order }],
    });
  const rest = Math.min(TRIALS_AT_EACH_END, (await tx.trial.count({ where })) - TRIALS_AT_EACH_END);
  const first = await read("asc", TRIALS_AT_EACH_END);
  const latest = rest > 0 ? await read("desc", rest) : [];
  return [...first, ...latest.reverse()].map(({ outcome, category }) => ({
    passed: outcome === "passed",
    category: category as Category | null,
  }));
}

import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import type { MergeView } from "@/server/core/merges/merge-view";
import type { OptimizationSummary } from "@/server/core/optimizations/optimization-view";
import type { RunStatus } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import type { Question } from "@/server/core/runs/step-view";
import type { WorkKind } from "@/server/core/work/work-kind";
import { listAmongRuns } from "@/server/measurements/list-among-runs";
import { listOpenMeasurements } from "@/server/measurements/open-measurements";
import { listMerges } from "@/server/merges/read-merge";
import { loadModelCatalog } from "@/server/models/catalog";
import { listOptimizations } from "@/server/optimizations/read-optimization";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { findRunSummaries, listRuns } from "@/server/runs/list-runs";
import { findQuestions } from "@/server/runs/steps/questions";
import { readSpentToday } from "@/server/spend/read-spend";

const LISTED_RUNS = 50;
const LATEST_RUNS = 6;

/** Runs are at the top, and each other kind of work has a field of its own. */
export interface Inbox extends Record<`${Exclude<WorkKind, "run">}s`, unknown> {
  /** Each list is oldest first. */
  plans: RunSummary[];
  questions: Question[];
  paused: RunSummary[];
  live: RunSummary[];
  measurements: Record<"plans" | "live", MeasurementSummary[]>;
  /** Those that need a person, and those under way. */
  optimizations: OptimizationSummary[];
  merges: MergeView[];
  /** Newest first, whatever their status. */
  latest: (RunSummary | MeasurementSummary)[];
  spentTodayUsd: number;
  dailyCostUsd: number | null;
  hasModel: boolean;
  /** Nothing was ever run, measured or optimized. */
  isUnused: boolean;
}

export async function readInbox(ctx: Context, input: { projectId: string }): Promise<Inbox> {
  const { id: projectId, settings } = await findProject(ctx.db, input.projectId);
  const oldest = (...statuses: RunStatus[]): Promise<RunSummary[]> =>
    findRunSummaries(ctx, {
      where: { status: { in: statuses }, projectId, parentId: null },
      orderBy: { createdAt: "asc" },
      take: LISTED_RUNS,
    });
  const [plans, paused, live, { runs }, spentTodayUsd, models, open, measured, loops] = await Promise.all([
    oldest("awaiting-approval"),
    oldest("paused"),
    oldest("running", "stopping"),
    listRuns(ctx, { projectId, limit: LATEST_RUNS }),
    readSpentToday(ctx.db, projectId),
    loadModelCatalog(ctx),
    listOpenMeasurements(ctx, { projectId }),
    listAmongRuns(ctx, { projectId, limit: LATEST_RUNS }),
    listOptimizations(ctx, { projectId, isOpen: true, limit: LISTED_RUNS }),
  ]);
  const merges = await listMerges(ctx, {
    projectId,
    status: { in: ["awaiting-approval", "running", "stopping"] },
  });
  const questions = await findQuestions(ctx, { run: { projectId } });
  const hasModel = (settings.model ?? models.defaultModel) !== null;
  const { dailyCostUsd } = settings;
  const measurements = {
    plans: open.filter(({ status }) => status === "awaiting-approval"),
    live: open.filter(({ status }) => status !== "awaiting-approval"),
  };
  const latest = [...runs, ...measured.measurements]
    .sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt))
    .slice(0, LATEST_RUNS);
  const isUnused =
    latest.length === 0 &&
    !(await ctx.db.measurement.findFirst({ where: { projectId }, select: { id: true } }));
  const work = { plans, questions, paused, live, measurements, optimizations: loops.toReversed(), merges };
  return { isUnused, ...work, latest, spentTodayUsd, dailyCostUsd, hasModel };
}

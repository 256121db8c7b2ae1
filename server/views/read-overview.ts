import { z } from "zod";
import { addCategories } from "@/server/core/categories/category";
import { verifiedTally } from "@/server/core/measurements/measurement-figures";
import {
  type Figures,
  figuresSchema,
  type MeasurementSummary,
} from "@/server/core/measurements/measurement-view";
import type { MergeView } from "@/server/core/merges/merge-view";
import type { OptimizationSummary } from "@/server/core/optimizations/optimization-view";
import type { RunSummary } from "@/server/core/runs/run-view";
import { rateOf, wilsonInterval } from "@/server/core/statistics/rates";
import { DAY_MS, utcDay } from "@/server/core/time";
import type { WorkKind } from "@/server/core/work/work-kind";
import { roundUsd } from "@/server/core/agents/usage";
import { listOpenMeasurements } from "@/server/measurements/open-measurements";
import { listMerges } from "@/server/merges/read-merge";
import { listWaitingOptimizations } from "@/server/optimizations/read-optimization";
import type { Context } from "@/server/platform/platform";
import { findRunSummaries } from "@/server/runs/list-runs";
import { groupSpend } from "@/server/spend/read-spend";
import { ROLE_COLUMNS, roleOf } from "@/server/core/measurements/measurement-role";
import { fromStored } from "@/server/core/stored";
import { groupBy } from "@/server/core/group-by";

const LISTED_PLANS = 50;

export const overviewSchema = z.object({ days: z.int().min(1).max(90).default(30) });

/** The trials of many measurements, pooled. */
export interface Totals extends Pick<
  Figures,
  "passed" | "failed" | "unverified" | "successRate" | "interval" | "categories"
> {
  measurements: number;
  /** On priced models, and what commands and scripts reported. */
  spentUsd: number;
}

interface WaitingWork extends Record<`${WorkKind}s`, unknown[]> {
  runs: RunSummary[];
  measurements: MeasurementSummary[];
  optimizations: OptimizationSummary[];
  merges: MergeView[];
}

export interface Overview {
  total: Totals;
  /** Every UTC day of the period, oldest first. */
  days: (Totals & { day: string })[];
  /** Every project, the one that spent most first. */
  projects: (Totals & { id: string; slug: string; name: string })[];
  /** Oldest first. */
  waiting: WaitingWork;
}

interface Entry {
  projectId: string;
  day: string;
  figures?: Figures;
  costUsd?: number;
}

/** Reliability, spend and waiting approvals across projects. It reads the ledger and stored figures, never old runs. */
export async function readOverview(ctx: Context, input: z.infer<typeof overviewSchema>): Promise<Overview> {
  const { db } = ctx;
  const now = Date.now();
  const days = Array.from({ length: input.days }, (_, back) =>
    utcDay(new Date(now - back * DAY_MS)),
  ).reverse();
  const [firstDay = ""] = days;
  const projects = await db.project.findMany({
    select: { id: true, slug: true, name: true },
    orderBy: { slug: "asc" },
  });
  const projectIds = new Set(projects.map(({ id }) => id));
  const [ended, spends, runs, open, optimizations, merges] = await Promise.all([
    db.measurement.findMany({
      where: { endedAt: { gte: new Date(firstDay) } },
      select: { ...ROLE_COLUMNS, projectId: true, recency: true, endedAt: true, figuresJson: true },
    }),
    // What a removed project spent still counts, as on the Usage page.
    groupSpend(db, ["projectId", "day"], { day: { gte: firstDay } }),
    findRunSummaries(ctx, {
      where: { status: "awaiting-approval" },
      orderBy: { createdAt: "asc" },
      take: LISTED_PLANS,
    }),
    listOpenMeasurements(ctx, {}),
    listWaitingOptimizations(ctx, LISTED_PLANS),
    listMerges(ctx, { status: "awaiting-approval" }),
  ]);
  // An import, an old version that is run again and a candidate fix say nothing about the workflows as they are.
  const measured = ended
    .filter((row) => roleOf(row).name === "standing" || row.recency !== null)
    .flatMap(({ projectId, endedAt, figuresJson }) =>
      endedAt && projectIds.has(projectId)
        ? [{ projectId, day: utcDay(endedAt), figures: fromStored(figuresSchema, figuresJson) }]
        : [],
    );
  const entries: Entry[] = [...measured, ...spends];
  const [byDay, byProject] = [groupBy(entries, "day"), groupBy(entries, "projectId")];
  return {
    total: totalsOf(entries),
    days: days.map((day) => ({ day, ...totalsOf(byDay.get(day)) })),
    projects: projects
      .map((project) => ({ ...project, ...totalsOf(byProject.get(project.id)) }))
      .sort((a, b) => b.spentUsd - a.spentUsd),
    waiting: {
      runs,
      measurements: open.filter(({ status }) => status === "awaiting-approval"),
      optimizations: optimizations.toReversed(),
      merges,
    },
  };
}

function totalsOf(entries: Entry[] = []): Totals {
  const all = entries.flatMap(({ figures }) => (figures && figures.runs > 0 ? [figures] : []));
  const sum = (key: "passed" | "failed" | "unverified"): number =>
    all.reduce((total, figures) => total + figures[key], 0);
  const counts = { passed: sum("passed"), failed: sum("failed"), unverified: sum("unverified") };
  return {
    ...counts,
    successRate: rateOf(verifiedTally(counts)),
    interval: wilsonInterval(verifiedTally(counts)),
    categories: addCategories(all),
    measurements: all.length,
    spentUsd: roundUsd(entries.reduce((total, { costUsd = 0 }) => total + costUsd, 0)),
  };
}

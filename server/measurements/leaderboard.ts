import { rankCategories } from "@/server/core/categories/category";
import { strictTally } from "@/server/core/measurements/measurement-figures";
import type {
  LeaderboardEntry,
  MeasurementSummary,
  TrendPoint,
} from "@/server/core/measurements/measurement-view";
import { wilsonInterval } from "@/server/core/statistics/rates";
import type { Context } from "@/server/platform/platform";
import { findDeletedWorkflows } from "./deleted-workflows";
import { MEASUREMENT_BODY } from "./find-measurement";
import { summarizeMeasurements } from "./read-measurement";
import { TREND_LENGTH } from "./standing";

type Point = MeasurementSummary & { files: string | null };

/**
 * The latest completed measurement of each workflow and variant, best first. Without a project, it spans them all.
 * A workflow whose file was deleted is left out, unless it is asked for by name.
 */
export async function readLeaderboard(
  ctx: Context,
  { projectId, workflow }: { projectId?: string; workflow?: string },
): Promise<LeaderboardEntry[]> {
  const [projects, rows] = await Promise.all([
    ctx.db.project.findMany({ where: { id: projectId }, select: { id: true, slug: true, name: true } }),
    ctx.db.measurement.findMany({
      where: { recency: { lt: TREND_LENGTH }, projectId, workflow },
      orderBy: [{ recency: "desc" }, { endedAt: "asc" }],
      omit: MEASUREMENT_BODY,
    }),
  ]);
  const histories = new Map<string, Point[]>();
  for (const [position, summary] of (await summarizeMeasurements(ctx, rows)).entries()) {
    const key = JSON.stringify([summary.projectId, summary.workflow, summary.variant]);
    histories.set(key, [
      ...(histories.get(key) ?? []),
      { ...summary, files: rows[position]?.filesHash ?? null },
    ]);
  }
  const gone =
    workflow === undefined
      ? await findDeletedWorkflows(
          ctx,
          rows.filter(({ recency }) => recency === 0),
        )
      : [];
  return [...histories.values()]
    .flatMap((history) => {
      const last = history.at(-1);
      const project = projects.find(({ id }) => id === last?.projectId);
      if (!last || !project || gone.includes(last.id)) return [];
      const { files, ...latest } = last;
      const [lowerBound] = wilsonInterval(strictTally(latest));
      const [topFailure = null] = rankCategories(latest.categories);
      return [{ ...latest, lowerBound, project, topFailure, trend: trendOf(history) }];
    })
    .sort(
      (a, b) => b.lowerBound - a.lowerBound || costOf(a) - costOf(b) || a.workflow.localeCompare(b.workflow),
    )
    .map((entry, position) => ({ ...entry, rank: position + 1 }));
}

function costOf({ costPerSuccessUsd }: MeasurementSummary): number {
  return costPerSuccessUsd ?? Number.MAX_VALUE;
}

function trendOf(history: Point[]): TrendPoint[] {
  return history.map((point, position) => {
    const { id, versionId, runs, passed, failed, unverified, successRate, interval } = point;
    const before = history[position - 1] ?? point;
    const isNewVersion = before.versionId !== versionId || before.files !== point.files;
    return {
      ...{ id, versionId, runs, passed, failed, unverified, successRate, interval, isNewVersion },
      at: point.endedAt ?? point.createdAt,
    };
  });
}

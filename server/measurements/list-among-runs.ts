import type { z } from "zod";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import type { Context } from "@/server/platform/platform";
import { matchingWork, type runFilterSchema } from "@/server/runs/list-runs";
import { MEASUREMENT_BODY } from "./find-measurement";
import { summarizeMeasurements } from "./read-measurement";

/** The measurements that stand for their trials in the list of runs, under that list's filters. Newest first. */
export async function listAmongRuns(
  ctx: Context,
  { limit, cursor, ...conditions }: z.infer<typeof runFilterSchema>,
): Promise<{ measurements: MeasurementSummary[]; nextCursor: string | null }> {
  const { category, deleted } = conditions;
  if (deleted) return { measurements: [], nextCursor: null };
  const rows = await ctx.db.measurement.findMany({
    where: {
      ...matchingWork(ctx, conditions),
      versionId: { not: null },
      trials: category && { some: { category } },
    },
    orderBy: [{ createdAt: "desc" }, { id: "desc" }],
    cursor: cursor ? { id: cursor } : undefined,
    omit: MEASUREMENT_BODY,
    take: limit + 1,
  });
  return {
    measurements: await summarizeMeasurements(ctx, rows.slice(0, limit)),
    nextCursor: rows[limit]?.id ?? null,
  };
}

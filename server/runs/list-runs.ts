import { z } from "zod";
import type { RunSummary } from "@/server/core/run-view";
import type { Context } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { RUN_BODY, type RunRow } from "./find-run";
import { toRunSummary } from "./read-run";

export const runFilterSchema = z.object({
  projectId: z.string().max(200),
  limit: z.int().min(1).max(200).default(50),
  /** The `nextCursor` of the page before. */
  cursor: z.string().max(200).nullish(),
});

export interface RunPage {
  runs: RunSummary[];
  nextCursor: string | null;
}

/** Newest first. */
export async function listRuns(ctx: Context, filter: z.infer<typeof runFilterSchema>): Promise<RunPage> {
  const { projectId, limit, cursor } = filter;
  const [baseUrl, rows] = await Promise.all([
    publicUrl(ctx),
    ctx.db.run.findMany({
      where: { projectId, parentId: null, deletedAt: null },
      orderBy: [{ createdAt: "desc" }, { id: "desc" }],
      cursor: cursor ? { id: cursor } : undefined,
      omit: RUN_BODY,
      take: limit + 1,
    }),
  ]);
  const runs = rows.slice(0, limit).map((run) => toRunSummary(run as RunRow, baseUrl));
  return { runs, nextCursor: rows[limit]?.id ?? null };
}

import type { RunSummary } from "@/server/core/run-view";
import type { Context } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { RUN_BODY, type RunRow } from "./find-run";
import { toRunSummary } from "./read-run";

export interface RunFilter {
  projectId: string;
  limit: number;
}

/** Newest first. */
export async function listRuns(ctx: Context, { projectId, limit }: RunFilter): Promise<RunSummary[]> {
  const [baseUrl, runs] = await Promise.all([
    publicUrl(ctx),
    ctx.db.run.findMany({
      where: { projectId, parentId: null, deletedAt: null },
      orderBy: { createdAt: "desc" },
      omit: RUN_BODY,
      take: limit,
    }),
  ]);
  return runs.map((run) => toRunSummary(run as RunRow, baseUrl));
}

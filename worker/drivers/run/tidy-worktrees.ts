import { hasEnded, type RunStatus } from "@/server/core/runs/run-status";
import { DAY_MS } from "@/server/core/time";
import type { Platform } from "@/server/platform/platform";
import { dropParkedFiles, jobsWithParkedFiles } from "@/worker/agents/worktree-parking";
import { trimSpares } from "@/worker/agents/worktree-spares";

/** How long the ignored files of a run's worktrees wait for its Resume. */
const PARKED_FOR_MS = 7 * DAY_MS;
/** Enough for the next run's first worktrees. */
const SPARES_BETWEEN_RUNS = 2;

/** Removes the files that were kept for later worktrees, once none can be expected. */
export async function tidyWorktrees({ db, env }: Platform, sparesToKeep?: number): Promise<void> {
  await trimSpares(env, sparesToKeep);
  for (const id of await jobsWithParkedFiles(env)) {
    const select = { status: true, endedAt: true, deletedAt: true, parentId: true };
    const run = await db.run.findUnique({ where: { id }, select });
    if (run && !hasEnded(run.status as RunStatus)) continue;
    const mayResume = run && run.status !== "completed" && run.deletedAt === null && run.parentId === null;
    if (!mayResume || Date.now() - (run.endedAt?.getTime() ?? 0) > PARKED_FOR_MS)
      await dropParkedFiles(env, id);
  }
}

/** Without a worker that stays, nothing else would tidy up. A failure here is none of the run's. */
export function tidyAfterRun(platform: Platform): Promise<void> {
  return tidyWorktrees(platform, SPARES_BETWEEN_RUNS).catch((error: unknown) =>
    platform.log.warn({ err: error }, "Files of closed worktrees could not be removed"),
  );
}

import { parseOutsideSession } from "@/server/core/sessions/outside-session";
import { findOrphanedJobs, onThisHost } from "@/server/jobs/find-jobs";
import type { Context } from "@/server/platform/platform";
import { listWork } from "./kinds";

/** Work that nobody drives, and whose report one of the caller's outside sessions is waiting for. */
export async function findAwaitedOrphans(ctx: Context): Promise<string[]> {
  const ids = await findOrphanedJobs(ctx, onThisHost(ctx));
  if (ids.length === 0) return [];
  return (await listWork(ctx.db, { id: { in: ids } }))
    .filter(({ sessionId }) => parseOutsideSession(sessionId ?? "")?.personId === ctx.actor.id)
    .map(({ id }) => id);
}

import { z } from "zod";
import type { Context } from "@/server/platform/platform";

export const sessionFilterSchema = z.object({
  projectId: z.string().max(200),
  limit: z.int().min(1).max(200).default(20),
  /** The `nextCursor` of the page before. */
  cursor: z.string().max(200).nullish(),
});

/** A session with several runs shows the first of these that any of them has. */
const SHOWN_STATUSES = ["running", "stopping", "awaiting-approval", "paused"] as const;

export interface ListedSession {
  id: string;
  title: string;
  isWorking: boolean;
  runStatus: (typeof SHOWN_STATUSES)[number] | null;
}

/** Most recently active first. Workflow agents are no sessions, so they are never among them. */
export async function listSessions(
  { db }: Context,
  { projectId, limit, cursor }: z.infer<typeof sessionFilterSchema>,
): Promise<{ sessions: ListedSession[]; nextCursor: string | null }> {
  const [rows, runs] = await Promise.all([
    db.session.findMany({
      where: { projectId },
      orderBy: [{ activeAt: "desc" }, { id: "desc" }],
      cursor: cursor ? { id: cursor } : undefined,
      select: { id: true, title: true, status: true },
      take: limit + 1,
    }),
    db.run.findMany({
      where: { projectId, status: { in: [...SHOWN_STATUSES] }, sessionId: { not: null } },
      select: { sessionId: true, status: true },
    }),
  ]);
  const sessions = rows.slice(0, limit).map(({ id, title, status }) => ({
    id,
    title,
    isWorking: status !== "idle",
    runStatus:
      SHOWN_STATUSES.find((shown) => runs.some((run) => run.sessionId === id && run.status === shown)) ??
      null,
  }));
  return { sessions, nextCursor: rows[limit]?.id ?? null };
}

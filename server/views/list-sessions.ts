import { z } from "zod";
import type { WorkKind } from "@/server/core/work/work-kind";
import { listWork } from "@/server/kinds/kinds";
import type { Context } from "@/server/platform/platform";

export const sessionFilterSchema = z.object({
  projectId: z.string().max(200),
  limit: z.int().min(1).max(200).default(20),
  /** The `nextCursor` of the page before. */
  cursor: z.string().max(200).nullish(),
});

/** A session shows the first of these that any of its work has. */
const SHOWN_STATUSES = ["running", "stopping", "awaiting-approval", "paused"] as const;

export interface ListedSession {
  id: string;
  title: string;
  isWorking: boolean;
  /** What it has proposed or started that has not ended. */
  work: { noun: string; status: (typeof SHOWN_STATUSES)[number] } | null;
}

/** Most recently active first. Workflow agents are no sessions, so they are never among them. */
export async function listSessions(
  { db }: Context,
  { projectId, limit, cursor }: z.infer<typeof sessionFilterSchema>,
): Promise<{ sessions: ListedSession[]; nextCursor: string | null }> {
  const [rows, openWork] = await Promise.all([
    db.session.findMany({
      where: { projectId },
      orderBy: [{ activeAt: "desc" }, { id: "desc" }],
      cursor: cursor ? { id: cursor } : undefined,
      select: { id: true, title: true, status: true },
      take: limit + 1,
    }),
    listWork(db, { projectId, status: { in: [...SHOWN_STATUSES] }, sessionId: { not: null } }),
  ]);
  const sessions = rows.slice(0, limit).map(({ id, title, status }) => ({
    id,
    title,
    isWorking: status !== "idle",
    work: shownWork(openWork.filter(({ sessionId }) => sessionId === id)),
  }));
  return { sessions, nextCursor: rows[limit]?.id ?? null };
}

function shownWork(openWork: { kind: WorkKind; status: string }[]): ListedSession["work"] {
  for (const status of SHOWN_STATUSES) {
    const work = openWork.find((candidate) => candidate.status === status);
    if (work) return { noun: nounOf(work.kind), status };
  }
  return null;
}

function nounOf(kind: WorkKind): string {
  return kind === "run" ? "Workflow" : kind.charAt(0).toUpperCase() + kind.slice(1);
}

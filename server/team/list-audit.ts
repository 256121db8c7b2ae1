import type { Context } from "@/server/platform/platform";

const PAGE_SIZE = 50;

export interface AuditPage {
  entries: {
    id: string;
    actorName: string;
    action: string;
    detail: string;
    projectId: string | null;
    subjectId: string | null;
    createdAt: string;
  }[];
  nextCursor: string | null;
}

/** Newest first. `cursor` is the `nextCursor` of the page before. */
export async function listAudit(
  { db }: Context,
  { projectId, cursor }: { projectId?: string; cursor?: string | null },
): Promise<AuditPage> {
  const rows = await db.auditEntry.findMany({
    where: { projectId },
    orderBy: [{ createdAt: "desc" }, { id: "desc" }],
    cursor: cursor ? { id: cursor } : undefined,
    take: PAGE_SIZE + 1,
  });
  return {
    entries: rows.slice(0, PAGE_SIZE).map(({ actorId, createdAt, ...entry }) => ({
      ...entry,
      createdAt: createdAt.toISOString(),
    })),
    nextCursor: rows[PAGE_SIZE]?.id ?? null,
  };
}

import { MusterError } from "@/server/core/errors";
import { type Entry, type EntryBody, entryBodySchema } from "@/server/core/sessions/session-view";
import { markJobReady } from "@/server/jobs/wake-job";
import type { Prisma, Rows, Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import { findProject } from "@/server/projects/project";
import { fromStored } from "@/server/core/stored";

// Locks are taken in one order, so that PostgreSQL cannot deadlock: a run, the session's job, the session.

export function sessionTopic(id: string): string {
  return `session:${id}`;
}

export function missingSession(id: string): MusterError {
  return new MusterError("not-found", `There is no session "${id}". It may have been deleted.`);
}

export async function findSession(tx: Tx, id: string): Promise<Rows.Session> {
  const session = await tx.session.findUnique({ where: { id } });
  if (!session) throw missingSession(id);
  return session;
}

/** Locks a session and raises its revision. Null when it has been deleted. */
export async function reviseSession(
  tx: Tx,
  id: string,
  change: Prisma.SessionUpdateManyMutationInput = {},
): Promise<Rows.Session | null> {
  const data = { ...change, revision: { increment: 1 } };
  const [session] = await tx.session.updateManyAndReturn({ where: { id }, data });
  return session ?? null;
}

/** Call it before changing the session. A session follows its project to another host. */
export async function wakeSession(tx: Tx, { id, projectId }: Rows.Session): Promise<void> {
  const { host } = await findProject(tx, projectId);
  await markJobReady(tx, { id, kind: "session", host });
  if (host !== null) await tx.job.updateMany({ where: { id }, data: { host } });
}

/** Does nothing when the session is gone, or already has an entry with this id. */
export async function addEntry(
  tx: Tx,
  sessionId: string,
  body: EntryBody,
  { id = newId("entry"), isQueued = false } = {},
): Promise<void> {
  const session = await reviseSession(tx, sessionId);
  if (!session || (await tx.sessionEntry.count({ where: { sessionId, id } })) > 0) return;
  await tx.sessionEntry.createMany({
    data: { sessionId, id, isQueued, position: session.revision, bodyJson: JSON.stringify(body) },
  });
}

export async function readEntries(tx: Tx, where: Prisma.SessionEntryWhereInput): Promise<Entry[]> {
  const rows = await tx.sessionEntry.findMany({ where, orderBy: { position: "asc" } });
  return rows.map(({ id, bodyJson, createdAt }) => ({
    ...fromStored(entryBodySchema, bodyJson),
    id,
    at: createdAt.toISOString(),
  }));
}

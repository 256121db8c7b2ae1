import { setTimeout as sleep } from "node:timers/promises";
import type { Access } from "@/server/core/agents/access";
import type { RuntimeName } from "@/server/core/project-settings";
import type { Entry, SessionChanges, SessionStatus, SessionView } from "@/server/core/sessions/session-view";
import { truncate } from "@/server/core/text/text";
import { toUsage } from "@/server/core/agents/usage";
import { describeMissingWorker } from "@/server/jobs/find-jobs";
import type { Rows } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { draftOf } from "./draft";
import { findSession, readEntries, sessionTopic } from "./session-store";

/** A worker in another process sends no signal, so this is how smoothly its text streams. */
const BUSY_POLL_MS = 150;
const IDLE_POLL_MS = 500;
const MIN_INTERVAL_MS = 40;
const SHOWN_OUTPUT_LENGTH = 8000;

export interface SessionCursor {
  id: string;
  /** Leave it out for the whole session. */
  afterRevision?: number;
}

export async function readSessionChanges(ctx: Context, cursor: SessionCursor): Promise<SessionChanges> {
  const session = await findSession(ctx.db, cursor.id);
  return changesOf(ctx, session, cursor.afterRevision, await missingWorkerOf(ctx, session));
}

/** Yields the changes after the cursor, and then each further batch, until `signal` aborts. */
export async function* watchSession(
  ctx: Context,
  { id, afterRevision }: SessionCursor,
  signal: AbortSignal,
): AsyncGenerator<SessionChanges> {
  let told: SessionChanges | undefined;
  while (!signal.aborted) {
    const session = await findSession(ctx.db, id);
    const pollMs = session.status === "idle" ? IDLE_POLL_MS : BUSY_POLL_MS;
    const nextLook = Promise.all([
      ctx.signals.wait(sessionTopic(id), pollMs, signal),
      sleep(MIN_INTERVAL_MS),
    ]);
    const missingWorker = await missingWorkerOf(ctx, session);
    if (session.revision !== told?.session.revision || missingWorker !== told.missingWorker) {
      told = await changesOf(ctx, session, told?.session.revision ?? afterRevision, missingWorker);
      yield told;
    }
    await nextLook;
  }
}

async function missingWorkerOf(ctx: Context, session: Rows.Session): Promise<string | null> {
  return session.status === "idle" ? null : describeMissingWorker(ctx, session.id);
}

async function changesOf(
  { db }: Context,
  session: Rows.Session,
  afterRevision: number | undefined,
  missingWorker: string | null,
): Promise<SessionChanges> {
  const upToNow = { sessionId: session.id, position: { lte: session.revision } };
  const [entries, queued] = await Promise.all([
    readEntries(db, { ...upToNow, isQueued: false, AND: { position: { gt: afterRevision ?? -1 } } }),
    readEntries(db, { ...upToNow, isQueued: true }),
  ]);
  return { session: toSessionView(session), missingWorker, entries: entries.map(forReader), queued };
}

function toSessionView(session: Rows.Session): SessionView {
  const { id, projectId, title, model, revision, waitingFor } = session;
  return {
    ...{ id, projectId, title, model, revision, waitingFor },
    runtime: session.runtime as RuntimeName,
    access: session.access as Access,
    status: session.status as SessionStatus,
    draft: draftOf(session).text,
    waitingUntil: session.waitingUntil?.toISOString() ?? null,
    usage: toUsage(session),
  };
}

/** Leaves out what only a model needs, so that a long session still opens quickly. */
function forReader(entry: Entry): Entry {
  if (entry.type !== "agent") return entry;
  const { message } = entry;
  if (message.role === "assistant") return { ...entry, message: { ...message, native: undefined } };
  if (message.role !== "tool") return entry;
  return { ...entry, message: { ...message, output: truncate(message.output, SHOWN_OUTPUT_LENGTH) } };
}

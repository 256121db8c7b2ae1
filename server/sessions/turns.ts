import type { EntryBody } from "@/server/core/sessions/session-view";
import type { Prisma, Tx } from "@/server/platform/database";
import { dropDraft } from "./draft";
import { addEntry, readEntries, reviseSession } from "./session-store";
import { nextAuthors } from "./turn-authors";

/** An agent may resume a run, whose report wakes it again. Without a limit the two could go on for ever. */
export const MAX_UNATTENDED_TURNS = 20;

const LEFT_ALONE = `Reports have woken the agent ${MAX_UNATTENDED_TURNS} times with no word from a person, so it has not answered this one.`;

const NO_PROGRESS = { waitingFor: null, waitingUntil: null };

/** Unless a turn is open, moves the queue into the conversation, and opens a turn if it asks for an answer. */
export async function takeQueue(tx: Tx, sessionId: string): Promise<void> {
  const session = await reviseSession(tx, sessionId);
  if (session?.status !== "idle") return;
  const queued = await readEntries(tx, { sessionId, isQueued: true });
  for (const [index, { id }] of queued.entries()) {
    const data = { isQueued: false, position: session.revision + index + 1 };
    await tx.sessionEntry.updateMany({ where: { sessionId, id }, data });
  }
  await tx.session.updateMany({ where: { id: sessionId }, data: { revision: { increment: queued.length } } });

  const authors = queued.flatMap((entry) => (entry.type === "prompt" ? entry.author : []));
  const last = authors.at(-1);
  if (last) return openTurn(tx, sessionId, { ...nextAuthors(session, last, authors), unattendedTurns: 0 });
  if (!queued.some((entry) => entry.type === "report" && entry.wakes)) return;
  if (session.unattendedTurns >= MAX_UNATTENDED_TURNS)
    return addEntry(tx, sessionId, { type: "problem", text: LEFT_ALONE });
  await openTurn(tx, sessionId, { unattendedTurns: { increment: 1 } });
}

/** The caller has woken the session's job, or holds it. */
export async function openTurn(
  tx: Tx,
  sessionId: string,
  change: Prisma.SessionUpdateManyMutationInput,
): Promise<void> {
  await reviseSession(tx, sessionId, { ...change, status: "working", callsInTurn: 0, activeAt: new Date() });
}

/** Ends the open turn, and opens the next one if anything has queued up for it. `closing` is null after a reply. */
export async function endTurn(tx: Tx, sessionId: string, closing: EntryBody | null): Promise<void> {
  await dropDraft(tx, sessionId);
  await reviseSession(tx, sessionId, { ...NO_PROGRESS, status: "idle", cutShortAt: closing && new Date() });
  if (closing) await addEntry(tx, sessionId, closing);
  await takeQueue(tx, sessionId);
}

import type { Actor } from "@/server/core/team/actor";
import { parseOutsideSession } from "@/server/core/sessions/outside-session";
import type { Tx } from "@/server/platform/database";
import { addEntry, reviseSession } from "./session-store";

/**
 * Shows a proposal in the conversation. Call it in the transaction that stores the subject: a turn that a crash
 * interrupted then finds the card, and does not propose the same thing again.
 */
export async function addCard(
  tx: Tx,
  proposer: Actor,
  { sessionId, subjectId }: { sessionId: string; subjectId: string },
): Promise<void> {
  if (parseOutsideSession(sessionId)) return;
  const isFromAgent = proposer.kind === "agent";
  await addEntry(tx, sessionId, { type: "card", subjectId, isFromAgent }, { id: `card-${subjectId}` });
  if (proposer.kind === "person") await reviseSession(tx, sessionId, { unattendedTurns: 0 });
}

import { z } from "zod";
import { roundUsd } from "@/server/core/agents/usage";
import { fromStored, storedObject, storedText } from "@/server/core/stored";
import type { Rows, Tx } from "@/server/platform/database";
import { flightSchema, recordSpend, UnrecordedSpend } from "@/server/spend/record-spend";
import { accountOfSession } from "@/server/spend/spend-account";
import { reviseSession } from "./session-store";
import { authorsOf } from "./turn-authors";

/** The reply so far, and the request for it while that is not yet billed. An older release stored only the text. */
export const draftSchema = z.union([
  storedObject({ text: storedText, flight: flightSchema.nullable() }),
  storedText.transform((text) => ({ text, flight: null })),
]);
export type Draft = z.infer<typeof draftSchema>;

export const NO_DRAFT: Draft = { text: "", flight: null };

export function draftOf({ draftJson }: Pick<Rows.Session, "draftJson">): Draft {
  return draftJson === null ? NO_DRAFT : fromStored(draftSchema, draftJson);
}

/** Clears what a worker that died left unfinished, and counts its call as spent. The caller holds the session's job. */
export async function dropDraft(tx: Tx, id: string): Promise<Rows.Session | null> {
  const session = await tx.session.findUnique({ where: { id } });
  if (!session?.draftJson) return session;
  const { flight } = draftOf(session);
  const pricedCostUsd = roundUsd(session.pricedCostUsd + (flight?.costUsd ?? 0));
  const cleared = await reviseSession(tx, id, { draftJson: null, pricedCostUsd });
  const spend = new UnrecordedSpend();
  if (flight) spend.addLost(flight);
  const account = accountOfSession(session, authorsOf(session)[0]);
  for (const entry of spend.entries) await recordSpend(tx, account, entry);
  return cleared;
}

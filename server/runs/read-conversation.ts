import { type Message, messageSchema } from "@/server/core/agents/conversation";
import type { Tx } from "@/server/platform/database";
import { fromStored } from "@/server/core/stored";

/** An agent's own messages. Those that a fork starts from are stored with its source. */
export async function readConversation(tx: Tx, callId: string): Promise<Message[]> {
  const rows = await tx.agentMessage.findMany({ where: { callId }, orderBy: { position: "asc" } });
  return rows.map((row) => fromStored(messageSchema, row.bodyJson));
}

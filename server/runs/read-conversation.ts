import type { Message } from "@/server/core/agents/conversation";
import { fromStored } from "@/server/core/json";
import type { Tx } from "@/server/platform/database";

/** An agent's own messages. Those that a fork starts from are stored with its source. */
export async function readConversation(tx: Tx, callId: string): Promise<Message[]> {
  const rows = await tx.agentMessage.findMany({ where: { callId }, orderBy: { position: "asc" } });
  return rows.map((row) => fromStored<Message>(row.bodyJson));
}

import { type Message, messageSchema } from "@/server/core/agents/conversation";
import { agentRequestSchema } from "@/server/core/runs/script-schemas";
import type { Tx } from "@/server/platform/database";
import { fromStored } from "@/server/core/stored";

/** Stands for a message that only repeats the prompt in its call's request. A copy for a call with the same key holds too. */
const PROMPT_REFERENCE = '{"role":"user","text":"","isPrompt":true}';
/** A shorter prompt is not worth the second query. */
const MIN_REFERRED_LENGTH = 1000;

/** The stored form of a message of the call that has this prompt. */
export function toStoredMessage(message: Message, prompt: string): string {
  const isPrompt = message.role === "user" && !message.steering && message.text === prompt;
  return isPrompt && prompt.length >= MIN_REFERRED_LENGTH ? PROMPT_REFERENCE : JSON.stringify(message);
}

/** An agent's own messages. Those that a fork starts from are stored with its source. */
export async function readConversation(tx: Tx, callId: string, fromPosition = 0): Promise<Message[]> {
  const rows = await tx.agentMessage.findMany({
    where: { callId, position: { gte: fromPosition } },
    orderBy: { position: "asc" },
  });
  const call = rows.some(({ bodyJson }) => bodyJson === PROMPT_REFERENCE)
    ? await tx.agentCall.findUnique({ where: { id: callId }, select: { requestJson: true } })
    : null;
  return rows.map(({ bodyJson }) =>
    call && bodyJson === PROMPT_REFERENCE
      ? { role: "user", text: fromStored(agentRequestSchema, call.requestJson).prompt }
      : fromStored(messageSchema, bodyJson),
  );
}

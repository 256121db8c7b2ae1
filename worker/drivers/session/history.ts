import type { Message } from "@/server/core/agents/conversation";
import type { Entry } from "@/server/core/sessions/session-view";
import { markAsData } from "@/server/sessions/mark-as-data";

/** The conversation as the model gets it. Messages in a row become one, since some models insist on taking turns. */
export function toHistory(entries: Entry[]): Message[] {
  const history: Message[] = [];
  for (const message of entries.flatMap(toMessages)) {
    const last = history.at(-1);
    if (message.role !== "user" || last?.role !== "user") history.push(message);
    else history.splice(-1, 1, { role: "user", text: `${last.text}\n\n${message.text}` });
  }
  return history;
}

function toMessages(entry: Entry): Message[] {
  if (entry.type === "prompt") return [{ role: "user", text: entry.text }];
  if (entry.type === "report") return [{ role: "user", text: markAsData(entry.text) }];
  if (entry.type !== "agent") return [];
  const { message } = entry;
  const isBlank = message.role === "assistant" && message.toolCalls.length === 0 && !message.text.trim();
  return isBlank || message.role === "notice" ? [] : [message];
}

/**
 * The result of a tool call that stored a proposal just before a crash. Without it the model would propose the
 * same thing again. Calls run one at a time, each stored before the next, so it is the first that has no result.
 */
export function recoverProposal(entries: Entry[]): Message | null {
  const own = entries.filter((entry) => entry.type !== "card" || entry.isFromAgent);
  const card = own.at(-1);
  if (card?.type !== "card") return null;
  const history = toHistory(own);
  const reply = history.findLast((message) => message.role === "assistant");
  const results = reply ? history.slice(history.lastIndexOf(reply) + 1) : [];
  const call = reply?.toolCalls[results.length];
  if (!call) return null;
  const output = `Proposed as ${card.subjectId}. Its card is in the chat, where a person decides. Do not propose it again.`;
  return { role: "tool", callId: call.id, name: call.name, output, isError: false };
}

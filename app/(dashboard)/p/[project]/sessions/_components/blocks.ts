import type { Message, ToolCall } from "@/server/core/agents/conversation";
import type { Entry } from "@/server/core/sessions/session-view";

export interface ToolStep {
  call: ToolCall;
  result?: Extract<Message, { role: "tool" }>;
}

export type Block = Entry | { type: "tools"; id: string; steps: ToolStep[] };

/** Entries as they are read: tool calls in a row become one block, each with its result. */
export function toBlocks(entries: Entry[]): Block[] {
  const blocks: Block[] = [];
  let open: ToolStep[] = [];
  for (const entry of entries) {
    const message = entry.type === "agent" ? entry.message : null;
    if (message?.role === "tool") {
      const step = open.find(({ call, result }) => call.id === message.callId && !result);
      if (step) step.result = message;
      continue;
    }
    if (message?.role !== "assistant" || message.text.trim() || message.reasoning) blocks.push(entry);
    if (message?.role !== "assistant" || message.toolCalls.length === 0) continue;
    open = message.toolCalls.map((call) => ({ call }));
    const last = blocks.at(-1);
    if (last?.type === "tools") last.steps.push(...open);
    else blocks.push({ type: "tools", id: `${entry.id}-tools`, steps: [...open] });
  }
  return blocks;
}

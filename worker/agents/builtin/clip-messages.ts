import type { Message } from "@/server/core/agents/conversation";
import { count } from "@/server/core/text/text";

type ToolMessage = Extract<Message, { role: "tool" }>;

const LEAST_BYTES = 200;

/** Shortens tool results and summaries that a small context window has no room for. What is stored stays whole. */
export class MessageClipper {
  /** A message keeps the form in which it was first sent, so that the server's cache of it stays good. */
  private readonly shown = new WeakMap<Message, Message>();

  /** `maxBytes` is for a summary, or for all the results of one turn. */
  clip(conversation: Message[], maxBytes: number): Message[] {
    let results: ToolMessage[] = [];
    for (const message of conversation) {
      if (message.role === "assistant") {
        this.share(results, maxBytes);
        results = [];
      }
      if (this.shown.has(message)) continue;
      if (message.role === "tool") results.push(message);
      if (message.role === "summary")
        this.shown.set(message, { ...message, text: keepEnds(message.text, maxBytes, () => "[…]") });
    }
    this.share(results, maxBytes);
    return conversation.map((message) => this.shown.get(message) ?? message);
  }

  /** What a short result does not need goes to the longer ones. */
  private share(results: ToolMessage[], maxBytes: number): void {
    let left = maxBytes;
    for (const [index, result] of results.toSorted((a, b) => a.output.length - b.output.length).entries()) {
      const output = keepEnds(result.output, left / (results.length - index), explainGap);
      left -= Buffer.byteLength(output);
      this.shown.set(result, { ...result, output });
    }
  }
}

function explainGap(length: number): string {
  return `[${count(length, "character")} are left out here, because your context window is small. To see them, ask for a smaller part.]`;
}

/** Cuts out the middle. `startShare` of what is kept comes from the start. */
export function keepEnds(
  text: string,
  maxBytes: number,
  gap: (length: number) => string,
  startShare = 0.7,
): string {
  const share = Math.max(maxBytes, LEAST_BYTES) / Buffer.byteLength(text);
  if (share >= 1) return text;
  const length = Math.floor(text.length * share);
  const start = text.slice(0, length * startShare);
  const end = text.slice(text.length - (length - start.length));
  return `${start}\n${gap(text.length - length)}\n${end}`.toWellFormed();
}

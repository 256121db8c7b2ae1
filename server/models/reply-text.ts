import { splitThinking } from "@/server/core/agents/think-tags";
import { type ReplyPart, textOf } from "./model-request";

export interface ReplyText {
  text: string;
  reasoning: string;
}

/** What a reply says, apart from what led up to it. `asked` is what the model was told to write. */
export function readReplyText(parts: ReplyPart[], asked = ""): ReplyText {
  // Beside tool calls, commentary is all that there is to show. In a last reply it is no part of the answer.
  const asides = parts.some(({ type }) => type === "tool-call") ? [] : parts.filter(isCommentary);
  const said = parts.filter((part) => !asides.includes(part));
  const { text, thinking } = splitThinking(textOf(said, "text"), asked);
  const reasoning = [textOf(parts, "reasoning"), textOf(asides, "text"), thinking];
  return { text, reasoning: reasoning.filter(Boolean).join("\n\n") };
}

/** Providers refuse blank text. Claude also refuses thinking that has moved, so a blank before some stays. */
export function withoutBlankText(parts: ReplyPart[]): ReplyPart[] {
  const lastThinkingAt = parts.findLastIndex(isClaudeThinking);
  return parts.flatMap((part, index) => {
    if (part.type !== "text" || part.text.trim()) return [part];
    return index < lastThinkingAt ? [{ ...part, text: part.text || " " }] : [];
  });
}

function isClaudeThinking({ type, providerOptions = {} }: ReplyPart): boolean {
  return (
    type === "reasoning" && Object.values(providerOptions).some((own) => own.signature ?? own.redactedData)
  );
}

function isCommentary({ providerOptions = {} }: ReplyPart): boolean {
  return Object.values(providerOptions).some(({ phase }) => phase === "commentary");
}

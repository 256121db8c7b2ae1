/** How large a request is, for want of the model's own tokenizer. */
import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3ToolResultPart,
} from "@ai-sdk/provider";
import type { Tokens } from "@/server/core/agents/usage";

export const USUAL_BYTES_PER_TOKEN = 4;
/** Prose and code stay below this, blank space aside. */
const MOST_BYTES_PER_TOKEN = 5;

type Prompt = Pick<LanguageModelV3CallOptions, "prompt" | "tools">;

/** Each request is measured several times, and an agent's tools stay the same. */
const toolsTexts = new WeakMap<object, string>();

export function promptBytes(request: Prompt): number {
  return textsOf(request).reduce((sum, text) => sum + Buffer.byteLength(text), 0);
}

/** A low estimate. Blank space and ruled lines are left out, because one token can hold a long run of them. */
export function fewestTokens(request: Prompt): number {
  const dense = textsOf(request).map((text) => text.replace(/\s+|([^\p{L}\p{N}])\1+/gu, "$1"));
  return Buffer.byteLength(dense.join("")) / MOST_BYTES_PER_TOKEN;
}

/** All that the provider says it read, from its cache or not. */
export function tokensRead({ inputTokens, cacheReadTokens, cacheWriteTokens }: Tokens): number {
  return inputTokens + cacheReadTokens + cacheWriteTokens;
}

export function resultText({ output }: LanguageModelV3ToolResultPart): string {
  return "value" in output && typeof output.value === "string" ? output.value : JSON.stringify(output);
}

function textsOf({ prompt, tools }: Prompt): string[] {
  return [tools ? toolsText(tools) : "", ...prompt.flatMap(messageTexts)];
}

function toolsText(tools: NonNullable<Prompt["tools"]>): string {
  const text = toolsTexts.get(tools) ?? JSON.stringify(tools);
  toolsTexts.set(tools, text);
  return text;
}

function messageTexts({ content }: LanguageModelV3Message): string[] {
  if (typeof content === "string") return [content];
  return content.map((part) => {
    if (part.type === "tool-call") return part.toolName + JSON.stringify(part.input);
    if (part.type === "tool-result") return resultText(part);
    // Reasoning is left out, as many chat templates do.
    return part.type === "text" ? part.text : "";
  });
}

import type {
  LanguageModelV3CallOptions,
  LanguageModelV3FinishReason,
  LanguageModelV3Message,
  LanguageModelV3StreamPart,
  LanguageModelV3Usage,
  SharedV3ProviderMetadata,
} from "@ai-sdk/provider";
import { isRecord } from "@/server/core/json";
import type { Tokens } from "@/server/core/agents/usage";
import { storableText } from "@/server/core/text/text";
import type { ModelTarget } from "./catalog";
import { ECHO, needsEcho } from "./chat-echo";
import { languageModel } from "./language-model";
import { classifyFault, type ProviderFault } from "./provider-fault";
import { listenForBytes } from "./signs-of-work";
import { adaptTools } from "./schemas/adapt-tools";

export type AssistantPart = Extract<LanguageModelV3Message, { role: "assistant" }>["content"][number];
type TextPart = Extract<AssistantPart, { type: "text" | "reasoning" }>;

/** A tool call's `input` is the text that the model wrote, which may not be JSON. */
export type ReplyPart = TextPart | (Extract<AssistantPart, { type: "tool-call" }> & { input: string });

/** All that arrived for one request. With a `fault`, it is at most the start of a reply. */
export interface ModelReply {
  parts: ReplyPart[];
  finish: LanguageModelV3FinishReason | null;
  /** Null when the provider reported none. */
  tokens: Tokens | null;
  reportedCostUsd: number | null;
  fault: ProviderFault | null;
  /** Why the provider refused, where it says so. */
  refusal?: string;
}

/** Reasons to stop that the SDKs take for the output limit, or for a normal end. */
const WINDOW_IS_FULL = /^(model_context_window_exceeded|model_length)$/;
const BROKEN_OFF = /error|abort|malformed|insufficient_system_resource/i;

const MAX_REFUSAL_LENGTH = 600;
const OVERFLOW: ProviderFault = {
  kind: "context-length",
  detail: "The reply filled the model's context window before its end.",
  retryAfterMs: null,
};

/** `text` is the reply so far, when this chunk added to it. */
export type OnChunk = (text: string | null) => void;

/** Makes one request, with no retry, and reads its stream to the end. It does not throw for a provider's fault. */
export async function requestReply(
  target: ModelTarget,
  options: LanguageModelV3CallOptions,
  onChunk: OnChunk = () => undefined,
  onBegin?: () => void,
): Promise<ModelReply> {
  const model = await languageModel(target);
  const reply: ModelReply = { parts: [], finish: null, tokens: null, reportedCostUsd: null, fault: null };
  const openParts = new Map<string, TextPart>();
  let isStreaming = false;
  let hasBegun = false;
  listenForBytes(options.abortSignal, () => onChunk(null));
  try {
    const reader = (
      await model.doStream({ ...options, tools: adaptTools(options.tools, target) })
    ).stream.getReader();
    isStreaming = true;
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      const chunk = next.value;
      if (chunk.type === "error") reply.fault ??= classifyFault(chunk.error, target.provider);
      else addChunk(reply, openParts, chunk);
      if (!hasBegun && showsPromptWasRead(chunk, target)) {
        hasBegun = true;
        onBegin?.();
      }
      onChunk(chunk.type === "text-delta" ? textOf(reply.parts, "text") : null);
    }
  } catch (error) {
    reply.fault ??= classifyFault(error, target.provider);
  }
  if (WINDOW_IS_FULL.test(reply.finish?.raw ?? "")) reply.fault ??= OVERFLOW;
  return isStreaming && isUnfinished(reply) ? { ...reply, fault: cutOff(reply) } : reply;
}

export function textOf(parts: ReplyPart[], type: TextPart["type"]): string {
  return parts.reduce((text, part) => (part.type === type ? text + part.text : text), "");
}

/** Anthropic's first event counts the prompt's tokens. Other APIs open a stream before the model has read it. */
function showsPromptWasRead({ type }: LanguageModelV3StreamPart, { provider }: ModelTarget): boolean {
  if (type === "response-metadata") return provider.kind === "anthropic" || provider.kind === "vertex";
  return type !== "stream-start" && type !== "error";
}

/** Some SDKs report a stream that merely stopped as finished, for no reason that the provider gave. */
function isUnfinished({ finish, fault }: ModelReply): boolean {
  if (fault) return fault.kind === "passing";
  return (
    !finish ||
    finish.unified === "error" ||
    BROKEN_OFF.test(finish.raw ?? "") ||
    (finish.unified === "other" && !finish.raw)
  );
}

function cutOff({ fault, finish }: ModelReply): ProviderFault {
  const cause = fault?.detail ?? finish?.raw;
  const detail = `The reply was cut off before its end${cause ? `: ${cause}` : ""}`;
  return { kind: "cut-off", detail, retryAfterMs: null };
}

function addChunk(
  reply: ModelReply,
  openParts: Map<string, TextPart>,
  chunk: LanguageModelV3StreamPart,
): void {
  const open = (type: TextPart["type"], id: string, metadata?: SharedV3ProviderMetadata): TextPart => {
    const part: TextPart = openParts.get(type + id) ?? { type, text: "" };
    if (!openParts.has(type + id)) reply.parts.push(part);
    openParts.set(type + id, part);
    part.providerOptions = metadata ?? part.providerOptions;
    return part;
  };
  switch (chunk.type) {
    case "text-start":
    case "text-delta":
    case "text-end":
    case "reasoning-start":
    case "reasoning-delta":
    case "reasoning-end": {
      const part = open(
        chunk.type.startsWith("text") ? "text" : "reasoning",
        chunk.id,
        chunk.providerMetadata,
      );
      if ("delta" in chunk) part.text += chunk.delta;
      return;
    }
    case "tool-call": {
      const { type, toolCallId, toolName, input, providerMetadata } = chunk;
      reply.parts.push({ type, toolCallId, toolName, input, providerOptions: providerMetadata });
      return;
    }
    case "finish":
      reply.finish = chunk.finishReason;
      reply.tokens = toTokens(chunk.usage);
      reply.reportedCostUsd = reportedCostUsd(chunk.usage);
      addClosingMetadata(reply, chunk.providerMetadata ?? {});
      return;
    default:
  }
}

function addClosingMetadata(reply: ModelReply, metadata: SharedV3ProviderMetadata): void {
  const echo = metadata[ECHO];
  if (echo && needsEcho(echo))
    reply.parts.push({ type: "reasoning", text: "", providerOptions: { [ECHO]: echo } });
  const stop = Object.values(metadata).find(({ stopDetails }) => stopDetails)?.stopDetails;
  const reasons = isRecord(stop)
    ? [stop.category, stop.explanation].filter((text) => typeof text === "string")
    : [];
  if (reasons.length > 0) reply.refusal = storableText(reasons.join(": "), MAX_REFUSAL_LENGTH);
}

function toTokens({ inputTokens: input, outputTokens: output, raw }: LanguageModelV3Usage): Tokens | null {
  if (input.total === undefined && output.total === undefined) return null;
  // OpenRouter reports cache writes in a field that the SDK for compatible servers does not read.
  const details = isRecord(raw?.prompt_tokens_details) ? raw.prompt_tokens_details : {};
  const cacheWriteTokens = wholeCount(input.cacheWrite ?? details.cache_write_tokens);
  const cacheReadTokens = wholeCount(input.cacheRead);
  const inputTokens = wholeCount((input.total ?? 0) - cacheReadTokens - cacheWriteTokens);
  return { inputTokens, outputTokens: wholeCount(output.total), cacheReadTokens, cacheWriteTokens };
}

function wholeCount(value: unknown): number {
  return typeof value === "number" && value > 0 ? Math.round(value) : 0;
}

/** With a key of the user's own at OpenRouter, `cost` is only its fee, and the model's price is listed apart. */
function reportedCostUsd({ raw }: LanguageModelV3Usage): number | null {
  if (typeof raw?.cost !== "number" || raw.cost < 0) return null;
  const upstream = raw.is_byok && isRecord(raw.cost_details) ? raw.cost_details.upstream_inference_cost : 0;
  return raw.cost + (typeof upstream === "number" ? upstream : 0);
}

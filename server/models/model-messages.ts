import type { LanguageModelV3Message } from "@ai-sdk/provider";
import type { Message, ToolCall } from "@/server/core/agents/conversation";
import { isSteering, steeringText } from "@/server/core/agents/steering";
import { isRecord, type Json } from "@/server/core/json";
import { type AssistantPart, type ModelReply, type ReplyPart, textOf } from "./model-request";
import { readReplyText, withoutBlankText } from "./reply-text";
import { currentExchange } from "@/server/core/agents/exchange";
import { parseWrittenJson } from "@/server/core/text/written-json";
import { imageMessages, TOKENS_PER_IMAGE } from "./tool-images";

type AssistantMessage = Extract<Message, { role: "assistant" }>;
type ToolMessage = Extract<Message, { role: "tool" }>;

/** A reply as its provider sent it, signatures included. Only the same model can take it back. */
interface NativeReply {
  model: string;
  parts: ReplyPart[];
}

const CHARACTERS_PER_TOKEN = 4;
const INTERRUPTED = "The call was interrupted. It may or may not have taken effect.";

export function estimateTokens(content: unknown): number {
  let images = 0;
  const json = JSON.stringify(content, (_key, value: unknown) => {
    if (!isRecord(value) || value.type !== "file" || !("mediaType" in value)) return value;
    images++;
    return null;
  });
  return Math.ceil(json.length / CHARACTERS_PER_TOKEN) + images * TOKENS_PER_IMAGE;
}

export function userMessage(text: string): LanguageModelV3Message {
  return { role: "user", content: [{ type: "text", text }] };
}

/** `asked` is what the model was told to write. */
export function toAssistantMessage(
  { parts, finish }: ModelReply,
  model: string,
  asked = "",
): AssistantMessage {
  const calls = parts.filter((part) => part.type === "tool-call");
  const toolCalls = calls.map(({ toolCallId, toolName, input }, index) => {
    const isCutShort = finish?.unified === "length" && index === calls.length - 1;
    return { id: toolCallId, name: toolName, input: isCutShort ? input : parseArguments(input) };
  });
  const { text, reasoning } = readReplyText(parts, asked);
  const message: AssistantMessage = { role: "assistant", text, toolCalls };
  if (reasoning) message.reasoning = reasoning;
  if (reasoning || parts.some((part) => part.type === "reasoning" || part.providerOptions)) {
    // The arguments are in toolCalls already.
    const slim = parts.map((part) => (part.type === "tool-call" ? { ...part, input: "" } : part));
    message.native = { model, parts: slim } satisfies NativeReply as unknown as Json;
  }
  return message;
}

/** Arguments that are no JSON object stay text, which is how a malformed call is known. */
function parseArguments(json: string): Json {
  const [given] = parseWrittenJson(json.trim().replace(/^```(?:json)?([^]*)```$/, "$1") || "{}");
  // Some servers encode the arguments twice, and some send null for none.
  const [value] = typeof given === "string" ? parseWrittenJson(given) : [given === null ? {} : given];
  return isRecord(value) ? value : json;
}

/** What the model still sees of a conversation. A summary replaces all before it but the prompt and people's messages. */
export function visibleMessages(conversation: Message[]): Message[] {
  const summaryAt = conversation.findLastIndex(({ role }) => role === "summary");
  const summed = currentExchange(conversation.slice(0, Math.max(summaryAt, 0)));
  const asked = summed.filter((message, index) => index === 0 || isSteering(message));
  const entries = [...asked, ...conversation.slice(Math.max(summaryAt, 0))];
  return entries.filter(({ role }) => role !== "notice" && role !== "rejected");
}

export function toModelMessages(conversation: Message[], model: string): LanguageModelV3Message[] {
  const entries = visibleMessages(conversation);
  return entries.flatMap((message, index) => {
    if (message.role === "user")
      return [userMessage(isSteering(message) ? steeringText(message) : message.text)];
    if (message.role === "summary") return [userMessage(`${SUMMARY_OPENING}\n\n${message.text}`)];
    if (message.role !== "assistant") return [];
    let end = index + 1;
    while (entries[end]?.role === "tool") end++;
    const results = entries.slice(index + 1, end).filter((entry) => entry.role === "tool");
    return toTurn(message, results, entries[end]?.role === "user", model);
  });
}

/** Stands for an empty turn, which providers refuse, because many chat templates insist on taking turns. */
const NO_REPLY: LanguageModelV3Message = {
  role: "assistant",
  content: [{ type: "text", text: "(no reply)" }],
};

const SUMMARY_OPENING =
  "The conversation grew long, so this summary of your work stands in for it. Carry on from here with the request above.";

/**
 * Providers refuse a tool call that has no result. Before a new prompt it is answered as interrupted. Otherwise
 * it is left out, like any unfinished reply, so that the model decides again. A signed reply goes back whole or
 * not at all.
 */
function toTurn(
  message: AssistantMessage,
  results: ToolMessage[],
  precedesPrompt: boolean,
  model: string,
): LanguageModelV3Message[] {
  const resultOf = (call: ToolCall): ToolMessage | undefined =>
    results.find(({ callId }) => callId === call.id);
  const native = nativeParts(message, model);
  const isKeptWhole = precedesPrompt || (native !== null && message.toolCalls.some(resultOf));
  const calls = isKeptWhole ? message.toolCalls : message.toolCalls.filter(resultOf);
  const parts = native ?? plainParts(message);
  if (calls.length === 0 && !precedesPrompt) return [];
  if (calls.length === 0 && !textOf(parts, "text").trim()) return [NO_REPLY];
  // A fork may go on with another provider, and Claude allows fewer characters in an id than others use.
  const idOf = ({ id }: ToolCall): string =>
    /^anthropic\/|claude-/.test(model) ? id.replace(/[^\w-]/g, "_") : id;
  const content = withoutBlankText(parts).flatMap((part): AssistantPart[] => {
    if (part.type !== "tool-call") return [part];
    const call = calls.find(({ id }) => id === part.toolCallId);
    return call ? [{ ...part, toolCallId: idOf(call), input: isRecord(call.input) ? call.input : {} }] : [];
  });
  const answers = calls.map((call) => {
    const { output, isError } = resultOf(call) ?? { output: INTERRUPTED, isError: true };
    const type = isError ? ("error-text" as const) : ("text" as const);
    return {
      type: "tool-result" as const,
      toolCallId: idOf(call),
      toolName: call.name,
      output: { type, value: output.toWellFormed() },
    };
  });
  return [
    { role: "assistant", content },
    ...(answers.length > 0 ? [{ role: "tool" as const, content: answers }] : []),
    ...imageMessages(calls.flatMap((call) => resultOf(call) ?? [])),
  ];
}

function nativeParts({ native }: AssistantMessage, model: string): ReplyPart[] | null {
  return isRecord(native) && native.model === model ? (native as unknown as NativeReply).parts : null;
}

function plainParts({ text, toolCalls }: AssistantMessage): ReplyPart[] {
  const calls = toolCalls.map(({ id, name }) => ({
    type: "tool-call" as const,
    toolCallId: id,
    toolName: name,
    input: "",
  }));
  return [{ type: "text", text }, ...calls];
}

import type { LanguageModelV3Message } from "@ai-sdk/provider";
import type { Message, ToolCall } from "@/server/core/agents/conversation";
import { isRecord, type Json } from "@/server/core/json";
import { type AssistantPart, type ModelReply, type ReplyPart, textOf } from "@/server/models/model-request";
import { parseJson } from "@/worker/agents/answer-format";
import { currentExchange } from "@/worker/agents/exchange";

type AssistantMessage = Extract<Message, { role: "assistant" }>;
type ToolMessage = Extract<Message, { role: "tool" }>;

/** A reply as its provider sent it, signatures included. Only the same model can take it back. */
interface NativeReply {
  model: string;
  parts: ReplyPart[];
}

export const CHARACTERS_PER_TOKEN = 4;
const INTERRUPTED = "The call was interrupted. It may or may not have taken effect.";

export function estimateTokens(content: unknown): number {
  return Math.ceil(JSON.stringify(content).length / CHARACTERS_PER_TOKEN);
}

export function userMessage(text: string): LanguageModelV3Message {
  return { role: "user", content: [{ type: "text", text }] };
}

export function toAssistantMessage({ parts, finish }: ModelReply, model: string): AssistantMessage {
  const calls = parts.filter((part) => part.type === "tool-call");
  const toolCalls = calls.map(({ toolCallId, toolName, input }, index) => {
    const isCutShort = finish?.unified === "length" && index === calls.length - 1;
    return { id: toolCallId, name: toolName, input: isCutShort ? input : parseArguments(input) };
  });
  const reasoning = textOf(parts, "reasoning");
  const message: AssistantMessage = { role: "assistant", text: textOf(parts, "text"), toolCalls };
  if (reasoning) message.reasoning = reasoning;
  if (parts.some((part) => part.type === "reasoning" || part.providerOptions)) {
    // The arguments are in toolCalls already.
    const slim = parts.map((part) => (part.type === "tool-call" ? { ...part, input: "" } : part));
    message.native = { model, parts: slim } satisfies NativeReply as unknown as Json;
  }
  return message;
}

/** Arguments that are no JSON object stay text, which is how a malformed call is known. */
function parseArguments(json: string): Json {
  const [value] = parseJson(json.trim() || "{}");
  return isRecord(value) ? value : json;
}

/** What the model still sees of a conversation: after a summary, only the prompt, the summary and what followed. */
export function visibleMessages(conversation: Message[]): Message[] {
  const summaryAt = conversation.findLastIndex(({ role }) => role === "summary");
  const prompt = currentExchange(conversation.slice(0, Math.max(summaryAt, 0))).slice(0, 1);
  const entries = [...prompt, ...conversation.slice(Math.max(summaryAt, 0))];
  return entries.filter(({ role }) => role !== "notice" && role !== "rejected");
}

export function toModelMessages(conversation: Message[], model: string): LanguageModelV3Message[] {
  const entries = visibleMessages(conversation);
  return entries.flatMap((message, index) => {
    if (message.role === "user") return [userMessage(message.text)];
    if (message.role === "summary") return [userMessage(`${SUMMARY_OPENING}\n\n${message.text}`)];
    if (message.role !== "assistant") return [];
    let end = index + 1;
    while (entries[end]?.role === "tool") end++;
    const results = entries.slice(index + 1, end).filter((entry) => entry.role === "tool");
    return toTurn(message, results, entries[end]?.role === "user", model);
  });
}

const SUMMARY_OPENING =
  "The conversation grew long, so this summary of your work stands in for it. Carry on from here with the request above.";

/**
 * Providers refuse a tool call that has no result. Before a new prompt it is answered as interrupted. Otherwise
 * it is left out, like any unfinished reply, so that the model decides again.
 */
function toTurn(
  message: AssistantMessage,
  results: ToolMessage[],
  precedesPrompt: boolean,
  model: string,
): LanguageModelV3Message[] {
  const resultOf = (call: ToolCall): ToolMessage | undefined =>
    results.find(({ callId }) => callId === call.id);
  const calls = precedesPrompt ? message.toolCalls : message.toolCalls.filter(resultOf);
  if (calls.length === 0 && !(precedesPrompt && message.text.trim())) return [];
  // A fork may go on with another provider, and Anthropic allows fewer characters in an id than others use.
  const idOf = ({ id }: ToolCall): string =>
    model.startsWith("anthropic/") ? id.replace(/[^\w-]/g, "_") : id;
  const content = replyParts(message, model).flatMap((part): AssistantPart[] => {
    if (part.type !== "tool-call") return part.type === "text" && !part.text.trim() ? [] : [part];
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
  ];
}

function replyParts({ text, toolCalls, native }: AssistantMessage, model: string): ReplyPart[] {
  if (isRecord(native) && native.model === model) return (native as unknown as NativeReply).parts;
  const calls = toolCalls.map(({ id, name }) => ({
    type: "tool-call" as const,
    toolCallId: id,
    toolName: name,
    input: "",
  }));
  return [{ type: "text", text }, ...calls];
}

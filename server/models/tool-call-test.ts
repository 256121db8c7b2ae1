/** The least that an agent needs of a model: to call one of the real tools, and to go on from its result. */
import { randomInt } from "node:crypto";
import type { LanguageModelV3Message } from "@ai-sdk/provider";
import { BUILT_IN_TOOLS, parametersOf, READ_FILE } from "@/server/core/agents/tool-declarations";
import { isRecord, parseJson } from "@/server/core/json";
import { truncate } from "@/server/core/text/text";
import { providerOptions, systemPromptOptions } from "./call-options";
import type { ModelTarget } from "./catalog";
import type { ContextWindow } from "./context-window";
import { type AssistantPart, type ModelReply, requestReply, textOf } from "./model-request";
import type { ProviderFault } from "./provider-fault";
import { withoutBlankText } from "./reply-text";

const SYSTEM =
  "You are an agent that works with tools on a project's files. Paths are relative to the project.";
const PROMPT = `Call ${READ_FILE.name} with the path note.txt. Then reply with the number that the file holds.`;
const MAX_QUOTE_LENGTH = 200;

export type ToolCallTest =
  | { fault: ProviderFault; turn: 1 | 2 }
  /** Both complete a sentence that begins with the model's name. */
  | { flaw: string }
  | { warning: string | null };

/** No tool is run: the file's content is made up. */
export async function testToolCall(
  target: ModelTarget,
  window: ContextWindow,
  abortSignal: AbortSignal,
): Promise<ToolCallTest> {
  const tools = BUILT_IN_TOOLS.map((tool) => ({
    type: "function" as const,
    name: tool.name,
    description: tool.description,
    inputSchema: parametersOf(tool),
  }));
  const ask = (...turns: LanguageModelV3Message[]): Promise<ModelReply> => {
    const prompt: LanguageModelV3Message[] = [
      { role: "system", content: SYSTEM, providerOptions: systemPromptOptions(target) },
      { role: "user", content: [{ type: "text", text: PROMPT }] },
      ...turns,
    ];
    const options = { prompt, tools, providerOptions: providerOptions(target, undefined), abortSignal };
    return window.request(options, (fitted) => requestReply(target, fitted));
  };

  const first = await ask();
  if (first.fault) return { fault: first.fault, turn: 1 };
  const flaw = findEndFlaw(first) ?? findCallFlaw(first);
  if (flaw) return { flaw };

  const number = String(randomInt(10_000, 100_000));
  const second = await ask(...withResults(first, number));
  if (second.fault) return { fault: second.fault, turn: 2 };
  const laterFlaw = findEndFlaw(second);
  if (laterFlaw) return { flaw: laterFlaw };
  if (textOf(second.parts, "text").replace(/[,. ]/g, "").includes(number)) return { warning: null };
  return { warning: "did not repeat what the tool gave it, so it may be too weak for an agent's work." };
}

function findEndFlaw({ finish, parts }: ModelReply): string | null {
  if (finish?.unified === "content-filter") return "refused the request, or its provider's filter did.";
  if (finish?.unified === "length")
    return 'was cut off at its output limit. Raise that with "muster model set" and --max-output.';
  const isEmpty = !textOf(parts, "text").trim() && !parts.some(({ type }) => type === "tool-call");
  return isEmpty ? "gave an empty reply. Check that its chat template supports tools." : null;
}

function findCallFlaw({ parts }: ModelReply): string | null {
  const call = parts.find((part) => part.type === "tool-call");
  if (!call) {
    return `answered without calling a tool, so it cannot do an agent's work. Choose a model that supports tools, and turn tool calls on at its server (--jinja for llama.cpp, --enable-auto-tool-choice for vLLM). It said: ${quote(textOf(parts, "text"))}`;
  }
  const tool = BUILT_IN_TOOLS.find(({ name }) => name === call.toolName);
  if (!tool) return `called a tool that it was not offered: ${quote(call.toolName)}`;
  const input = parseJson(call.input.trim() || "{}");
  const given = isRecord(input) ? Object.entries(input).filter(([, value]) => value !== null) : null;
  if (given && tool.input.safeParse(Object.fromEntries(given)).success) return null;
  return `called ${tool.name} with arguments that do not fit it: ${quote(call.input)}`;
}

/** The reply goes back as it came, with whatever its provider has signed. */
function withResults({ parts }: ModelReply, number: string): LanguageModelV3Message[] {
  const content = withoutBlankText(parts).map((part): AssistantPart =>
    part.type === "tool-call" ? { ...part, input: parseJson(part.input) ?? {} } : part,
  );
  const results = parts
    .filter((part) => part.type === "tool-call")
    .map(({ toolCallId, toolName }) => ({
      type: "tool-result" as const,
      toolCallId,
      toolName,
      output: { type: "text" as const, value: `The number is ${number}.` },
    }));
  return [
    { role: "assistant", content },
    { role: "tool", content: results },
  ];
}

function quote(text: string): string {
  return truncate(text.trim().replace(/\s+/g, " "), MAX_QUOTE_LENGTH);
}

/** The least that an agent needs of a model: to call one of the real tools, and to go on from its result. */
import { randomInt } from "node:crypto";
import type { Message, ToolCall } from "@/server/core/agents/conversation";
import { BUILT_IN_TOOLS, parametersOf, READ_FILE } from "@/server/core/agents/tool-declarations";
import type { Usage } from "@/server/core/agents/usage";
import { isRecord } from "@/server/core/json";
import { requiredOf } from "@/server/core/json-schema";
import { truncate } from "@/server/core/text/text";
import { providerOptions, systemPromptOptions } from "./call-options";
import type { ModelTarget } from "./catalog";
import type { ContextWindow } from "./context-window";
import { toAssistantMessage, toModelMessages } from "./model-messages";
import { type ModelReply, requestReply } from "./model-request";
import type { PriceList } from "./prices";
import type { ProviderFault } from "./provider-fault";
import { usageOfReply } from "./reply-usage";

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
  prices: PriceList,
  onUsage: (usage: Usage) => void,
): Promise<ToolCallTest> {
  const tools = BUILT_IN_TOOLS.map((tool) => ({
    type: "function" as const,
    name: tool.name,
    description: tool.description,
    inputSchema: parametersOf(tool),
  }));
  const model = `${target.provider.name}/${target.id}`;
  const ask = async (...turns: Message[]): Promise<ModelReply> => {
    const prompt = [
      { role: "system" as const, content: SYSTEM, providerOptions: systemPromptOptions(target) },
      ...toModelMessages([{ role: "user", text: PROMPT }, ...turns], model),
    ];
    const options = { prompt, tools, providerOptions: providerOptions(target, undefined), abortSignal };
    const reply = await window.request(options, (fitted) => requestReply(target, fitted));
    const usage = usageOfReply(reply, { prompt, tools }, prices, model);
    if (usage) onUsage(usage);
    return reply;
  };

  const first = await ask();
  if (first.fault) return { fault: first.fault, turn: 1 };
  const opening = toAssistantMessage(first, model);
  const flaw = findEndFlaw(first, opening) ?? findCallFlaw(opening.toolCalls[0], opening.text);
  if (flaw) return { flaw };

  const number = String(randomInt(10_000, 100_000));
  const output = `The number is ${number}.`;
  const second = await ask(
    opening,
    ...opening.toolCalls.map(({ id, name }) => ({
      role: "tool" as const,
      callId: id,
      name,
      output,
      isError: false,
    })),
  );
  if (second.fault) return { fault: second.fault, turn: 2 };
  const closing = toAssistantMessage(second, model);
  const laterFlaw = findEndFlaw(second, closing);
  if (laterFlaw) return { flaw: laterFlaw };
  if (closing.text.replace(/[,. ]/g, "").includes(number)) return { warning: null };
  return { warning: "did not repeat what the tool gave it, so it may be too weak for an agent's work." };
}

function findEndFlaw(
  { finish }: ModelReply,
  { text, toolCalls }: ReturnType<typeof toAssistantMessage>,
): string | null {
  if (finish?.unified === "content-filter") return "refused the request, or its provider's filter did.";
  if (finish?.unified === "length")
    return 'was cut off at its output limit. Raise that with "muster model set" and --max-output.';
  const isEmpty = !text.trim() && toolCalls.length === 0;
  return isEmpty ? "gave an empty reply. Check that its chat template supports tools." : null;
}

function findCallFlaw(call: ToolCall | undefined, text: string): string | null {
  if (!call) {
    return `answered without calling a tool, so it cannot do an agent's work. Choose a model that supports tools, and turn tool calls on at its server (--jinja for llama.cpp, --enable-auto-tool-choice for vLLM). It said: ${quote(text)}`;
  }
  const { name, input } = call;
  const tool = BUILT_IN_TOOLS.find((offered) => offered.name === name);
  if (!tool) return `called a tool that it was not offered: ${quote(name)}`;
  // Types are not checked, because an agent's calls have theirs mended.
  if (isRecord(input) && requiredOf(parametersOf(tool)).every((key) => key in input)) return null;
  return `called ${name} with arguments that do not fit it: ${quote(typeof input === "string" ? input : JSON.stringify(input))}`;
}

function quote(text: string): string {
  return truncate(text.trim().replace(/\s+/g, " "), MAX_QUOTE_LENGTH);
}

/** Ollama's own API, which tells what its OpenAI-compatible one keeps quiet. */
import type { LanguageModelV3CallOptions, LanguageModelV3Message } from "@ai-sdk/provider";
import { z } from "zod";
import { askServer, nativeUrl } from "./ask-server";
import type { ModelTarget } from "./catalog";
import { resultText } from "./prompt-size";
import { adaptTools } from "./schemas/adapt-tools";

const runningModels = z.object({
  models: z.array(z.object({ name: z.string(), context_length: z.number().optional() })),
});

const TOO_LONG_WORDS = /context (length|size|window)/i;

/**
 * The window that the model was loaded with, which is often far below the one that it was trained for. `tokens` is
 * null while it is not loaded. Null when the server is not Ollama.
 */
export async function askLoadedWindow({
  provider,
  id,
}: ModelTarget): Promise<{ tokens: number | null } | null> {
  const { json } = await askServer(provider, nativeUrl(provider, "/api/ps"));
  const models = runningModels.safeParse(json).data?.models;
  if (!models) return null;
  return { tokens: models.find(({ name }) => shortName(name) === shortName(id))?.context_length || null };
}

/**
 * Has Ollama count the prompt, by asking for one token and forbidding any cut. A prompt that it has just read is in
 * its cache, so this is quick. Null when it did not tell.
 */
export async function askWhetherItFits(
  target: ModelTarget,
  { prompt, tools, abortSignal }: LanguageModelV3CallOptions,
): Promise<boolean | null> {
  const { provider, id } = target;
  const body = {
    model: id,
    messages: prompt.flatMap(toNativeMessages),
    tools: adaptTools(tools, target)
      ?.filter((tool) => tool.type === "function")
      .map(({ type, name, description, inputSchema }) => ({
        type,
        function: { name, description, parameters: inputSchema },
      })),
    stream: false,
    truncate: false,
    options: { num_predict: 1 },
  };
  const url = nativeUrl(provider, "/api/chat");
  const answer = await askServer(provider, url, { body, signal: abortSignal }).catch(() => null);
  if (!answer) return null;
  if (answer.status === 200) return true;
  return TOO_LONG_WORDS.test(answer.text) ? false : null;
}

function shortName(name: string): string {
  return name.toLowerCase().replace(/^(registry\.ollama\.ai\/)?library\/|:latest$/g, "");
}

function toNativeMessages(message: LanguageModelV3Message): object[] {
  const { role, content } = message;
  if (typeof content === "string") return [{ role, content }];
  if (role === "tool") {
    return content
      .filter((part) => part.type === "tool-result")
      .map((part) => ({
        role,
        content: resultText(part),
        tool_name: part.toolName,
        tool_call_id: part.toolCallId,
      }));
  }
  const textOf = (type: "text" | "reasoning"): string =>
    content.map((part) => (part.type === type ? part.text : "")).join("");
  const calls = content.flatMap((part) =>
    part.type === "tool-call"
      ? [{ id: part.toolCallId, function: { name: part.toolName, arguments: part.input } }]
      : [],
  );
  return [{ role, content: textOf("text"), thinking: textOf("reasoning"), tool_calls: calls }];
}

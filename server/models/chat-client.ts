import { createOpenAICompatible, type OpenAICompatibleProviderSettings } from "@ai-sdk/openai-compatible";
import type { LanguageModelV3 } from "@ai-sdk/provider";
import { echoExtractor, withEchoes } from "./chat-echo";

/** A client for any server that speaks Chat Completions. */
export function createChatClient(
  settings: OpenAICompatibleProviderSettings,
  id: string,
): Pick<LanguageModelV3, "doStream"> {
  const model = createOpenAICompatible({ ...settings, includeUsage: true, metadataExtractor: echoExtractor })(
    id,
  );
  return { doStream: (options) => model.doStream({ ...options, prompt: withEchoes(options.prompt, id) }) };
}

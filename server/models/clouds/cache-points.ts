import type { LanguageModelV3Prompt, SharedV3ProviderOptions } from "@ai-sdk/provider";

/**
 * The clouds cache for Claude only up to a mark. One after the system prompt is shared by a run's agents, and one
 * at the end serves the conversation's next turn.
 */
export function withCachePoints(
  prompt: LanguageModelV3Prompt,
  mark: SharedV3ProviderOptions,
): LanguageModelV3Prompt {
  return prompt.map((message, index) =>
    message.role === "system" || index === prompt.length - 1
      ? { ...message, providerOptions: { ...message.providerOptions, ...mark } }
      : message,
  );
}

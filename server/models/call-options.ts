import type { SharedV3ProviderOptions } from "@ai-sdk/provider";
import { isRecord } from "@/server/core/json";
import { type Effort, EFFORTS } from "@/server/core/runs/script-protocol";
import type { ModelTarget } from "./catalog";
import { ANTHROPIC_MARK, EPHEMERAL } from "./prompt-cache/cache-rules";

const THINKING_BUDGETS: Record<Effort, number> = {
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 24_576,
};

/** Claude models from before `effort`: 3.7 to 4.5 take a thinking budget instead, and older ones take nothing. */
const CLAUDE_WITH_BUDGET = /claude-(3-7|\w+-4(-[015])?(-\d{8})?$)/;
const CLAUDE_WITHOUT_THINKING = /claude-[23]/;

/**
 * Caching, and the reasoning level: `effort`, else a variant that names one. Other variants are ignored.
 * Calls with one key go to one cache: `own` is a conversation's, and `shared` that of agents with a common prefix.
 */
export function providerOptions(
  target: ModelTarget,
  effort: Effort | undefined,
  cacheKeys: { own?: string; shared?: string } = {},
): SharedV3ProviderOptions | undefined {
  const { id, variant, provider } = target;
  const level = effort ?? EFFORTS.find((name) => name === variant?.toLowerCase());
  const commonLevel = level === "xhigh" || level === "max" ? "high" : level;
  switch (provider.kind) {
    case "anthropic":
      return { anthropic: { cacheControl: EPHEMERAL, ...(level && claudeThinking(id, level)) } };
    case "azure":
    case "openai": {
      const hasExtraHigh = /^gpt-(5\.[2-9]|[6-9])/.test(id);
      return {
        openai: {
          store: false,
          promptCacheKey: cacheKeys.shared ?? cacheKeys.own,
          reasoningEffort: hasExtraHigh && level === "max" ? "xhigh" : hasExtraHigh ? level : commonLevel,
        },
      };
    }
    case "google":
      return level && commonLevel && { google: geminiThinking(id, level, commonLevel) };
    case "vertex":
      if (id.startsWith("claude-"))
        return level && { anthropic: claudeThinking(id.replace("@", "-"), level) };
      return level && commonLevel && { vertex: geminiThinking(id, level, commonLevel) };
    case "bedrock":
      return level && commonLevel && { bedrock: bedrockThinking(id, level, commonLevel) };
    case "openrouter": {
      const caching = id.startsWith("anthropic/") && {
        cache_control: EPHEMERAL,
        session_id: cacheKeys.shared,
      };
      return { openrouter: { ...caching, ...(level && { reasoning: { effort: commonLevel } }) } };
    }
    case "compatible":
      return level && { compatible: { reasoningEffort: commonLevel } };
  }
}

/** Marks the system prompt, so that a run's agents share one cached copy of it and of the tools. */
export function systemPromptOptions({ provider }: ModelTarget): SharedV3ProviderOptions | undefined {
  return provider.kind === "anthropic" ? ANTHROPIC_MARK : undefined;
}

function claudeThinking(id: string, level: Effort): SharedV3ProviderOptions[string] {
  if (CLAUDE_WITH_BUDGET.test(id))
    return { thinking: { type: "enabled", budgetTokens: THINKING_BUDGETS[level] } };
  if (CLAUDE_WITHOUT_THINKING.test(id)) return {};
  return {
    thinking: { type: "adaptive" },
    effort: level === "xhigh" && id.includes("-4-6") ? "high" : level,
  };
}

function bedrockThinking(id: string, level: Effort, commonLevel: string): SharedV3ProviderOptions[string] {
  if (id.includes("openai.")) return { reasoningConfig: { maxReasoningEffort: commonLevel } };
  const { thinking, effort } = id.includes("claude-")
    ? claudeThinking(id.replace(/-v\d(:\d)?$/, ""), level)
    : {};
  return isRecord(thinking) ? { reasoningConfig: { ...thinking, maxReasoningEffort: effort } } : {};
}

function geminiThinking(id: string, level: Effort, thinkingLevel: string): SharedV3ProviderOptions[string] {
  if (id.startsWith("gemini-2.5")) return { thinkingConfig: { thinkingBudget: THINKING_BUDGETS[level] } };
  return /^gemini-[3-9]/.test(id) ? { thinkingConfig: { thinkingLevel } } : {};
}

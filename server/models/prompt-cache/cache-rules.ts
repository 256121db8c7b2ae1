import type { SharedV3ProviderOptions } from "@ai-sdk/provider";
import type { ModelTarget } from "@/server/models/catalog";

/** What a provider needs in order to serve one agent's prefix to another. */
export interface CacheRules {
  /** Put on the last part of a prefix. Null where the provider finds prefixes by itself. */
  mark: SharedV3ProviderOptions | null;
  /** Shorter prefixes are not cached. Tools and the system prompt count. */
  minTokens: number;
  /** Requests with one key should stay within a rate. */
  limitsKeyRate: boolean;
}

export const EPHEMERAL = { type: "ephemeral" };
export const ANTHROPIC_MARK = { anthropic: { cacheControl: EPHEMERAL } };
export const BEDROCK_MARK = { bedrock: { cachePoint: { type: "default" } } };
const OPENROUTER_MARK = { openaiCompatible: { cache_control: EPHEMERAL } };
const OPENAI_MARK = { openai: { promptCacheBreakpoint: { mode: "explicit" } } };

/** From 3.7 on, Claude has prompt caching on Bedrock. */
export const RECENT_CLAUDE = /claude-(?!v?2|instant|3-(?!7))/;
/** These cache only up to a breakpoint, and earlier models refuse one. */
const GPT_WITH_BREAKPOINTS = /^gpt-(5\.[6-9]|[6-9])/;

const USUAL_MIN_TOKENS = 1024;
const CLAUDE_MIN_TOKENS: [RegExp, number][] = [
  [/haiku-4|opus-4[-.][56]\b/, 4096],
  [/3([-.]5)?-haiku|opus-4[-.]7\b/, 2048],
];

/** Null where Muster knows of no cache that agents can share. */
export function cacheRules({ provider, id }: Pick<ModelTarget, "provider" | "id">): CacheRules | null {
  switch (provider.kind) {
    case "anthropic":
      return claudeRules(id, ANTHROPIC_MARK);
    case "vertex":
      return id.startsWith("claude-") ? claudeRules(id, ANTHROPIC_MARK) : null;
    case "bedrock":
      return RECENT_CLAUDE.test(id) ? claudeRules(id, BEDROCK_MARK) : null;
    case "openrouter":
      return id.startsWith("anthropic/") ? claudeRules(id, OPENROUTER_MARK) : null;
    case "azure":
    case "openai": {
      const mark = GPT_WITH_BREAKPOINTS.test(id) ? OPENAI_MARK : null;
      return { mark, minTokens: USUAL_MIN_TOKENS, limitsKeyRate: true };
    }
    case "google":
    case "compatible":
      return null;
  }
}

function claudeRules(id: string, mark: SharedV3ProviderOptions): CacheRules {
  const minTokens = CLAUDE_MIN_TOKENS.find(([models]) => models.test(id))?.[1] ?? USUAL_MIN_TOKENS;
  return { mark, minTokens, limitsKeyRate: false };
}

import { NO_USAGE, roundUsd, type Tokens } from "@/server/core/agents/usage";
import type { PricedModel } from "@/server/core/tuning/search-history";
import type { PriceList } from "./prices";

/** Few enough to stay below the size at which some providers charge more. */
const SAMPLE_TOKENS = 10_000;

/** A model with its dollars per million tokens of each kind. Null when it has no price. */
export function pricedModel(prices: PriceList, name: string): PricedModel | null {
  if (prices.costOf(name, NO_USAGE) === null) return null;
  const priceOf = (kind: keyof Tokens): number =>
    roundUsd(
      ((prices.costOf(name, { ...NO_USAGE, [kind]: SAMPLE_TOKENS }) ?? 0) * 1_000_000) / SAMPLE_TOKENS,
    );
  const price = {
    inputTokens: priceOf("inputTokens"),
    outputTokens: priceOf("outputTokens"),
    cacheReadTokens: priceOf("cacheReadTokens"),
    cacheWriteTokens: priceOf("cacheWriteTokens"),
  };
  return { name, price };
}

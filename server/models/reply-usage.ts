import { NO_TOKENS, roundUsd, type Usage } from "@/server/core/agents/usage";
import { estimateTokens } from "./model-messages";
import type { ModelReply } from "./model-request";
import type { PriceList } from "./prices";

/**
 * Null for a request that got nothing back. A provider charges for a reply that broke off, but never says how
 * much, so that one is estimated from `request` and from what arrived.
 */
export function usageOfReply(
  { parts, fault, tokens: reported, reportedCostUsd }: ModelReply,
  request: object,
  prices: PriceList,
  model: string,
): Usage | null {
  if (fault && !reported && parts.length === 0) return null;
  const tokens =
    reported ??
    (fault && { ...NO_TOKENS, inputTokens: estimateTokens(request), outputTokens: estimateTokens(parts) });
  const listedUsd = tokens && prices.costOf(model, tokens);
  return {
    ...(tokens ?? NO_TOKENS),
    costUsd: reportedCostUsd === null ? listedUsd : roundUsd(reportedCostUsd),
  };
}

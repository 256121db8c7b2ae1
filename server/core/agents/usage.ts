/** The four counts do not overlap: `inputTokens` leaves out what was read from or written to a cache. */
export interface Tokens {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
}

export interface Usage extends Tokens {
  /** Null when it is unknown, which is never the same as free. */
  costUsd: number | null;
}

/** Usage as it is stored. The priced part stays known, so a cost cap still binds it beside an unpriced model. */
export interface UsageTotals extends Tokens {
  turns: number;
  pricedCostUsd: number;
  hasUnpricedUsage: boolean;
}

export const NO_TOKENS: Tokens = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };

export const NO_USAGE: UsageTotals = { turns: 0, ...NO_TOKENS, pricedCostUsd: 0, hasUnpricedUsage: false };

/** Adds one model call. */
export function addUsage(totals: UsageTotals, usage: Usage): UsageTotals {
  return {
    turns: totals.turns + 1,
    inputTokens: totals.inputTokens + usage.inputTokens,
    outputTokens: totals.outputTokens + usage.outputTokens,
    cacheReadTokens: totals.cacheReadTokens + usage.cacheReadTokens,
    cacheWriteTokens: totals.cacheWriteTokens + usage.cacheWriteTokens,
    pricedCostUsd: roundUsd(totals.pricedCostUsd + (usage.costUsd ?? 0)),
    hasUnpricedUsage: totals.hasUnpricedUsage || usage.costUsd === null,
  };
}

export function toUsage(totals: UsageTotals): Usage {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = totals;
  const costUsd = totals.hasUnpricedUsage ? null : totals.pricedCostUsd;
  return { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, costUsd };
}

/** The share of the input that was read from a cache, as in "97%". Null when no cache was read or written. */
export function describeCachedShare(usages: Tokens[]): string | null {
  const sum = (name: keyof Tokens): number => usages.reduce((total, usage) => total + usage[name], 0);
  const [read, written] = [sum("cacheReadTokens"), sum("cacheWriteTokens")];
  // Rounded down, so that 100% means all.
  return read + written === 0 ? null : `${Math.floor((100 * read) / (sum("inputTokens") + read + written))}%`;
}

/** Ten times $0.10 must reach a $1 cap, which in floating point it does not. */
export function roundUsd(amount: number): number {
  return Math.round(amount * 1e10) / 1e10;
}

/** Only the usage columns of a row. */
export function usageTotalsOf(row: UsageTotals): UsageTotals {
  const {
    turns,
    inputTokens,
    outputTokens,
    cacheReadTokens,
    cacheWriteTokens,
    pricedCostUsd,
    hasUnpricedUsage,
  } = row;
  return {
    turns,
    inputTokens,
    outputTokens,
    cacheReadTokens,
    cacheWriteTokens,
    pricedCostUsd,
    hasUnpricedUsage,
  };
}

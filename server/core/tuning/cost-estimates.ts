import type { Tokens } from "@/server/core/agents/usage";
import { foldCombinations, type SearchHistory, type Tried } from "./search-history";

interface Use {
  trials: number;
  tokens: Tokens;
}

/** Stands in for a phase that no trial has reached. */
const GUESSED_USE: Use = {
  trials: 1,
  tokens: { inputTokens: 1000, outputTokens: 100, cacheReadTokens: 0, cacheWriteTokens: 0 },
};

/** What a trial of each combination costs: as measured, or else by the tokens that its phases have used so far. */
export function estimateCosts(history: SearchHistory): number[] {
  const cells = usesByPhase(history).map((uses) =>
    history.models.map(({ name, price }) => {
      const own = uses.get(name);
      const guides = own ? [own] : uses.size > 0 ? [...uses.values()] : [GUESSED_USE];
      return guides.reduce((sum, use) => sum + costOf(use, price), 0) / guides.length;
    }),
  );
  const costs = foldCombinations(cells, 0, (sum, cost) => sum + cost);
  for (const [combination, tried] of history.tried)
    costs[combination] = costPerTrial(tried) ?? costs[combination] ?? 0;
  return costs;
}

export function costPerTrial({ costUsd, runs }: Tried): number | null {
  return costUsd === null || runs === 0 ? null : costUsd / runs;
}

function usesByPhase({ phases, batches }: SearchHistory): Map<string, Use>[] {
  const byPhase = phases.map(() => new Map<string, Use>());
  for (const { usage } of batches) {
    for (const { phase, model, trials, tokens } of usage) {
      const uses = byPhase[phases.indexOf(phase)];
      const known = uses?.get(model);
      if (!known) {
        uses?.set(model, { trials, tokens: { ...tokens } });
        continue;
      }
      known.trials += trials;
      known.tokens.inputTokens += tokens.inputTokens;
      known.tokens.outputTokens += tokens.outputTokens;
      known.tokens.cacheReadTokens += tokens.cacheReadTokens;
      known.tokens.cacheWriteTokens += tokens.cacheWriteTokens;
    }
  }
  return byPhase;
}

function costOf({ trials, tokens }: Use, price: Tokens): number {
  const perMillion =
    tokens.inputTokens * price.inputTokens +
    tokens.outputTokens * price.outputTokens +
    tokens.cacheReadTokens * price.cacheReadTokens +
    tokens.cacheWriteTokens * price.cacheWriteTokens;
  return perMillion / 1_000_000 / trials;
}

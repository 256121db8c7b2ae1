import { test } from "vitest";
import { likelihoodRatio, stakeAbove } from "@/server/core/statistics/confirmation";
import {
  benchmarkWorld,
  pipelineWorld,
  simulateSearches,
  type World,
} from "@/test/support/simulated-searches";
import { report } from "./support";

const SEARCHES = 2000;
const REFERENCE_BETS = [0.2, 0.35, 0.5, 0.75, 0.95].map((way) => ({ way, share: 0.2 }));

/** A plain walk from the cheapest pair up. It is told every pair's cost, and learns nothing of one from another. */
function plainWalk(world: World, { targetRate }, random: () => number) {
  const costOf = (pair: number[]) => world.costsOf(pair).reduce((first, second) => first + second);
  const pairs = world.prices.flatMap((_, first) => world.prices.map((_, second) => [first, second]));
  const hope = (tally) => likelihoodRatio(tally, targetRate + (1 - targetRate) / 3, targetRate);
  const result = { found: null, trials: 0, spentUsd: 0, steps: [] };
  let proofs = 0;
  // Among pairs of one price it is handed the best first.
  pairs.sort((a, b) => Math.round(1e6 * (costOf(a) - costOf(b))) || world.rateOf(b) - world.rateOf(a));
  for (const pair of pairs) {
    const passes = (most: number, least: number, isEnough: (tally) => boolean) => {
      const tally = { passes: 0, runs: 0 };
      while (tally.runs < most && hope(tally) > least && !isEnough(tally)) {
        tally.runs++;
        tally.passes += Number(random() < world.rateOf(pair));
      }
      result.trials += tally.runs;
      result.spentUsd += tally.runs * costOf(pair);
      return isEnough(tally);
    };
    result.steps.push({ combination: String(pair) });
    if (!passes(100, 1 / 3, (tally) => hope(tally) >= 3)) continue;
    const goal = 20 * ++proofs * (proofs + 1);
    if (passes(400, 1 / 20, (tally) => stakeAbove(tally, targetRate, REFERENCE_BETS) >= goal))
      return { ...result, found: pair };
  }
  return result;
}

const describe = (figures: object) =>
  Object.entries(figures)
    .map(([name, figure]) => `${name} ${Number(figure.toPrecision(4))}`)
    .join(", ");

test.each([
  ["HotpotQA", 0.6, 12],
  ["MathQA", 0.85, 80],
])("%s at %d", (name, target, times) => {
  const own = simulateSearches(SEARCHES, benchmarkWorld(name), target);
  const plain = simulateSearches(SEARCHES, benchmarkWorld(name), target, plainWalk);
  report(`${name}, searches in 100 that find nothing`, 100 * (1 - own.found), 1, describe(own));
  report(`${name}, trials`, own.trials, Math.floor(plain.trials), `The plain walk: ${describe(plain)}`);
  report(`${name}, cents`, 100 * own.spentUsd, Math.floor(1000 * plain.spentUsd) / 10, "");
  report(`${name}, cost in percent of the dearest model's`, 100 / own.cheaper, 100 / times, "");
});

test("every combination exactly on the target", () => {
  for (const target of [0.6, 0.85]) {
    const world = { ...pipelineWorld(Array(2).fill([1, 1, 1])), rateOf: () => target };
    const figures = simulateSearches(SEARCHES, world, target);
    report(`Searches in 100 that confirm one of 9 at ${target}`, 100 * figures.wrong, 5, describe(figures));
  }
  const figures = simulateSearches(SEARCHES / 4, { ...benchmarkWorld("HotpotQA"), rateOf: () => 0.6 }, 0.6);
  report("Searches in 100 that confirm one of 81 at 0.6", 100 * figures.wrong, 5, describe(figures));
});

test("five phases and four models", () => {
  const world = pipelineWorld([
    [0.5, 0.99, 0.99, 0.99],
    [0.99, 0.7, 0.99, 0.99],
    [0.3, 0.6, 0.99, 0.99],
    [0.99, 0.99, 0.99, 0.99],
    [0.6, 0.99, 0.6, 0.99],
  ]);
  const figures = simulateSearches(SEARCHES / 10, world, 0.8);
  report("Combinations tried, of 1,024", figures.tried, 100, describe(figures));
});

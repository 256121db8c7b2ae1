import fs from "node:fs";
import { digitsOf } from "@/server/core/tuning/search-history";
import { DEFAULT_MAX_TRIALS, nextSearchAction } from "@/server/core/tuning/search-rules";
import { seededRandom } from "@/test/server/core/statistics/seeded-random";

/** What a search can only learn by trials. A combination is the position of each phase's model. */
export interface World {
  phases: number;
  /** Each model's dollars per million tokens, which the search is told. */
  prices: number[];
  present: number[];
  rateOf(combination: number[]): number;
  /** What each phase costs in one trial. */
  costsOf(combination: number[]): number[];
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const tokens = (inputTokens: number) => ({
  inputTokens,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
});

/** Drives one search to its end through the product's rules. */
export function search(world: World, { fixtures = 0, ...overrides }, random: () => number) {
  const phases = Array.from({ length: world.phases }, (_, phase) => `phase ${phase}`);
  const models = world.prices.map((price, model) => ({ name: `model ${model}`, price: tokens(price) }));
  const space = { phases, models, fixtures };
  const options = {
    search: space,
    targetRate: 0.8,
    maxTrials: DEFAULT_MAX_TRIALS,
    runs: 5,
    parallel: 1,
    ...overrides,
  };
  const steps = [];
  let used = world.present;
  for (;;) {
    const action = nextSearchAction(options, steps);
    if (action.type === "finish") {
      const [trials, spentUsd] = [
        sum(steps.map(({ runs }) => runs)),
        sum(steps.map(({ costUsd }) => costUsd)),
      ];
      return {
        ...action,
        options,
        steps,
        trials,
        spentUsd,
        found: action.outcome === "target-confirmed" ? used : null,
      };
    }
    const { stage, combination, count: runs } = action;
    used = combination === null ? world.present : digitsOf(space, combination);
    const [rate, costs] = [world.rateOf(used), world.costsOf(used)];
    let passes = 0;
    for (let run = 0; run < runs; run++) passes += Number(random() < rate);
    const usage = used.map((model, phase) => ({
      phase: phases[phase],
      model: models[model].name,
      trials: runs,
      tokens: tokens((1e6 * runs * costs[phase]) / world.prices[model]),
    }));
    steps.push({
      type: "trials",
      stage,
      combination,
      passes,
      runs,
      usage,
      unverified: 0,
      measurementId: "",
      costUsd: runs * sum(costs),
    });
  }
}

/** Shares and means over many searches. `cheaper` holds the present choice's cost against the mean cost of what was found. */
export function simulateSearches(searches: number, world: World, targetRate: number, method = search) {
  const random = seededRandom(11);
  const results = Array.from({ length: searches }, () => {
    const { found, trials, spentUsd, steps } = method(world, { targetRate }, random);
    return {
      found,
      trials,
      spentUsd,
      tried: new Set(steps.flatMap(({ combination }) => combination ?? [])).size,
    };
  });
  const mean = (figure: (result) => number, of = results) => sum(of.map(figure)) / of.length;
  const found = results.filter((result) => result.found);
  return {
    found: mean((result) => Number(result.found !== null && world.rateOf(result.found) > targetRate)),
    wrong: mean((result) => Number(result.found !== null && world.rateOf(result.found) <= targetRate)),
    trials: mean(({ trials }) => trials),
    spentUsd: mean(({ spentUsd }) => spentUsd),
    tried: mean(({ tried }) => tried),
    cheaper: sum(world.costsOf(world.present)) / mean((result) => sum(world.costsOf(result.found)), found),
  };
}

/** Each model costs twice the one before, and the present choice is the dearest. A trial needs every phase to work. */
export function pipelineWorld(phaseRates: number[][]): World {
  const prices = phaseRates[0].map((_, model) => 2 ** model);
  return {
    ...{ phases: phaseRates.length, prices, present: phaseRates.map(() => prices.length - 1) },
    rateOf: (combination) => combination.reduce((rate, model, phase) => rate * phaseRates[phase][model], 1),
    costsOf: (combination) => combination.map((model, phase) => (prices[model] * (phase + 3)) / 1000),
  };
}

/**
 * One benchmark of the published table, starting from the dearest model in both phases. The table has only each
 * pair's cost. A model's price is taken to be its cost in both phases, and a pair's cost is split between its phases
 * in the proportions of an additive fit.
 */
export function benchmarkWorld(benchmark: string): World {
  const rows = fs
    .readFileSync("test/server/core/tuning/fixtures/model-combinations.tsv", "utf8")
    .split("\n")
    .map((line) => line.split("\t"))
    .filter(([name]) => name === benchmark);
  const names = [...new Set(rows.map((row) => row[1]))].sort();
  const table = (column: number) =>
    names.map((first) =>
      names.map((second) => Number(rows.find((row) => row[1] === first && row[2] === second)[column])),
    );
  const [rates, costs] = [table(3), table(4)];
  const prices = names.map((_, model) => costs[model][model]);
  let [firsts, seconds] = [prices, prices];
  const misfit = (first: number, second: number) => costs[first][second] / (firsts[first] + seconds[second]);
  for (let sweep = 0; sweep < 50; sweep++) {
    firsts = firsts.map(
      (cost, first) => (cost * sum(names.map((_, second) => misfit(first, second)))) / names.length,
    );
    seconds = seconds.map(
      (cost, second) => (cost * sum(names.map((_, first) => misfit(first, second)))) / names.length,
    );
  }
  const dearest = prices.indexOf(Math.max(...prices));
  return {
    ...{ phases: 2, prices, present: [dearest, dearest] },
    rateOf: ([first, second]) => rates[first][second],
    costsOf: ([first, second]) =>
      [firsts[first], seconds[second]].map((cost) => cost * misfit(first, second)),
  };
}

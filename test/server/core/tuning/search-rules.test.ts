import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { nextSearchAction } from "@/server/core/tuning/search-rules";
import { describeSearch } from "@/server/core/tuning/search-view";
import { seededRandom } from "@/test/server/core/statistics/seeded-random";
import { benchmarkWorld, pipelineWorld, search, simulateSearches } from "@/test/support/simulated-searches";

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

// test/bench/search.bench.ts runs these at full size.
describe("simulated searches", () => {
  it.each([
    ["HotpotQA", 0.6, 12],
    ["MathQA", 0.85, 70],
  ])(
    "find a pair for %s at %d that is over %d times cheaper than the dearest model",
    (name, target, times) => {
      const { found, wrong, cheaper } = simulateSearches(30, benchmarkWorld(name), target);
      expect(found).toBeGreaterThan(0.95);
      expect(wrong).toBe(0);
      expect(cheaper).toBeGreaterThan(times);
    },
  );

  it("seldom confirm anything when every combination is exactly on the target", () => {
    expect(simulateSearches(200, pipelineWorld([[0.6, 0.6]]), 0.6).wrong).toBeLessThanOrEqual(0.05);
  });

  it("find the very cheapest of 27 within 200 trials, whichever models can do which phase", () => {
    const able = [1, 2, 3, 4, 5, 6, 7].map((bits) => [bits & 1, (bits >> 1) & 1, bits >> 2]);
    for (const phases of able.flatMap((a) => able.flatMap((b) => able.map((c) => [a, b, c])))) {
      const { found, trials } = search(pipelineWorld(phases), {}, () => 0.5);
      expect([found, trials <= 200]).toEqual([phases.map((models) => models.indexOf(1)), true]);
    }
  });

  it("screen few of the 1,024 combinations of five phases and four models", () => {
    const world = pipelineWorld([
      [0, 1, 1, 1],
      [1, 0, 1, 1],
      [0, 0, 1, 1],
      [1, 1, 1, 1],
      [0, 1, 0, 1],
    ]);
    const { found, steps } = search(world, {}, () => 0.5);
    expect(found).toEqual([1, 0, 2, 0, 1]);
    expect(new Set(steps.map(({ combination }) => combination)).size).toBeLessThan(100);
  });
});

describe("a search", () => {
  const flawless = pipelineWorld([[1, 1]]);

  it("goes by the tokens that a model really uses, and not by its price alone", () => {
    const wordy = { ...flawless, costsOf: ([model]) => [model === 0 ? 9 : 2] };
    expect(search(wordy, {}, () => 0).found).toEqual([1]);
  });

  it("proves on fresh trials alone, which cover every fixture", () => {
    const proofOf = (fixtures: number) =>
      sum(
        search(flawless, { fixtures }, () => 0).steps.map(({ stage, runs }) =>
          stage === "proof" ? runs : 0,
        ),
      );
    expect([proofOf(0), proofOf(60)]).toEqual([30, 60]);
  });

  it("gives each of 27 combinations that never pass three trials, and says that nothing was confirmed", () => {
    expect(search(pipelineWorld(Array(3).fill([0, 0, 0])), {}, () => 0.5)).toMatchObject({
      ...{ outcome: "stagnated", found: null, trials: 81 },
      reason: expect.stringContaining("Nothing was confirmed"),
    });
  });

  it("keeps its proof when it is halted, and needs a person when no model or no verifier works", () => {
    const { options, steps } = search(flawless, {}, () => 0);
    expect(nextSearchAction(options, steps, "budget").outcome).toBe("target-confirmed");
    expect(nextSearchAction(options, steps.slice(0, -1), "budget").outcome).toBe("budget");
    const lost = options.search.models.map(({ name }) => ({
      type: "unreachable",
      model: name,
      reason: "",
      runs: 0,
    }));
    const unverified = steps.slice(0, 2).map((step) => ({ ...step, passes: 0, unverified: step.runs }));
    for (const stuck of [lost, unverified])
      expect(nextSearchAction(options, stuck).outcome).toBe("needs-human");
  });

  it("marks the frontier, and says when the proven choice costs more than the present one", () => {
    const { options, steps } = search({ ...pipelineWorld([[0, 1, 1]]), present: [0] }, {}, () => 0.5);
    expect(describeSearch(options, steps, 1)).toMatchObject({
      points: [
        { isPresent: true, isFrontier: false },
        { status: "proven", isFrontier: true },
      ],
      savings: { perRunUsd: expect.closeTo(-0.003, 6), paybackRuns: null },
    });
  });

  it("always ends within the trials of its plan", () => {
    const rate = fc.constantFrom(0, 0.5, 0.9, 1);
    const phases = fc.array(fc.tuple(rate, rate, rate), { minLength: 1, maxLength: 3 });
    const options = fc.record({
      targetRate: fc.constantFrom(0.01, 0.5, 0.8, 0.98),
      maxTrials: fc.integer({ min: 1, max: 400 }),
      runs: fc.constantFrom(1, 5, 1000),
      parallel: fc.constantFrom(1, 64),
    });
    const property = fc.property(phases, options, fc.nat(), (rates, chosen, seed) => {
      const { trials, steps } = search(pipelineWorld(rates), chosen, seededRandom(seed));
      expect([trials <= chosen.maxTrials, steps.every(({ runs }) => runs >= 1)]).toEqual([true, true]);
    });
    fc.assert(property, { seed: 3, numRuns: 150 });
  });
});

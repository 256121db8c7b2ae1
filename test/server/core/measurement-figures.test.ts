import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { figuresOf, TrialCount } from "@/server/core/measurements/measurement-figures";
import { comparisonRows } from "@/server/core/measurements/measurement-text";
import { compareFigures } from "@/server/measurements/compare-measurements";
import { comparisonCsv } from "@/server/measurements/export-measurement";

function trial(outcome: string | null, figures: object = {}) {
  const unknown = { fixture: null, durationMs: null, turns: null, efficiency: null, costUsd: null };
  return { ...unknown, outcome, category: outcome === "failed" ? "TIMING" : null, ...figures };
}

describe("cost per success", () => {
  const costPerSuccess = (...trials: [string, number | null][]) =>
    figuresOf(trials.map(([outcome, costUsd]) => trial(outcome, { costUsd }))).costPerSuccessUsd;

  test("charges nothing for trials that the provider refused", () => {
    expect(costPerSuccess(["passed", 1], ["passed", 1], ["failed", null], ["failed", null])).toBe(1);
  });

  test("spreads what failed trials cost over the passes", () => {
    expect(costPerSuccess(["passed", 1], ["passed", 1], ["failed", 3], ["unverified", 1])).toBe(3);
  });

  test("never takes a pass of unknown cost for free", () => {
    expect(costPerSuccess(["passed", 1], ["passed", null])).toBe(1);
    expect(costPerSuccess(["passed", null], ["failed", 1])).toBeNull();
  });
});

test("trials that are counted one by one give the median, the means and the tally of them all", () => {
  const anyTrial = fc.record({
    outcome: fc.constantFrom("passed", "failed", "unverified", null),
    durationMs: fc.option(fc.nat(50)),
  });
  const holds = fc.property(fc.array(anyTrial, { maxLength: 30 }), (trials) => {
    const count = new TrialCount([]);
    for (const { outcome, durationMs } of trials) count.add(trial(outcome, { durationMs }));
    const ended = trials.filter(({ outcome }) => outcome !== null);
    const times = ended.flatMap(({ durationMs }) => durationMs ?? []).sort((a, b) => a - b);
    const half = (times.length - 1) / 2;
    const failed = ended.filter(({ outcome }) => outcome === "failed").length;
    expect(count.figures()).toMatchObject({
      ...{ runs: ended.length, failed, categories: failed > 0 ? { TIMING: failed } : {} },
      medianDurationMs: times.length === 0 ? null : (times[Math.floor(half)] + times[Math.ceil(half)]) / 2,
      avgDurationMs: times.length === 0 ? null : times.reduce((a, b) => a + b) / times.length,
    });
  });
  fc.assert(holds, { seed: 1 });
});

test("pass^k is averaged over fixtures", () => {
  const trials = [0, 1, 2].flatMap(() => [
    trial("passed", { fixture: "a" }),
    trial("failed", { fixture: "b" }),
  ]);
  expect(figuresOf(trials).passK).toEqual([
    { k: 1, chance: 0.5 },
    { k: 3, chance: 0.5 },
  ]);
});

test("a comparison gives each category's failures with their total, and the change of their share", () => {
  const side = (failed: number, runs: number) => ({
    workflow: "post",
    ...figuresOf(Array.from({ length: runs }, (_, at) => trial(at < failed ? "failed" : "passed"))),
  });
  const [before, after] = [side(2, 5), side(4, 40)];
  const comparison = { ...compareFigures(before, after), before, after, unsettled: null };
  expect(comparisonRows(comparison).at(-1)).toEqual(["TIMING failures", "2 of 5", "4 of 40", "-30 points"]);
  expect(comparisonCsv(comparison)).toContain(
    "verified,5,40,35\nTIMING,2,4,2\nTIMING share of verified,0.4,0.1,-0.3\n",
  );
});

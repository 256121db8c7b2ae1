import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { CATEGORIES } from "@/server/core/categories/category";
import {
  DEFAULT_LOOP_OPTIONS,
  LOOP_METRICS,
  mostTrials,
  nextAction,
} from "@/server/core/optimizations/optimization-rules";
import {
  chanceOfProof,
  drive,
  failed,
  PASSED,
  RACE,
  simulateLoops,
  worstFalseProof,
} from "@/test/support/simulated-loops";
import { seededRandom } from "./statistics/seeded-random";

const UNVERIFIED = { outcome: "unverified", category: null };

const decisions = ({ actions }) =>
  actions
    .map(({ type }) => type)
    .filter((type) => type !== "trials")
    .join(" ");
const after = (type) => (actions) => actions.some((action) => action.type === type);

// test/bench/proofs.bench.ts runs these at full size.
describe("simulated loops", () => {
  it("call a do-nothing fixer improved in at most one loop of twenty, at any rate", () => {
    expect(worstFalseProof(5)).toBeLessThanOrEqual(0.05);
    const { improved, confirmed } = simulateLoops(1000, 0.6, 0.6);
    expect([improved <= 0.05, confirmed <= 0.002]).toEqual([true, true]);
  });

  it("confirm 60% to 100% within 41 trials on average, where the first edition takes 69", () => {
    const { confirmed, trials } = simulateLoops(2000, 0.6, 1);
    expect(confirmed).toBe(1);
    expect(trials).toBeLessThanOrEqual(41);
    expect(simulateLoops(2000, 0.6, 1, { edition: 1 }).trials).toBeCloseTo(69, 0);
  });

  it.each([1, 3])("find 60%% to 95%% within %d rounds more often than the first edition", (rounds) => {
    expect(chanceOfProof({}, rounds, 0.6, 0.95)).toBeGreaterThan(
      chanceOfProof({ edition: 1 }, rounds, 0.6, 0.95),
    );
  });

  it("confirm a target of 0.6 when the truth is 0.7, which the first edition seldom does", () => {
    expect(simulateLoops(200, 0.7, 0.7, { targetRate: 0.6 }).confirmed).toBeGreaterThan(0.85);
    expect(simulateLoops(200, 0.7, 0.7, { targetRate: 0.6, edition: 1 }).confirmed).toBeLessThan(0.25);
  });
});

describe("the optimize loop", () => {
  it("confirms a sound workflow in 18 trials, with no fixer", () => {
    expect(drive({ targetRate: 0.99 }, () => PASSED).outcome).toBe("target-confirmed");
    const loop = drive({}, () => PASSED);
    expect([loop.outcome, loop.trials, decisions(loop)]).toEqual(["target-confirmed", 18, "finish"]);
  });

  it("confirms no target before every case has been tried", () => {
    let trial = 0;
    const lastThirdFails = () => (trial++ % 30 < 20 ? PASSED : RACE);
    expect(drive({ caseCount: 30, maxIterations: 1 }, lastThirdFails).outcome).not.toBe("target-confirmed");
    expect(drive({ caseCount: 30 }, () => PASSED)).toMatchObject({ outcome: "target-confirmed", trials: 30 });
    expect(drive({ caseCount: 30 }, (fixed) => (fixed ? PASSED : RACE)).reason).toBe("34 of 34 passed.");
  });

  it("counts the trials that proved a fix toward the target", () => {
    const loop = drive({}, (fixed) => (fixed ? PASSED : RACE));
    expect(loop).toMatchObject({
      outcome: "target-confirmed",
      reason: "16 of 16 passed.",
      trials: 5 + 4 + 16,
    });
  });

  it("looks for a fresh failure before it fixes a version that won its place with failures", () => {
    let fixedTrials = 0;
    const { actions } = drive({}, (fixed) => (fixed && fixedTrials++ % 5 < 3 ? PASSED : RACE));
    const kept = actions.findIndex(({ type }) => type === "keep");
    expect(actions.slice(kept + 1, kept + 3)).toMatchObject([
      { side: "current" },
      { type: "fix", category: "TIMING" },
    ]);
  });

  it("only measures for a baseline", () => {
    expect(drive({ baselineOnly: true, runs: 7 }, () => RACE)).toMatchObject({
      outcome: "baseline-only",
      trials: 7,
    });
  });

  it("fixes the most frequent category that a change can repair", () => {
    const mix = ["AUTH", "AUTH", "AUTH", "CONTENT", "CONTENT", "TIMING"].map(failed);
    const action = nextAction(DEFAULT_LOOP_OPTIONS, [{ type: "trials", current: mix, candidate: [] }]);
    expect(action).toEqual({ type: "fix", round: 1, category: "CONTENT" });
  });

  it("hands mostly-AUTH failures to a person, after one try of the recovery command", () => {
    expect(decisions(drive({}, () => failed("AUTH")))).toBe("finish");
    const loop = drive({ recoverable: ["AUTH"] }, () => failed("AUTH"));
    expect([loop.outcome, decisions(loop)]).toEqual(["needs-human", "recover finish"]);
    const cured = drive({ recoverable: ["AUTH"] }, (_, actions) =>
      after("recover")(actions) ? PASSED : failed("AUTH"),
    );
    expect(cured.outcome).toBe("target-confirmed");
  });

  it("spaces trials out before it lets the fixer at a rate limit", () => {
    expect(decisions(drive({}, (fixed) => (fixed ? PASSED : failed("RATE_LIMIT"))))).toBe(
      "space fix keep finish",
    );
  });

  it("never counts an unverified trial as passed", () => {
    expect(drive({}, () => UNVERIFIED)).toMatchObject({
      outcome: "needs-human",
      reason: expect.stringContaining("verifier"),
    });
    expect(drive({}, (fixed) => (fixed ? UNVERIFIED : RACE))).toMatchObject({
      outcome: "stagnated",
      kept: false,
    });
  });

  it("never stagnates on fewer than ten runs", () => {
    expect(
      drive(
        {},
        () => RACE,
        () => false,
      ),
    ).toMatchObject({ outcome: "stagnated", trials: 10 });
    expect(drive({ quick: true, runs: 1 }, () => RACE)).toMatchObject({
      outcome: "max-iterations",
      trials: 6,
    });
  });

  it("calls a rate at the target observed when it cannot be confirmed", () => {
    expect(drive({}, (_, __, index) => (index % 6 === 5 ? RACE : PASSED)).outcome).toBe("target-observed");
    expect(drive({ targetRate: 1 }, () => PASSED)).toMatchObject({ outcome: "target-observed", trials: 20 });
  });

  it("uses one batch a round when quick, and confirms nothing", () => {
    const loop = drive({ quick: true }, (fixed, _, index) => (fixed || index < 3 ? PASSED : RACE));
    expect(loop).toMatchObject({
      outcome: "target-observed",
      trials: 10,
      reason: expect.stringContaining("unproven"),
    });
    expect(loop.actions.find(({ type }) => type === "keep").verdict).toBe("inconclusive");
  });

  it("keeps a cheaper version only if it gains enough and still confirms the target", () => {
    const costing = (figure) => (fixed) => ({ ...PASSED, figure: fixed ? figure : 10 });
    expect(drive({ metric: "cost" }, costing(5))).toMatchObject({ outcome: "target-confirmed", kept: true });
    expect(drive({ metric: "cost", minGain: 0.6 }, costing(5))).toMatchObject({
      outcome: "stagnated",
      kept: false,
    });
    const flaky = (fixed, _, index) => (fixed && index % 4 === 0 ? RACE : costing(5)(fixed));
    expect(drive({ metric: "cost" }, flaky).kept).toBe(false);
    expect(drive({ metric: "cost" }, () => PASSED).outcome).toBe("needs-human");
  });

  it("reverts an untested fix before it halts", () => {
    const steps = [
      { type: "trials", current: Array(5).fill(RACE), candidate: [] },
      { type: "fix", changed: true },
    ];
    expect(nextAction(DEFAULT_LOOP_OPTIONS, steps, "budget").type).toBe("revert");
    expect(nextAction(DEFAULT_LOOP_OPTIONS, [...steps, { type: "revert" }], "budget").outcome).toBe("budget");
  });

  it("always ends within the trials and rounds of its plan", () => {
    const rate = fc.constantFrom(0, 0.5, 0.8, 0.95, 1);
    const options = fc.record({
      runs: fc.integer({ min: 1, max: 60 }),
      targetRate: rate,
      maxIterations: fc.nat(6),
      stagnationLimit: fc.integer({ min: 1, max: 4 }),
      metric: fc.constantFrom(...LOOP_METRICS),
      quick: fc.boolean(),
      edition: fc.constantFrom(1, 2),
      parallel: fc.constantFrom(1, 8),
      recoverable: fc.subarray([...CATEGORIES]),
    });
    const property = fc.property(options, rate, rate, fc.nat(), (overrides, from, to, seed) => {
      const random = seededRandom(seed);
      const trial = (fixed) =>
        random() < (fixed ? to : from)
          ? { ...PASSED, figure: random() + Number(!fixed) }
          : failed(CATEGORIES[Math.floor(random() * 8)]);
      const loop = drive(overrides, trial, () => random() < 0.8);
      expect(loop.trials).toBeLessThanOrEqual(mostTrials(loop.options));
      expect(loop.actions.filter(({ type }) => type === "fix").length).toBeLessThanOrEqual(
        overrides.maxIterations,
      );
    });
    fc.assert(property, { seed: 8, numRuns: 500 });
  });
});

import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { CATEGORIES } from "@/server/core/categories/category";
import {
  DEFAULT_LOOP_OPTIONS,
  LOOP_METRICS,
  mostTrials,
  nextAction,
} from "@/server/core/optimizations/optimization-rules";
import { seededRandom } from "./statistics/seeded-random";

const PASSED = { outcome: "passed", category: null };
const UNVERIFIED = { outcome: "unverified", category: null };
const failed = (category) => ({ outcome: "failed", category });
const RACE = failed("TIMING");

/** Drives a loop to its end. `trial` is told whether the fix is in place, and which actions came before. */
function drive(overrides, trial, changed = () => true) {
  const options = { ...DEFAULT_LOOP_OPTIONS, ...overrides };
  const [steps, actions] = [[], []];
  let [trials, kept] = [0, false];
  const run = (count, fixed) => {
    const batch = [];
    while (batch.length < count) batch.push(trial(fixed, actions, trials++));
    return batch;
  };
  for (;;) {
    const action = nextAction(options, steps);
    actions.push(action);
    if (action.type === "finish") return { ...action, actions, trials, kept, options };
    kept ||= action.type === "keep";
    if (action.type === "trials") {
      const current = action.side === "candidate" ? [] : run(action.count, kept);
      steps.push({
        type: "trials",
        current,
        candidate: action.side === "current" ? [] : run(action.count, true),
      });
    } else steps.push(action.type === "fix" ? { type: "fix", changed: changed() } : action);
  }
}

const decisions = ({ actions }) =>
  actions
    .map(({ type }) => type)
    .filter((type) => type !== "trials")
    .join(" ");
const after = (type) => (actions) => actions.some((action) => action.type === type);

describe("20,000 simulated loops", () => {
  function simulate(from, to) {
    const random = seededRandom(7);
    const sum = { improved: 0, confirmed: 0, observed: 0, firstRound: 0, trials: 0 };
    for (let index = 0; index < 20_000; index++) {
      const loop = drive({}, (fixed) => (random() < (fixed ? to : from) ? PASSED : RACE));
      sum.improved += Number(loop.kept);
      sum.confirmed += Number(loop.outcome === "target-confirmed");
      sum.observed += Number(loop.outcome === "target-observed");
      sum.firstRound += Number(loop.actions.find((action) => action.verdict)?.type === "keep");
      sum.trials += loop.trials;
    }
    const means = Object.fromEntries(Object.entries(sum).map(([name, total]) => [name, total / 20_000]));
    console.info(`${from} to ${to}: ${JSON.stringify(means)}`);
    return means;
  }

  it.each([0.6, 0.8])("call a do-nothing fixer improved in at most one loop of twenty at %d", (rate) => {
    const { improved, confirmed } = simulate(rate, rate);
    expect(improved).toBeLessThanOrEqual(0.05);
    expect(confirmed).toBeLessThanOrEqual(rate < 0.8 ? 0.001 : 0.05);
  });

  it("confirm 60% to 100% at least 99% of the time, within 75 trials on average", () => {
    const { confirmed, trials } = simulate(0.6, 1);
    expect(confirmed).toBeGreaterThanOrEqual(0.99);
    expect(trials).toBeLessThanOrEqual(75);
  });

  it("find 60% to 95% in at least 87% of rounds", () => {
    expect(simulate(0.6, 0.95).firstRound).toBeGreaterThanOrEqual(0.87);
  });
});

describe("the optimize loop", () => {
  it("confirms a sound workflow in 18 trials, with no fixer", () => {
    const loop = drive({}, () => PASSED);
    expect([loop.outcome, loop.trials, decisions(loop)]).toEqual(["target-confirmed", 18, "finish"]);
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
    expect(drive({}, (_, __, index) => (index % 8 === 7 ? RACE : PASSED)).outcome).toBe("target-observed");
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

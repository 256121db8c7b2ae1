import { DEFAULT_LOOP_OPTIONS, nextAction } from "@/server/core/optimizations/optimization-rules";
import { comparisonRule } from "@/server/core/optimizations/proof-rules";
import { sequentialVerdict } from "@/server/core/statistics/verdicts";
import { seededRandom } from "@/test/server/core/statistics/seeded-random";

export const PASSED = { outcome: "passed", category: null };
export const failed = (category) => ({ outcome: "failed", category });
export const RACE = failed("TIMING");

/** Drives a loop to its end. `trial` is told whether the fix is in place, and which actions came before. */
export function drive(overrides, trial, changed = () => true) {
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

/** The share of loops with each ending, and their mean trials. The fixer offers the same fix until it is kept. */
export function simulateLoops(loops, from, to, options = {}) {
  const random = seededRandom(7);
  const sum = { improved: 0, firstRound: 0, confirmed: 0, observed: 0, trials: 0 };
  for (let index = 0; index < loops; index++) {
    const loop = drive(options, (fixed) => (random() < (fixed ? to : from) ? PASSED : RACE));
    sum.improved += Number(loop.kept);
    sum.firstRound += Number(loop.actions.find((action) => action.verdict)?.type === "keep");
    sum.confirmed += Number(loop.outcome === "target-confirmed");
    sum.observed += Number(loop.outcome === "target-observed");
    sum.trials += loop.trials;
  }
  return Object.fromEntries(Object.entries(sum).map(([name, total]) => [name, total / loops]));
}

const PAIRS = [
  [false, false],
  [false, true],
  [true, false],
  [true, true],
];
const proofsByRule = new Map();

/** Each tally at which a rule says "improved", with the number of orders of trials that end there. */
function proofsOf(rule) {
  const proofs = [];
  let open = [{ before: [], after: [], old: 0, fresh: 0, orders: 1 }];
  while (open.length > 0) {
    const next = new Map();
    for (const { before, after, old, fresh, orders } of open) {
      for (const [a, b] of PAIRS) {
        const key = (old + a) * 100 + fresh + b;
        // The rule goes by tallies, so one undecided order stands for all that reach them.
        if (!next.has(key))
          next.set(key, {
            before: [...before, a],
            after: [...after, b],
            old: old + a,
            fresh: fresh + b,
            orders: 0,
          });
        next.get(key).orders += orders;
      }
    }
    open = [...next.values()].filter((state) => {
      const verdict = sequentialVerdict(state.before, state.after, rule)?.verdict;
      if (verdict === "improved") proofs.push(state);
      return !verdict;
    });
  }
  return proofs;
}

/** The exact chance that one of a loop's first `rounds` comparisons proves a fix. */
export function chanceOfProof(overrides, rounds, from, to) {
  let missed = 1;
  for (let round = 1; round <= rounds; round++) {
    const rule = comparisonRule({ ...DEFAULT_LOOP_OPTIONS, ...overrides }, round);
    const key = JSON.stringify(rule);
    if (!proofsByRule.has(key)) proofsByRule.set(key, proofsOf(rule));
    const chances = proofsByRule
      .get(key)
      .map(
        ({ before: { length }, old, fresh, orders }) =>
          orders * from ** old * (1 - from) ** (length - old) * to ** fresh * (1 - to) ** (length - fresh),
      );
    missed *= 1 - chances.reduce((sum, chance) => sum + chance, 0);
  }
  return 1 - missed;
}

/** The same for a fixer that does nothing and uses every round, at the true rate where that is likeliest. */
export function worstFalseProof(maxIterations) {
  const rates = Array.from({ length: 49 }, (_, step) => (step + 1) / 50);
  return Math.max(...rates.map((rate) => chanceOfProof({ maxIterations }, maxIterations, rate, rate)));
}

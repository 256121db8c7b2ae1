/**
 * The target check with fixed tallies. It serves optimizations of the first edition of the proof rules, and
 * targets too high for `confirmation.ts`.
 */
import type { Tally } from "./rates";

const LIKELIHOOD_RATIO = 20;
const MAX_FAILURES = 3;
const MAX_RUNS = 200;
/** How many passes in a row show that a target too high to confirm, such as 1, is at least observed. */
const OBSERVATION_RUNS = 20;

export type TargetCheck =
  | { status: "confirmed" | "observed" | "not-confirmed" }
  /** `runsLeft` more passes in a row would settle it. */
  | { status: "undecided"; runsLeft: number };

/**
 * The tallies that confirm a target, by number of failures. They are where a workflow that fails a
 * quarter as often as the target allows is 20 times likelier than one exactly on target.
 * Empty when 200 runs cannot confirm it.
 */
export function confirmingTallies(targetRate: number): Tally[] {
  const gainPerPass = Math.log((1 - (1 - targetRate) / 4) / targetRate);
  const tallies: Tally[] = [];
  for (let failures = 0; failures <= MAX_FAILURES; failures++) {
    const passes = Math.max(1, Math.ceil(Math.log(LIKELIHOOD_RATIO * 4 ** failures) / gainPerPass));
    if (passes + failures <= MAX_RUNS) tallies.push({ passes, runs: passes + failures });
  }
  return tallies;
}

export function mostRunsToCheckTarget(targetRate: number): number {
  return confirmingTallies(targetRate).at(-1)?.runs ?? OBSERVATION_RUNS;
}

/** Judges fresh trials of one version, in the order they were planned. Trials past the decision are ignored. */
export function checkTarget(passed: readonly boolean[], targetRate: number): TargetCheck {
  const confirming = confirmingTallies(targetRate);
  const goals = confirming.length > 0 ? confirming : [{ passes: OBSERVATION_RUNS, runs: OBSERVATION_RUNS }];
  for (let runs = 0, failures = 0; ; runs++) {
    const goal = goals[failures];
    if (!goal) return { status: "not-confirmed" };
    if (runs >= goal.runs) return { status: confirming.length > 0 ? "confirmed" : "observed" };
    if (runs === passed.length) return { status: "undecided", runsLeft: goal.runs - runs };
    if (!passed[runs]) failures++;
  }
}

/** How much evidence the loop asks for. An optimization keeps the edition that it was proposed under. */
import {
  CONFIRMING_STAKE,
  isConfirmed,
  isOutOfReach,
  likelihoodRatio,
  passesToConfirm,
} from "@/server/core/statistics/confirmation";
import { type Tally, tallyOf } from "@/server/core/statistics/rates";
import { checkTarget, mostRunsToCheckTarget } from "@/server/core/statistics/target";
import {
  MAX_RUNS_PER_SIDE,
  ONE_SIDED_LEVEL,
  pairsToNextLook,
  type SequentialOptions,
} from "@/server/core/statistics/verdicts";

export const PROOF_EDITIONS = [1, 2] as const;
export const LATEST_PROOF_EDITION = 2;

export interface ProofOptions {
  edition: (typeof PROOF_EDITIONS)[number];
  runs: number;
  parallel: number;
  targetRate: number;
  maxIterations: number;
  /** How many cases the trials take in turn. A streak on the first few says nothing of the others. */
  caseCount: number;
}

/** Which of one version's trials passed. */
export interface VersionTrials {
  /** From its first trial on, in comparisons too. */
  all: boolean[];
  /** Those outside any comparison. */
  solo: boolean[];
  /** It is a fix, and not the workflow as it was proposed. */
  isFix: boolean;
}

export type Standing =
  | { status: "confirmed" | "observed" | "not-confirmed"; tally: Tally }
  /** A `doubtful` version looks so far under the target that a fix is worth trying first. */
  | { status: "undecided" | "doubtful"; tally: Tally; batch: number };

/** What all the checks of a loop may use together, beyond the short check that each version gets. */
const SHARED_CHECK_TRIALS = 400;
const SHORT_CHECK_FACTOR = 3;
/** The unchanged version must show more, which leaves part of the 5% for a fix that was kept by chance. */
const UNCHANGED_STAKE = 30;
const NO_TRIALS = { passes: 0, runs: 0 };

/** Calibrated together (docs/statistics.md). Most fixes come in the first round, so most of the error is spent there. */
const FIRST_ROUND = { level: 0.01, flawlessLevel: 0.024 };
const LATER_ROUNDS_LEVEL = 0.012;

/** `checkTrials` counts the loop's trials outside comparisons. */
export function judgeTarget(options: ProofOptions, trials: VersionTrials, checkTrials: number): Standing {
  const { runs, parallel, targetRate, caseCount } = options;
  const short = shortCheck(options);
  if (short === null) {
    const [check, tally] = [checkTarget(trials.solo, targetRate), tallyOf(trials.solo)];
    if (check.status !== "undecided") return { status: check.status, tally };
    return { status: "undecided", tally, batch: Math.min(runs, check.runsLeft) };
  }
  const tally = tallyOf(trials.all);
  const goal = trials.isFix ? CONFIRMING_STAKE : UNCHANGED_STAKE;
  // The trials after a comparison start again at the first case.
  const compared = trials.all.length - trials.solo.length;
  const least = compared >= caseCount ? caseCount : compared + caseCount;
  if (isConfirmed(trials.all, targetRate, goal, least)) return { status: "confirmed", tally };
  const allowed = Math.max(short - tally.runs, SHARED_CHECK_TRIALS - checkTrials);
  if (allowed <= 0 || isOutOfReach(tally, targetRate)) return { status: "not-confirmed", tally };
  const toDoubt = failuresToDoubt(tally, targetRate, runs);
  const most = Math.min(runs, allowed);
  const batch = Math.max(passesToConfirm(tally, targetRate, most, goal), Math.min(most, least - tally.runs));
  if (toDoubt === 0) return { status: "doubtful", tally, batch };
  return { status: "undecided", tally, batch: Math.min(batch, Math.max(parallel, toDoubt)) };
}

/** The most trials that one version's check can use, and what the loop's checks share on top of that. */
export function mostCheckTrials(options: ProofOptions): { each: number; shared: number } {
  const short = shortCheck(options);
  if (short === null) return { each: mostRunsToCheckTarget(options.targetRate), shared: 0 };
  return { each: short, shared: SHARED_CHECK_TRIALS };
}

export function comparisonRule({ edition, maxIterations }: ProofOptions, round: number): SequentialOptions {
  const improvementOnly = true;
  if (edition === 1) return { level: ONE_SIDED_LEVEL / maxIterations, improvementOnly };
  if (maxIterations === 1) return { ...FIRST_ROUND, level: ONE_SIDED_LEVEL, improvementOnly };
  if (round === 1) return { ...FIRST_ROUND, improvementOnly };
  // The second and third rounds get a third each, and the rest share the last third.
  const parts = round <= 3 ? Math.min(3, maxIterations - 1) : 3 * (maxIterations - 3);
  return { level: LATER_ROUNDS_LEVEL / parts, improvementOnly };
}

/** The size of a comparison's next batch. It ends where a verdict can fall, unless that would leave slots idle. */
export function nextPairs(
  options: ProofOptions,
  rule: SequentialOptions,
  before: Tally,
  after: Tally,
): number {
  const most = Math.min(options.runs, MAX_RUNS_PER_SIDE - after.runs);
  if (options.edition === 1) return most;
  return Math.min(most, Math.max(Math.ceil(options.parallel / 2), pairsToNextLook(before, after, rule)));
}

/** Null when the fixed tallies of `checkTarget` decide: in the first edition, and for a target too high to confirm. */
function shortCheck({ edition, targetRate }: ProofOptions): number | null {
  if (edition === 1 || targetRate >= 1) return null;
  const flawless = passesToConfirm(NO_TRIALS, targetRate, SHARED_CHECK_TRIALS);
  return flawless < SHARED_CHECK_TRIALS ? SHORT_CHECK_FACTOR * flawless : null;
}

/** Doubt takes three failures, and trials that are 1.8 times as likely 20 points under the target as on it. */
function failuresToDoubt({ passes, runs }: Tally, target: number, most: number): number {
  const low = Math.max(target - 0.2, target / 2);
  const isDoubtful = (total: number): boolean =>
    total - passes >= 3 && likelihoodRatio({ passes, runs: total }, low, target) >= 1.8;
  let more = 0;
  while (more < most && !isDoubtful(runs + more)) more++;
  return more;
}

/**
 * The optimize loop's decisions. A driver calls `nextAction`, carries the action out, records it as a
 * step, and calls again. Nothing is held in between, so a replay after a crash decides the same.
 */
import {
  CATEGORY_GUIDES,
  type Category,
  countCategories,
  rankCategories,
} from "@/server/core/categories/category";
import {
  type LoopHistory,
  type LoopStep,
  type LoopTrial,
  type OpenRound,
  readHistory,
} from "./optimization-history";
import {
  comparisonRule,
  judgeTarget,
  LATEST_PROOF_EDITION,
  mostCheckTrials,
  nextPairs,
  type ProofOptions,
  type Standing,
} from "./proof-rules";
import { fellBy, sequentialGain } from "@/server/core/statistics/gain";
import { meanOf, rateOf, type Tally, tallyOf } from "@/server/core/statistics/rates";
import {
  fixedVerdict,
  MAX_RUNS_PER_SIDE,
  sequentialVerdict,
  type Verdict,
} from "@/server/core/statistics/verdicts";
import { count } from "@/server/core/text/text";

export const LOOP_METRICS = ["success", "cost", "turns", "duration"] as const;

export interface LoopOptions extends ProofOptions {
  stagnationLimit: number;
  metric: (typeof LOOP_METRICS)[number];
  /** The share by which a figure must fall (0.1 when null), or the least rise in the success rate. */
  minGain: number | null;
  quick: boolean;
  baselineOnly: boolean;
  spacingMs: number;
  /** The categories for which the workflow names a recovery command. */
  recoverable: readonly Category[];
  /** With a holdout, the most trials of the shown cases that are run for each fixer. Otherwise 0. */
  studyRuns: number;
}

export const DEFAULT_LOOP_OPTIONS: LoopOptions = {
  edition: LATEST_PROOF_EDITION,
  runs: 5,
  parallel: 1,
  targetRate: 0.8,
  maxIterations: 5,
  stagnationLimit: 3,
  metric: "success",
  minGain: null,
  quick: false,
  baselineOnly: false,
  spacingMs: 0,
  recoverable: [],
  studyRuns: 0,
  caseCount: 0,
};

export type OptimizationOutcome =
  | "target-confirmed"
  | "target-observed"
  | "stagnated"
  | "max-iterations"
  | "needs-human"
  | "budget"
  | "stopped"
  | "baseline-only";

export type LoopAction =
  /** Run `count` trials of each side named. `both` alternates them, each pair on the same fixture. */
  | {
      type: "trials";
      stage: "baseline" | "check" | "compare";
      side: "current" | "candidate" | "both";
      count: number;
    }
  | { type: "recover"; category: Category }
  /** From now on, run trials one at a time and this far apart. */
  | { type: "space"; spacingMs: number }
  /** Start a round. The category is null when the aim is a lower figure. */
  | { type: "fix"; round: number; category: Category | null }
  | { type: "keep"; verdict: Verdict; reason: string }
  | { type: "revert"; verdict: Verdict; reason: string }
  | { type: "finish"; outcome: OptimizationOutcome; reason: string };

export const DEFAULT_MIN_GAIN = 0.1;
const STAGNATION_FLOOR_RUNS = 10;
const LEAST_SPACING_MS = 2000;

/** `halt` says that the cap was reached or a person stopped the loop; an open round is then reverted first. */
export function nextAction(
  options: LoopOptions,
  steps: readonly LoopStep[],
  halt?: "budget" | "stopped",
): LoopAction {
  const history = readHistory(steps);
  if (halt) {
    const reason = halt === "budget" ? "The cap was reached." : "A person stopped it.";
    return history.open ? revert(reason) : finish(halt, reason);
  }
  if (history.trialCount === 0)
    return { type: "trials", stage: "baseline", side: "current", count: options.runs };
  if (options.baselineOnly) return finish("baseline-only", "The baseline was measured.");
  if (history.open) return judgeRound(options, history, history.open);
  return (
    checkCurrent(options, history) ??
    remedyWithoutFixer(options, history) ??
    giveUp(options, history) ??
    startRound(options, history)
  );
}

/** The most trials that a loop can use, for its plan. */
export function mostTrials(options: LoopOptions): number {
  const { runs, maxIterations } = options;
  if (options.baselineOnly) return runs;
  const freshStarts = 2 + options.recoverable.length;
  const studies = maxIterations * options.studyRuns;
  // With a holdout a quick round runs both versions, and a kept one is measured again.
  if (options.quick) return runs * (freshStarts + maxIterations * (studies > 0 ? 3 : 1)) + studies;
  const { each: check, shared } = mostCheckTrials(options);
  const perRound = 2 * MAX_RUNS_PER_SIDE + check;
  return (
    freshStarts * Math.max(runs, check, STAGNATION_FLOOR_RUNS) +
    maxIterations * perRound +
    studies +
    STAGNATION_FLOOR_RUNS +
    shared
  );
}

/** Whether a round runs the old version beside the new. Its earlier trials will not do if they had other cases. */
export function rerunsOldVersion({ quick, studyRuns }: LoopOptions): boolean {
  return !quick || studyRuns > 0;
}

function checkCurrent(options: LoopOptions, history: LoopHistory): LoopAction | null {
  const { seen } = history;
  if (options.quick || options.metric !== "success") {
    if (seen.length === 0) return checkTrials("current", options.runs);
    const done = options.metric === "success" && passRate(seen) >= options.targetRate;
    return done ? finish("target-observed", `${describe(seen)} A quick result is unproven.`) : null;
  }
  const check = standingOf(options, history);
  const result = describeTally(check.tally);
  if (check.status === "undecided") return checkTrials("current", check.batch);
  if (check.status === "confirmed") return finish("target-confirmed", result);
  if (check.status === "observed")
    return finish("target-observed", `${result} So high a target cannot be confirmed.`);
  if (passes(seen).includes(false)) return null;
  // Its failures so far were among the trials that won it its place. The next fix needs a fresh one to go by.
  const left = mostCheckTrials(options).each - seen.length;
  return left > 0
    ? checkTrials("current", Math.min(options.runs, left))
    : finish("target-observed", describe(seen));
}

function standingOf(
  options: LoopOptions,
  { all, solo, checkTrials, keptRounds, open }: LoopHistory,
): Standing {
  return judgeTarget(
    options,
    { all: passes(all), solo: passes(solo), isFix: keptRounds > 0 || open !== null },
    checkTrials,
  );
}

function remedyWithoutFixer(options: LoopOptions, history: LoopHistory): LoopAction | null {
  const { seen } = history;
  if (options.metric !== "success" && passRate(seen) >= options.targetRate) return null;
  const counts = countCategories(seen);
  const ranked = rankCategories(counts);
  const fixable = dominantFixable(ranked);
  const category = [ranked[0], fixable].find(
    (name) => name && options.recoverable.includes(name) && !history.recovered.includes(name),
  );
  if (category) return { type: "recover", category };
  const failures = seen.filter((trial) => trial.outcome === "failed").length;
  if ((counts.AUTH ?? 0) * 2 > failures) {
    return finish("needs-human", `Most failures are AUTH. ${CATEGORY_GUIDES.AUTH.strategy}`);
  }
  if (failures === 0) {
    return finish("needs-human", "No trial failed, but some could not be verified. Repair the verifier.");
  }
  if (fixable !== "RATE_LIMIT" || history.spaced) return null;
  return { type: "space", spacingMs: Math.max(LEAST_SPACING_MS, 2 * options.spacingMs) };
}

function giveUp(options: LoopOptions, history: LoopHistory): LoopAction | null {
  const runsLeft = STAGNATION_FLOOR_RUNS - history.staleTrials;
  const stale = history.staleRounds >= options.stagnationLimit;
  if (stale && runsLeft > 0 && !options.quick)
    return checkTrials("current", Math.min(options.runs, runsLeft));
  const stagnated = stale && runsLeft <= 0;
  if (!stagnated && history.rounds < options.maxIterations) return null;
  const check = options.metric === "success" && !options.quick ? standingOf(options, history) : null;
  // No fix is left to try, so a version that only looks unlikely gets the rest of its check.
  if (check?.status === "doubtful") return checkTrials("current", check.batch);
  const why = stagnated
    ? `${count(history.staleRounds, "round")} in a row brought no improvement.`
    : `It used its ${count(options.maxIterations, "round")}.`;
  const outcome = reachedOutcome(options, history) ?? (stagnated ? "stagnated" : "max-iterations");
  return finish(outcome, `${why} ${describe(history.seen)}`);
}

/** What a loop that can go no further has reached nonetheless. */
function reachedOutcome(options: LoopOptions, history: LoopHistory): OptimizationOutcome | null {
  const observed = passRate(history.seen) >= options.targetRate ? "target-observed" : null;
  if (options.metric === "success") return observed;
  if (history.keptRounds === 0) return null;
  const confirmed = !options.quick && standingOf(options, history).status === "confirmed";
  return confirmed ? "target-confirmed" : observed;
}

function startRound({ metric }: LoopOptions, { rounds, seen }: LoopHistory): LoopAction {
  if (metric === "success") {
    const category = dominantFixable(rankCategories(countCategories(seen))) ?? "UNKNOWN";
    return { type: "fix", round: rounds + 1, category };
  }
  if (meanOf(figures(seen)) !== null) return { type: "fix", round: rounds + 1, category: null };
  return finish("needs-human", `No passing trial reported its ${metric}, so there is nothing to lower.`);
}

function judgeRound(options: LoopOptions, history: LoopHistory, round: OpenRound): LoopAction {
  if (!round.changed) return revert("There was no change to test.");
  if (options.quick && rerunsOldVersion(options)) {
    const { current, candidate } = round;
    return candidate.length === 0 ? compareTrials(options.runs) : judgeQuickly(options, current, candidate);
  }
  if (options.quick) return judgeQuickly(options, history.seen, round.solo);
  return options.metric === "success"
    ? judgeRate(options, history, round)
    : judgeFigure(options, history, round);
}

function judgeRate(
  options: LoopOptions,
  { rounds }: LoopHistory,
  { current, candidate }: OpenRound,
): LoopAction {
  const rule = comparisonRule(options, rounds);
  const [before, after] = [passes(current), passes(candidate)];
  const verdict = sequentialVerdict(before, after, rule)?.verdict;
  if (!verdict) return compareTrials(nextPairs(options, rule, tallyOf(before), tallyOf(after)));
  const reason = `Before: ${describe(current)} After: ${describe(candidate)}`;
  if (verdict !== "improved") return revert(reason, verdict);
  if (roseEnough(options, current, candidate)) return { type: "keep", verdict, reason };
  return revert(`${reason} That is less than the minimum gain.`, verdict);
}

function judgeFigure(
  options: LoopOptions,
  history: LoopHistory,
  { current, candidate, solo }: OpenRound,
): LoopAction {
  const rule = { minGain: options.minGain ?? DEFAULT_MIN_GAIN, rounds: options.maxIterations };
  const verdict = sequentialGain(figures(current), figures(candidate), rule);
  if (!verdict) return compareTrials(Math.min(options.runs, MAX_RUNS_PER_SIDE - candidate.length));
  if (verdict !== "improved")
    return revert(`The ${options.metric} was not shown to fall by the minimum gain.`);
  const check = standingOf(options, { ...history, all: [...candidate, ...solo], solo });
  if ("batch" in check) return checkTrials("candidate", check.batch);
  const reason = `The ${options.metric} fell. ${describeTally(check.tally)}`;
  if (check.status === "not-confirmed") return revert(`${reason} That does not confirm the target rate.`);
  return { type: "keep", verdict, reason };
}

function judgeQuickly(options: LoopOptions, before: LoopTrial[], after: LoopTrial[]): LoopAction {
  if (after.length === 0) return { type: "trials", stage: "compare", side: "candidate", count: options.runs };
  const reason = `Before: ${describe(before)} After: ${describe(after)} A quick result is unproven.`;
  if (options.metric === "success") {
    const { verdict } = fixedVerdict(tallyOf(passes(before)), tallyOf(passes(after)));
    return { type: roseEnough(options, before, after) ? "keep" : "revert", verdict, reason };
  }
  const [from, to] = [meanOf(figures(before)), meanOf(figures(after))];
  const fell = from !== null && to !== null && fellBy(from, to, options.minGain ?? DEFAULT_MIN_GAIN);
  return {
    type: fell && passRate(after) >= options.targetRate ? "keep" : "revert",
    verdict: "inconclusive",
    reason,
  };
}

function roseEnough({ minGain }: LoopOptions, before: LoopTrial[], after: LoopTrial[]): boolean {
  const rise = passRate(after) - passRate(before);
  return rise > 0 && rise >= (minGain ?? 0) - 1e-9;
}

function dominantFixable(ranked: Category[]): Category | undefined {
  return ranked.find((category) => CATEGORY_GUIDES[category].fixable);
}

/** An unverified trial counts as not passed. */
function passes(trials: LoopTrial[]): boolean[] {
  return trials.map((trial) => trial.outcome === "passed");
}

/** Only passing trials have a figure that counts: failing early is cheap. */
function figures(trials: LoopTrial[]): (number | null)[] {
  return trials.map((trial) => (trial.outcome === "passed" ? (trial.figure ?? null) : null));
}

function passRate(trials: LoopTrial[]): number {
  return rateOf(tallyOf(passes(trials))) ?? 0;
}

function describe(trials: LoopTrial[]): string {
  return describeTally(tallyOf(passes(trials)));
}

function describeTally(tally: Tally): string {
  return `${tally.passes} of ${tally.runs} passed.`;
}

function checkTrials(side: "current" | "candidate", trialCount: number): LoopAction {
  return { type: "trials", stage: "check", side, count: trialCount };
}

function compareTrials(pairs: number): LoopAction {
  return { type: "trials", stage: "compare", side: "both", count: pairs };
}

function revert(reason: string, verdict: Verdict = "inconclusive"): LoopAction {
  return { type: "revert", verdict, reason };
}

function finish(outcome: OptimizationOutcome, reason: string): LoopAction {
  return { type: "finish", outcome, reason };
}

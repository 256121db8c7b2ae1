/**
 * The model search's decisions. As in the optimize loop, a driver calls `nextSearchAction`, carries the action out,
 * records it as a step, and calls again. Screening chooses what to prove, and only fresh trials prove it.
 */
import type { OptimizationOutcome } from "@/server/core/optimizations/optimization-rules";
import { CONFIRMING_STAKE, stakeAbove } from "@/server/core/statistics/confirmation";
import { count } from "@/server/core/text/text";
import { estimateCosts } from "./cost-estimates";
import { estimateProspects, evidenceOf, firstProspect } from "./prospects";
import {
  type Combination,
  digitsOf,
  foldCombinations,
  readSearchHistory,
  type SearchBatch,
  type SearchHistory,
  type SearchSpace,
  type SearchStep,
  type Tried,
} from "./search-history";

export interface SearchOptions {
  search: SearchSpace;
  targetRate: number;
  maxTrials: number;
  runs: number;
  parallel: number;
}

export type SearchAction =
  | { type: "search"; stage: SearchBatch["stage"]; combination: Combination | null; count: number }
  | { type: "finish"; outcome: OptimizationOutcome; reason: string };

/** `screening` may get more trials. `unproven` passed screening, and then failed its proof. */
export type CombinationStatus = "screening" | "ruled-out" | "proving" | "unproven" | "proven";

export const DEFAULT_MAX_TRIALS = 3000;
/** A higher one would take more trials than a proof may use. */
export const HIGHEST_TARGET = 0.98;
/** Enough to show each phase's token use, or that a combination does not work at all. */
const FIRST_TRIALS = 3;
const MOST_SCREENING_TRIALS = 120;
const MOST_PROOF_TRIALS = 600;
/** The cheapest combination that works is seldom far above the target, so these bets are more modest than a fix's. */
const BETS = [
  { way: 0.22, share: 0.6 },
  { way: 0.5, share: 0.25 },
  { way: 0.95, share: 0.15 },
];
const PROMISING_STAKE = 3;
/** The evidence that rules a combination out. Less is needed when no trial passed, on every fixture. */
const RULING_OUT = { evidence: 1 / 100, withoutPass: 1 / 20 };
/** When the best prospect is this dim, or this share of the trials is used, finding any that works comes first. */
const PRESSED = { prospect: 0.2, usedShare: 0.6, weight: 3 };
/** What earns a swap more trials: its prospect once it has failed, or a cost that could be lower than its estimate. */
const SWAP = { prospect: 0.35, untriedCost: 0.6 };
/** After this many combinations, a search whose best prospect has fallen to this share of the first gives up. */
const GIVE_UP = { tried: 30, share: 0.02 };

/** `halt` says that the cap was reached or a person stopped the search. */
export function nextSearchAction(
  options: SearchOptions,
  steps: readonly SearchStep[],
  halt?: "budget" | "stopped",
): SearchAction {
  const { search, targetRate, maxTrials, runs, parallel } = options;
  const first = Math.min(runs, FIRST_TRIALS);
  const history = readSearchHistory(search, steps);
  const proven = findProven(options, history);
  if (proven) return finish("target-confirmed", describeProof(proven[1]));
  if (halt) return finish(halt, nothingConfirmed(history, "It ended early."));
  if (steps.length === 0) return trials("baseline", null, Math.min(first, maxTrials));
  if (search.models.every(({ name }) => history.unreachable.has(name)))
    return finish("needs-human", "None of the models could be reached.");
  if (history.batches.length > 1 && history.batches.every((batch) => batch.unverified === batch.runs))
    return finish("needs-human", "No trial could be verified. Repair the verifier.");

  const left = maxTrials - history.trialCount;
  if (left <= 0)
    return finish("max-iterations", nothingConfirmed(history, `It used its ${count(maxTrials, "trial")}.`));
  const next = choose(options, history);
  if (next === null)
    return finish("stagnated", nothingConfirmed(history, "No other is likely to reach the target."));
  const tried = history.tried.get(next);
  const batch = Math.min(left, Math.max(tried ? runs : first, parallel));
  return trials(isPromising(tried, targetRate) ? "proof" : "screen", next, batch);
}

export function findProven(options: SearchOptions, history: SearchHistory): [Combination, Tried] | undefined {
  return [...history.tried].find(([, tried]) => isProven(options, tried));
}

export function statusOf(
  options: SearchOptions,
  history: SearchHistory,
  combination: Combination,
  tried: Tried,
): CombinationStatus {
  const { targetRate } = options;
  if (isProven(options, tried)) return "proven";
  if (
    history.unreachable.size > 0 &&
    digitsOf(history, combination).some((digit) => isLeftOut(history, digit))
  )
    return "ruled-out";
  const neverPassed = tried.passes === 0 && tried.runs >= options.search.fixtures;
  const isRuledOut =
    evidenceOf(tried.proof ?? tried, targetRate) <= RULING_OUT[neverPassed ? "withoutPass" : "evidence"];
  if (tried.proof) return isRuledOut || tried.proof.runs >= MOST_PROOF_TRIALS ? "unproven" : "proving";
  if (isPromising(tried, targetRate)) return "screening";
  return isRuledOut || tried.runs >= MOST_SCREENING_TRIALS ? "ruled-out" : "screening";
}

/** Only fresh trials count, and they cover every fixture. */
function isProven({ targetRate, search }: SearchOptions, { proof }: Tried): boolean {
  if (!proof || proof.runs < Math.min(search.fixtures, MOST_PROOF_TRIALS)) return false;
  return stakeAbove(proof, targetRate, BETS) >= stakeFor(proof.number);
}

/** The k-th proof may err 5% / (k (k + 1)) of the time, and those shares sum to under 5% for the whole search. */
function stakeFor(proofNumber: number): number {
  return CONFIRMING_STAKE * proofNumber * (proofNumber + 1);
}

function isPromising(tried: Tried | undefined, target: number): boolean {
  return tried !== undefined && (tried.proof !== null || stakeAbove(tried, target, BETS) >= PROMISING_STAKE);
}

function isLeftOut({ models, unreachable }: SearchHistory, digit: number): boolean {
  return unreachable.has(models[digit]?.name ?? "");
}

/** The combination with the lowest cost for its prospect. */
function choose(options: SearchOptions, history: SearchHistory): Combination | null {
  const { phases, tried, trialCount } = history;
  const { targetRate } = options;
  const prospects = estimateProspects(history, targetRate);
  const prospectOf = (one: Combination): number => prospects[one] ?? 0;
  const open = openCombinations(options, history);
  const best = open.reduce((most, one) => Math.max(most, prospectOf(one)), 0);
  if (best === 0 || (tried.size >= GIVE_UP.tried && best < GIVE_UP.share * firstProspect(phases.length)))
    return null;

  const costs = estimateCosts(history);
  const isLate = trialCount >= PRESSED.usedShare * options.maxTrials;
  const weight = isLate || best < PRESSED.prospect ? PRESSED.weight : 1;
  // Free models must still be told apart by their prospects.
  const chosen = lowest(open, (one) => ((costs[one] ?? 0) + Number.EPSILON) / prospectOf(one) ** weight);
  // A model can have been blamed for another phase's failures. Beside models that work, a batch or two settles that.
  const beforeProving = (one: Combination): Combination => {
    if (tried.get(one)?.proof || !isPromising(tried.get(one), targetRate)) return one;
    const swaps = swapsOf(history, one).filter((swap) => {
      const other = tried.get(swap);
      return (
        open.includes(swap) && (!other || other.passes === other.runs || prospectOf(swap) >= SWAP.prospect)
      );
    });
    const cheapest = lowest(
      [one, ...swaps],
      (swap) => (costs[swap] ?? 0) * (tried.has(swap) ? 1 : SWAP.untriedCost),
    );
    return cheapest === one ? one : beforeProving(cheapest);
  };
  return isLate ? chosen : beforeProving(chosen);
}

function lowest(combinations: Combination[], figureOf: (one: Combination) => number): Combination {
  const figures = combinations.map(figureOf);
  return combinations[figures.indexOf(figures.reduce((least, figure) => Math.min(least, figure)))] ?? 0;
}

function openCombinations(options: SearchOptions, history: SearchHistory): Combination[] {
  const reachable = history.models.map((_, digit) => Number(!isLeftOut(history, digit)));
  const isOpen = foldCombinations(
    history.phases.map(() => reachable),
    1,
    (all, one) => all * one,
  );
  for (const [combination, tried] of history.tried)
    if (["ruled-out", "unproven"].includes(statusOf(options, history, combination, tried)))
      isOpen[combination] = 0;
  return [...isOpen.keys()].filter((combination) => isOpen[combination] === 1);
}

/** The combinations that differ from this one in one phase at most. */
function swapsOf(history: SearchHistory, combination: Combination): Combination[] {
  const { models } = history;
  return digitsOf(history, combination).flatMap((own, phase) =>
    models.map((_, other) => combination + (other - own) * models.length ** phase),
  );
}

function describeProof({ proof }: Tried): string {
  return `This is the cheapest combination that we could confirm: ${proof?.passes ?? 0} of ${count(proof?.runs ?? 0, "fresh trial")} passed.`;
}

function nothingConfirmed({ tried }: SearchHistory, why: string): string {
  return `Nothing was confirmed, of ${count(tried.size, "combination")} tried. ${why}`;
}

function trials(stage: SearchBatch["stage"], combination: Combination | null, size: number): SearchAction {
  return { type: "search", stage, combination, count: size };
}

function finish(outcome: OptimizationOutcome, reason: string): SearchAction {
  return { type: "finish", outcome, reason };
}

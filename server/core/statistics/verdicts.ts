import { fisherExact } from "./fisher";
import type { Tally } from "./rates";

export type Verdict = "improved" | "regressed" | "inconclusive";

export interface Judgment {
  verdict: Verdict;
  /** One-sided, in the direction observed. */
  pValue: number;
}

/** These four constants are calibrated together (docs/statistics.md): recompute the errors if one changes. */
export const ONE_SIDED_LEVEL = 0.025;
export const LOOK_EVERY = 5;
export const MAX_RUNS_PER_SIDE = 40;
export const GIVE_UP_FROM = 10;

/** Judges two measurements whose sizes were fixed beforehand. */
export function fixedVerdict(before: Tally, after: Tally, level = ONE_SIDED_LEVEL): Judgment {
  const { improved, regressed } = fisherExact(before, after);
  if (improved <= level) return { verdict: "improved", pValue: improved };
  if (regressed <= level) return { verdict: "regressed", pValue: regressed };
  const fell = after.passes * before.runs < before.passes * after.runs;
  return { verdict: "inconclusive", pValue: fell ? regressed : improved };
}

export interface SequentialOptions {
  /** The one-sided p that gives a verdict. The rounds of a loop share their errors, so theirs are lower. */
  level?: number;
  /** The p that proves an improvement after any pair, as long as the new version has never failed. */
  flawlessLevel?: number;
  /** Stop once an improvement is out of reach, rather than go on to prove a regression. */
  improvementOnly?: boolean;
}

/**
 * Judges alternating fresh trials, given in the order they were planned. Null means "run more".
 * Its looks are fixed, at multiples of five per side, so the batch size cannot change the errors.
 */
export function sequentialVerdict(
  before: readonly boolean[],
  after: readonly boolean[],
  { level = ONE_SIDED_LEVEL, flawlessLevel, improvementOnly = false }: SequentialOptions = {},
): Judgment | null {
  let mayImprove = true;
  let mayRegress = !improvementOnly;
  const old = { passes: 0, runs: 0 };
  const fresh = { passes: 0, runs: 0 };
  for (let runs = 1; runs <= Math.min(before.length, after.length); runs++) {
    old.runs = fresh.runs = runs;
    old.passes += Number(before[runs - 1]);
    fresh.passes += Number(after[runs - 1]);
    if (flawlessLevel !== undefined && fresh.passes === runs) {
      const early = fixedVerdict(old, fresh, flawlessLevel);
      if (early.verdict === "improved") return early;
    }
    if (runs % LOOK_EVERY !== 0) continue;
    const judgment = fixedVerdict(old, fresh, level);
    if (judgment.verdict !== "inconclusive") return judgment;
    mayImprove &&= !isHopeless(fresh, old, judgment.pValue);
    mayRegress &&= !isHopeless(old, fresh, judgment.pValue);
    if (runs >= MAX_RUNS_PER_SIDE || (!mayImprove && !mayRegress)) return judgment;
  }
  return null;
}

/** The fewest pairs after which `sequentialVerdict` could have a verdict. */
export function pairsToNextLook(before: Tally, after: Tally, { flawlessLevel }: SequentialOptions): number {
  const toLook = LOOK_EVERY - (after.runs % LOOK_EVERY);
  if (flawlessLevel === undefined || after.passes < after.runs) return toLook;
  for (let more = 1; more < toLook; more++) {
    const runs = after.runs + more;
    if (fisherExact({ passes: before.passes, runs }, { passes: runs, runs }).improved <= flawlessLevel)
      return more;
  }
  return toLook;
}

function isHopeless(challenger: Tally, holder: Tally, pValue: number): boolean {
  if (challenger.runs < GIVE_UP_FROM || challenger.runs - challenger.passes < 2) return false;
  return challenger.passes <= holder.passes || (challenger.runs >= 20 && pValue > 0.3);
}

import { fisherExact } from "./fisher";
import { type Tally, tallyOf } from "./rates";

export type Verdict = "improved" | "regressed" | "inconclusive";

export interface Judgment {
  verdict: Verdict;
  /** One-sided, in the direction observed. */
  pValue: number;
}

/** These four constants are calibrated together (docs/statistics.md): recompute the errors if one changes. */
const ONE_SIDED_LEVEL = 0.025;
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
  /** The most comparisons that share the error budget: a loop's maximum rounds. */
  rounds?: number;
  /** Stop once an improvement is out of reach, rather than go on to prove a regression. */
  improvementOnly?: boolean;
}

/**
 * Judges alternating fresh trials, given in the order they were planned. Null means "run more".
 * It looks only at multiples of five per side, so the batch size cannot change the errors.
 */
export function sequentialVerdict(
  before: readonly boolean[],
  after: readonly boolean[],
  { rounds = 1, improvementOnly = false }: SequentialOptions = {},
): Judgment | null {
  let mayImprove = true;
  let mayRegress = !improvementOnly;
  for (let runs = LOOK_EVERY; runs <= Math.min(before.length, after.length); runs += LOOK_EVERY) {
    const old = tallyOf(before, runs);
    const fresh = tallyOf(after, runs);
    const judgment = fixedVerdict(old, fresh, ONE_SIDED_LEVEL / rounds);
    if (judgment.verdict !== "inconclusive") return judgment;
    mayImprove &&= !isHopeless(fresh, old, judgment.pValue);
    mayRegress &&= !isHopeless(old, fresh, judgment.pValue);
    if (runs >= MAX_RUNS_PER_SIDE || (!mayImprove && !mayRegress)) return judgment;
  }
  return null;
}

function isHopeless(challenger: Tally, holder: Tally, pValue: number): boolean {
  if (challenger.runs < GIVE_UP_FROM || challenger.runs - challenger.passes < 2) return false;
  return challenger.passes <= holder.passes || (challenger.runs >= 20 && pValue > 0.3);
}

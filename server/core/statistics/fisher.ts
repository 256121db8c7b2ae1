import type { Tally } from "./rates";

export interface FisherResult {
  /** One-sided p for "after passes more often". */
  improved: number;
  regressed: number;
  twoSided: number;
}

/** Tables as likely as the observed one must count as such despite rounding. */
const TIE_TOLERANCE = 1 + 1e-7;

/**
 * Fisher's exact test. Each table is weighed relative to the likeliest one, through the ratio of
 * neighboring terms, so no factorial is formed and nothing overflows.
 */
export function fisherExact(before: Tally, after: Tally): FisherResult {
  const passes = before.passes + after.passes;
  const least = Math.max(0, passes - before.runs);
  const most = Math.min(passes, after.runs);
  const mode = Math.floor(((after.runs + 1) * (passes + 1)) / (before.runs + after.runs + 2));
  const stepUp = (x: number): number =>
    ((passes - x) * (after.runs - x)) / ((x + 1) * (before.runs - passes + x + 1));

  const weights = new Array<number>(most - least + 1).fill(1);
  for (let x = mode, weight = 1; x < most; x++) weights[x + 1 - least] = weight *= stepUp(x);
  for (let x = mode, weight = 1; x > least; x--) weights[x - 1 - least] = weight /= stepUp(x - 1);

  const observed = after.passes - least;
  const tie = (weights[observed] ?? 0) * TIE_TOLERANCE;
  let total = 0;
  let improved = 0;
  let regressed = 0;
  let twoSided = 0;
  weights.forEach((weight, index) => {
    total += weight;
    if (index >= observed) improved += weight;
    if (index <= observed) regressed += weight;
    if (weight <= tie) twoSided += weight;
  });
  return { improved: improved / total, regressed: regressed / total, twoSided: twoSided / total };
}

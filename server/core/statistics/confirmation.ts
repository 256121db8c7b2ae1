/**
 * Confirms that a rate is above a target with a bet on passes. At or under the target the stake is a supermartingale,
 * so by Ville's inequality it ever grows k times with a chance of at most 1/k, whenever and however often one looks.
 */
import type { Tally } from "./rates";

/** The growth that leaves a 5% chance of a false confirmation. */
export const CONFIRMING_STAKE = 20;

/** Each bet is on a rate that lies `way` from the target to 1. The boldest confirms a flawless workflow soon. */
const BETS = [
  { way: 0.25, share: 0.2 },
  { way: 0.5, share: 0.15 },
  { way: 0.75, share: 0.2 },
  { way: 0.99, share: 0.45 },
];

/** How many times likelier the trials are at `rate` than at `other`. */
export function likelihoodRatio({ passes, runs }: Tally, rate: number, other: number): number {
  return Math.exp(passes * Math.log(rate / other) + (runs - passes) * Math.log((1 - rate) / (1 - other)));
}

/** What a stake of 1 has grown to. The target is under 1. */
export function stakeAbove(tally: Tally, target: number, bets = BETS): number {
  let stake = 0;
  for (const { way, share } of bets)
    stake += share * likelihoodRatio(tally, target + way * (1 - target), target);
  return stake;
}

/** The passes in a row that would grow the stake to `goal`, or `most` if it takes that many or more. */
export function passesToConfirm(tally: Tally, target: number, most: number, goal = CONFIRMING_STAKE): number {
  let more = 0;
  while (more < most && stakeAbove({ passes: tally.passes + more, runs: tally.runs + more }, target) < goal)
    more++;
  return more;
}

/** Whether the stake reached `goal` at any point from trial `least` on. They are in the order they were planned. */
export function isConfirmed(
  passed: readonly boolean[],
  target: number,
  goal = CONFIRMING_STAKE,
  least = 0,
): boolean {
  let passes = 0;
  return passed.some((pass, index) => {
    passes += Number(pass);
    // The stake peaks at the end of a streak of passes.
    const runs = index + 1;
    const isPeak = runs === least || (runs > least && pass && passed[runs] !== true);
    return isPeak && stakeAbove({ passes, runs }, target) >= goal;
  });
}

/** Whether the rate is unlikely to be far enough above the target to be confirmed: ten points, or halfway to 1. */
export function isOutOfReach(tally: Tally, target: number): boolean {
  return likelihoodRatio(tally, target + Math.min(0.1, (1 - target) / 2), target) <= 1 / 20;
}

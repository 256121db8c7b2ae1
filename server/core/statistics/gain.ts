import { GIVE_UP_FROM, LOOK_EVERY, MAX_RUNS_PER_SIDE } from "./verdicts";

/** A trial's cost, turns or duration; null when it is unknown. */
type Figure = number | null;

const ERROR_BUDGET = 0.05;
/** The shares of winning pairs that the test bets on, a quarter of its stake each. */
const BETS = [0.7, 0.8, 0.9, 0.99];

/** Whether `after` is lower than `before` by the share `minGain` or more. */
export function fellBy(before: number, after: number, minGain: number): boolean {
  return after < before && after <= before * (1 - minGain) * (1 + 1e-9);
}

/**
 * Tests that a figure fell by the share `minGain`, on pairs of alternating trials. Null means "run more".
 * It is a sign test, since costs and durations have heavy tails, run as a bet: while at most half of all
 * pairs gain that much, Ville's inequality bounds the chance of the stake ever growing 20 × rounds times.
 * The total must have fallen too, so that rare, very costly trials cannot hide behind the typical one.
 */
export function sequentialGain(
  before: readonly Figure[],
  after: readonly Figure[],
  { minGain, rounds = 1 }: { minGain: number; rounds?: number },
): "improved" | "inconclusive" | null {
  const sum = { wins: 0, losses: 0, before: 0, after: 0 };
  for (let runs = 1; runs <= Math.min(before.length, after.length); runs++) {
    const old = before[runs - 1] ?? null;
    const fresh = after[runs - 1] ?? null;
    if (old !== null && fresh !== null) {
      sum[fellBy(old, fresh, minGain) ? "wins" : "losses"]++;
      sum.before += old;
      sum.after += fresh;
    }
    if (runs % LOOK_EVERY !== 0) continue;
    const shown = stakeAfter(sum.wins, sum.losses) >= rounds / ERROR_BUDGET;
    if (shown && fellBy(sum.before, sum.after, minGain)) return "improved";
    if (runs >= MAX_RUNS_PER_SIDE || (runs >= GIVE_UP_FROM && sum.wins <= sum.losses)) return "inconclusive";
  }
  return null;
}

function stakeAfter(wins: number, losses: number): number {
  const total = BETS.reduce((sum, share) => sum + (2 * share) ** wins * (2 - 2 * share) ** losses, 0);
  return total / BETS.length;
}

import { z } from "zod";
import { storedObject } from "@/server/core/stored";

export const tallySchema = storedObject({ passes: z.number(), runs: z.number() });
export type Tally = z.infer<typeof tallySchema>;

export type Interval = [low: number, high: number];

export const Z_95 = 1.959963984540054;

export function tallyOf(passed: readonly boolean[], runs = passed.length): Tally {
  let passes = 0;
  for (let index = 0; index < runs; index++) if (passed[index]) passes++;
  return { passes, runs };
}

export function rateOf({ passes, runs }: Tally): number | null {
  return runs === 0 ? null : passes / runs;
}

/** The 95% Wilson interval. Without runs, any rate is possible. */
export function wilsonInterval({ passes, runs }: Tally): Interval {
  if (runs === 0) return [0, 1];
  const zSquared = Z_95 ** 2;
  const center = (passes + zSquared / 2) / (runs + zSquared);
  const margin = (Z_95 * Math.sqrt((passes * (runs - passes)) / runs + zSquared / 4)) / (runs + zSquared);
  return [passes === 0 ? 0 : center - margin, passes === runs ? 1 : center + margin];
}

/** The 95% interval of after − before. For display only: it can exclude zero while the test is undecided. */
export function newcombeInterval(before: Tally, after: Tally): Interval | null {
  const [from, to] = [rateOf(before), rateOf(after)];
  if (from === null || to === null) return null;
  const [fromLow, fromHigh] = wilsonInterval(before);
  const [toLow, toHigh] = wilsonInterval(after);
  return [
    to - from - Math.hypot(to - toLow, fromHigh - from),
    to - from + Math.hypot(toHigh - to, from - fromLow),
  ];
}

/** pass^k: the chance that k runs in a row all pass. Unknown with fewer than k runs. */
export function passK({ passes, runs }: Tally, k: number): number | null {
  if (k > runs) return null;
  if (k > passes) return 0;
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= (passes - drawn) / (runs - drawn);
  return chance;
}

/** pass^k per fixture, averaged. Unknown until each has k runs: leaving one out could hide the weakest. */
export function passKByFixture(fixtures: readonly Tally[], k: number): number | null {
  const chances = fixtures.map((tally) => passK(tally, k));
  return chances.includes(null) ? null : meanOf(chances);
}

/** The mean of the figures that are known. */
export function meanOf(figures: readonly (number | null)[]): number | null {
  const known = figures.filter((figure) => figure !== null);
  return known.length === 0 ? null : known.reduce((sum, figure) => sum + figure, 0) / known.length;
}

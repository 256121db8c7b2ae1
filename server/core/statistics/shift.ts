import { Z_95 } from "./rates";

/**
 * Which way a figure such as duration moved, or 0 within noise. It is the Mann-Whitney test at 5%, two-sided, since
 * ranks are not swayed by heavy tails. Unknown figures are left out.
 */
export function shiftOf(before: readonly (number | null)[], after: readonly (number | null)[]): -1 | 0 | 1 {
  const groups = new Map<number, { old: number; fresh: number }>();
  for (const [side, figures] of [["old", before] as const, ["fresh", after] as const]) {
    for (const figure of figures.filter((known) => known !== null)) {
      const group = groups.get(figure) ?? { old: 0, fresh: 0 };
      group[side]++;
      groups.set(figure, group);
    }
  }
  const sum = { old: 0, fresh: 0, rises: 0, ties: 0 };
  for (const [, { old, fresh }] of [...groups].sort(([a], [b]) => a - b)) {
    sum.rises += fresh * (sum.old + old / 2);
    sum.ties += (old + fresh) ** 3 - (old + fresh);
    sum.old += old;
    sum.fresh += fresh;
  }
  const [pairs, total] = [sum.old * sum.fresh, sum.old + sum.fresh];
  if (pairs === 0) return 0;
  const variance = (pairs / 12) * (total + 1 - sum.ties / (total * (total - 1)));
  const excess = sum.rises - pairs / 2;
  if (Math.abs(excess) - 0.5 <= Z_95 * Math.sqrt(Math.max(0, variance))) return 0;
  return excess > 0 ? 1 : -1;
}

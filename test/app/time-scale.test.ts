import fc from "fast-check";
import { expect, it } from "vitest";
import { timeScale } from "@/app/_runs/time-scale";

const at = (seconds: number) => new Date(seconds * 1000).toISOString();
const call = (from: number, to: number) => ({
  status: "answered",
  queuedAt: at(from),
  startedAt: at(from),
  endedAt: at(to),
});

it("spreads work evenly when there is no long gap", () => {
  const scale = timeScale([call(0, 10), call(12, 20)], [], 20_000);
  expect(scale.folds).toEqual([]);
  expect([0, 5000, 20_000].map(scale.percentAt)).toEqual([0, 25, 100]);
  expect(scale.ticks.map(({ offsetMs }) => offsetMs)).toEqual([0, 5000, 10_000, 15_000]);
});

it("folds an idle hour, also when one agent spans it across a pause", () => {
  const hour = { fromMs: 10_000, toMs: 3_610_000 };
  const between = timeScale([call(0, 10), call(3610, 3620)], [], 3_620_000);
  const across = timeScale([call(0, 3620)], [hour], 3_620_000);
  for (const scale of [between, across]) {
    expect(scale.folds).toEqual([hour]);
    expect(scale.percentAt(hour.toMs) - scale.percentAt(hour.fromMs)).toBeLessThan(5);
  }
});

it("keeps any calls in order, with a handful of ticks", () => {
  const spans = fc.array(fc.tuple(fc.nat(1_000_000), fc.nat(300)), { maxLength: 20 });
  const property = fc.property(spans, (pairs) => {
    const scale = timeScale(
      pairs.map(([from, length]) => call(from, from + length)),
      [],
      2e9,
    );
    const times = pairs.flatMap(([from, length]) => [from, from + length]).sort((a, b) => a - b);
    const percents = times.map((seconds) => Number(scale.percentAt(seconds * 1000).toFixed(4)));
    expect(percents).toEqual(percents.toSorted((a, b) => a - b));
    expect(scale.ticks.length).toBeLessThanOrEqual(6);
  });
  fc.assert(property, { seed: 1 });
});

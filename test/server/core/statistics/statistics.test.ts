import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { CONFIRMING_STAKE, isConfirmed, stakeAbove } from "@/server/core/statistics/confirmation";
import { assessDrift } from "@/server/core/statistics/drift";
import { fisherExact } from "@/server/core/statistics/fisher";
import { sequentialGain } from "@/server/core/statistics/gain";
import {
  newcombeInterval,
  passK,
  passKByFixture,
  rateOf,
  tallyOf,
  wilsonInterval,
} from "@/server/core/statistics/rates";
import { checkTarget, confirmingTallies } from "@/server/core/statistics/target";
import { fixedVerdict, sequentialVerdict } from "@/server/core/statistics/verdicts";
import reference from "./fixtures/reference.json";
import { seededRandom } from "./seeded-random";

const near = (value) => (value === null ? null : expect.closeTo(value, 8));
const of = (passes, runs) => ({ passes, runs });
const repeat = (value, times) => Array(times).fill(value);
const draw = (random, rate, runs) => repeat(0, runs).map(() => random() < rate);
const share = (times, happens) => repeat(0, times).filter(happens).length / times;
const tallies = fc.tuple(fc.nat(300), fc.nat(300)).map(([passes, failures]) => of(passes, passes + failures));

describe("the figures of SciPy and statsmodels", () => {
  it.each(reference.wilson)("match for the interval of $passes/$runs", (row) => {
    expect([rateOf(row), ...wilsonInterval(row)]).toEqual([row.rate, row.low, row.high].map(near));
  });

  it.each(reference.comparisons)("match for $before against $after", (row) => {
    const { improved, regressed, twoSided } = fisherExact(row.before, row.after);
    const interval = newcombeInterval(row.before, row.after) ?? [null, null];
    expect([improved, regressed, twoSided, ...interval]).toEqual(
      [row.fisherImproved, row.fisherRegressed, row.fisherTwoSided, row.low, row.high].map(near),
    );
  });

  it.each(reference.passK)("match for pass^$k of $passes/$runs", (row) => {
    expect(passK(row, row.k)).toEqual(near(row.value));
  });
});

describe("rates and fixed-size verdicts", () => {
  it("keeps the rate inside its interval, and Fisher's test symmetric", () => {
    const property = fc.property(tallies, tallies, (a, b) => {
      const [low, high] = wilsonInterval(a);
      expect([0, low, rateOf(a) ?? low, high, 1].toSorted((x, y) => x - y)).toEqual([
        0,
        low,
        rateOf(a) ?? low,
        high,
        1,
      ]);
      const { improved, regressed } = fisherExact(a, b);
      expect(fisherExact(b, a).regressed).toBeCloseTo(improved, 10);
      expect(improved + regressed).toBeGreaterThan(1 - 1e-12);
    });
    fc.assert(property, { seed: 1 });
  });

  it("stays finite for a million runs", () => {
    // The normal approximation gives 0.0787 for a difference of 1.414 standard errors.
    expect(fisherExact(of(500_000, 1e6), of(501_000, 1e6)).improved).toBeCloseTo(0.0787, 3);
    expect(fisherExact(of(0, 1e6), of(1e6, 1e6))).toMatchObject({ improved: 0, regressed: 1 });
  });

  it("averages pass^k over fixtures, once each has k runs", () => {
    const fixtures = [of(2, 2), of(0, 2)];
    expect([passKByFixture(fixtures, 2), passKByFixture(fixtures, 3), passKByFixture([], 1)]).toEqual([
      0.5,
      null,
      null,
    ]);
  });

  it("gives p in the direction observed", () => {
    expect(fixedVerdict(of(3, 5), of(5, 5))).toEqual({ verdict: "inconclusive", pValue: near(2 / 9) });
    expect(fixedVerdict(of(5, 5), of(3, 5))).toEqual({ verdict: "inconclusive", pValue: near(2 / 9) });
    expect(fixedVerdict(of(12, 20), of(19, 20)).verdict).toBe("improved");
    expect(fixedVerdict(of(29, 30), of(18, 30)).verdict).toBe("regressed");
  });
});

describe("the sequential rule", () => {
  const verdicts = (from, to, wanted) => {
    const random = seededRandom(2);
    return share(
      5000,
      () => sequentialVerdict(draw(random, from, 40), draw(random, to, 40)).verdict === wanted,
    );
  };

  it("looks only after every five trials per side", () => {
    expect(sequentialVerdict(repeat(false, 4), repeat(true, 9))).toBeNull();
    expect(sequentialVerdict(repeat(false, 5), repeat(true, 5)).verdict).toBe("improved");
    expect(sequentialVerdict(repeat(true, 39), repeat(true, 39))).toBeNull();
    expect(sequentialVerdict(repeat(true, 40), repeat(true, 40)).verdict).toBe("inconclusive");
  });

  it.each([0.3, 0.5, 0.8])("seldom sees a change in an unchanged rate of %d", (rate) => {
    expect(verdicts(rate, rate, "improved")).toBeLessThan(0.05);
    expect(verdicts(rate, rate, "regressed")).toBeLessThan(0.05);
  });

  it("finds a regression as readily as an improvement", () => {
    expect(verdicts(0.6, 0.95, "improved")).toBeGreaterThan(0.93);
    expect(verdicts(0.95, 0.6, "regressed")).toBeGreaterThan(0.93);
  });
});

describe("confirming a target with a bet", () => {
  it.each([0.1, 0.6, 0.8, 0.97])(
    "errs at most one time in twenty at %d, looking after each of 600 trials",
    (rate) => {
      let [open, confirmed] = [[1], 0];
      for (let runs = 1; runs <= 600; runs++) {
        open = [...open, 0].map((chance, passes) => chance * (1 - rate) + (open[passes - 1] ?? 0) * rate);
        while (stakeAbove(of(open.length - 1, runs), rate) >= CONFIRMING_STAKE) confirmed += open.pop();
      }
      expect(confirmed).toBeGreaterThan(0.01);
      expect(confirmed).toBeLessThanOrEqual(0.05);
    },
  );

  it("stays confirmed whatever follows", () => {
    expect(isConfirmed([...repeat(true, 16), ...repeat(false, 9)], 0.8)).toBe(true);
    expect(isConfirmed([...repeat(true, 15), false, true], 0.8)).toBe(false);
  });
});

describe("confirming a target with fixed tallies", () => {
  it.each([
    [0.5, "6/6 8/9 11/13 13/16"],
    [0.8, "18/18 26/27 34/36 42/45"],
    [0.95, "78/78 114/115 149/151 185/188"],
    [1, ""],
  ])("accepts %d at %s", (target, expected) => {
    expect(
      confirmingTallies(target)
        .map(({ passes, runs }) => `${passes}/${runs}`)
        .join(" "),
    ).toBe(expected);
  });

  it("says how many passes are missing, and gives up at the fourth failure", () => {
    expect(checkTarget([false, ...repeat(true, 20)], 0.8)).toEqual({ status: "undecided", runsLeft: 6 });
    expect(checkTarget([...repeat(false, 3), ...repeat(true, 42)], 0.8).status).toBe("confirmed");
    expect(checkTarget([...repeat(false, 4), ...repeat(true, 99)], 0.8).status).toBe("not-confirmed");
  });

  it("can only observe a target of 1", () => {
    expect(checkTarget(repeat(true, 500), 1).status).toBe("observed");
    expect(checkTarget([true, false], 1).status).toBe("not-confirmed");
  });

  it.each([0.5, 0.8, 0.95])("seldom confirms a workflow that is just at %d", (rate) => {
    const random = seededRandom(3);
    expect(share(5000, () => checkTarget(draw(random, rate, 200), rate).status === "confirmed")).toBeLessThan(
      0.05,
    );
  });
});

describe("drift", () => {
  it.each([0.6, 0.8, 0.9, 0.95])(
    "falsely alerts under one in twenty schedules at %d over 30 measurements",
    (rate) => {
      const random = seededRandom(4);
      const falseAlerts = share(20_000, () => {
        const baseline = tallyOf(draw(random, rate, 50));
        const trials = [];
        while (trials.length < 150) {
          for (let run = 0; run < 5; run++) trials.push(random() < rate);
          if (assessDrift(baseline, trials).status === "alerting") return true;
        }
        return false;
      });
      console.info(`Drift at ${rate}: ${falseAlerts} false alerts`);
      expect(falseAlerts).toBeLessThan(0.05);
    },
  );

  it("alerts on a decline, names where it began, and clears on recovery", () => {
    const decline = [...repeat(true, 7), ...repeat(false, 100)];
    expect(assessDrift(of(45, 50), decline)).toMatchObject({ status: "alerting", since: 7 });
    expect(assessDrift(of(45, 50), [...decline, ...repeat(true, 5)]).status).toBe("alerting");
    expect(assessDrift(of(45, 50), [...decline, ...repeat(true, 20)]).status).toBe("steady");
  });

  it("builds the baseline from the first 50 trials when the saved one is smaller", () => {
    expect(assessDrift(of(5, 5), repeat(true, 49)).status).toBe("building");
    expect(assessDrift(of(5, 5), repeat(true, 60))).toEqual({
      status: "steady",
      baseline: of(50, 50),
      since: null,
    });
  });

  it.each([0, 5, 45])("alerts on an outage after %d trials, and keeps it out of the baseline", (good) => {
    const outage = [...repeat(true, good), ...repeat(false, 10)];
    expect(assessDrift(null, outage)).toEqual({ status: "alerting", baseline: of(good, good), since: good });
    const recovered = [...outage, ...repeat(false, 60), ...repeat(true, 60)];
    expect(assessDrift(null, recovered)).toMatchObject({ status: "steady", baseline: of(50, 50) });
  });
});

describe("a fall in cost, turns or duration", () => {
  const rule = { minGain: 0.1, rounds: 5 };
  const shown = (factor) => {
    const random = seededRandom(5);
    const noisy = (scale) => repeat(0, 40).map(() => scale * Math.exp(random() - random()));
    return share(5000, () => sequentialGain(noisy(1), noisy(factor), rule) === "improved");
  };

  it("is seldom shown when it falls just short, and nearly always when the figure halves", () => {
    expect(shown(0.901)).toBeLessThan(0.01);
    expect(shown(0.5)).toBeGreaterThan(0.9);
  });

  it("accepts exactly the minimum gain, and nothing less", () => {
    expect(sequentialGain(repeat(10, 10), repeat(9, 10), rule)).toBe("improved");
    expect(sequentialGain(repeat(10, 10), repeat(9.1, 10), rule)).toBe("inconclusive");
    expect(sequentialGain(repeat(0, 10), repeat(0, 10), { minGain: 0 })).toBe("inconclusive");
  });

  it("is not shown by unknown figures, nor when one huge trial eats the saving", () => {
    expect(sequentialGain(repeat(10, 10), repeat(null, 10), rule)).toBe("inconclusive");
    expect(sequentialGain(repeat(10, 40), [1000, ...repeat(5, 39)], rule)).toBe("inconclusive");
  });
});

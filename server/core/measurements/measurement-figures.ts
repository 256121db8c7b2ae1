import { countCategories } from "@/server/core/categories/category";
import type { Change, Figures, TrialView } from "./measurement-view";
import { meanOf, passKByFixture, rateOf, type Tally, wilsonInterval } from "@/server/core/statistics/rates";
import { roundUsd } from "@/server/core/agents/usage";

const STREAKS = [1, 3, 5, 10];

export type CountedTrial = Pick<
  TrialView,
  "fixture" | "outcome" | "category" | "durationMs" | "turns" | "efficiency" | "costUsd"
>;

type Counts = Pick<Figures, "passed" | "failed">;

export function figuresOf(all: readonly CountedTrial[]): Figures {
  const trials = all.filter(({ outcome }) => outcome !== null);
  const verified = trials
    .filter(({ outcome }) => outcome !== "unverified")
    .map(({ fixture, outcome }) => ({ fixture, passed: outcome === "passed" }));
  const passed = verified.filter((trial) => trial.passed).length;
  const counts = { passed, failed: verified.length - passed };
  const avgCostUsd = meanOf(trials.map((trial) => trial.costUsd));
  return {
    runs: trials.length,
    ...counts,
    unverified: trials.length - verified.length,
    successRate: rateOf(verifiedTally(counts)),
    interval: wilsonInterval(verifiedTally(counts)),
    passK: STREAKS.flatMap((k) => {
      const chance = passKByFixture(verified, k);
      return chance === null ? [] : [{ k, chance }];
    }),
    avgTurns: meanOf(trials.map((trial) => trial.turns)),
    avgDurationMs: meanOf(trials.map((trial) => trial.durationMs)),
    medianDurationMs: medianOf(trials.flatMap((trial) => trial.durationMs ?? [])),
    avgCostUsd: avgCostUsd && roundUsd(avgCostUsd),
    costPerSuccessUsd:
      avgCostUsd === null || passed === 0 ? null : roundUsd((avgCostUsd * trials.length) / passed),
    efficiency: meanOf(trials.map((trial) => trial.efficiency)),
    categories: countCategories(trials),
  };
}

/** For rates and verdicts, where a broken verifier says nothing about the workflow. */
export function verifiedTally({ passed, failed }: Counts): Tally {
  return { passes: passed, runs: passed + failed };
}

/** For gates and ranks, which only a confirmed pass may help. */
export function strictTally({ passed, runs }: Pick<Figures, "passed" | "runs">): Tally {
  return { passes: passed, runs };
}

export function changeOf(before: number | null, after: number | null): Change {
  return {
    before,
    after,
    delta: before === null || after === null ? null : Number((after - before).toFixed(10)),
  };
}

function medianOf(figures: number[]): number | null {
  const sorted = figures.toSorted((a, b) => a - b);
  return meanOf(sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1));
}

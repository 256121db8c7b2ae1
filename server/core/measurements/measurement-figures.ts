import type { CategoryCounts } from "@/server/core/categories/category";
import type { Change, Figures, TrialView } from "./measurement-view";
import { meanOf, passKByFixture, rateOf, type Tally, wilsonInterval } from "@/server/core/statistics/rates";
import { roundUsd } from "@/server/core/agents/usage";

const STREAKS = [1, 3, 5, 10];

export type CountedTrial = Pick<
  TrialView,
  "fixture" | "outcome" | "category" | "durationMs" | "turns" | "efficiency" | "costUsd"
> & { score?: number | null };

type Counts = Pick<Figures, "passed" | "failed">;
type Averaged = "score" | "turns" | "durationMs" | "efficiency" | "costUsd";

export function figuresOf(trials: readonly CountedTrial[]): Figures {
  return new TrialCount(trials).figures();
}

/** The figures of a growing set of trials. Adding one does not go through the others again. */
export class TrialCount {
  private readonly outcomes = { passed: 0, failed: 0, unverified: 0 };
  private readonly categories: CategoryCounts = {};
  private readonly fixtures = new Map<string | null, Tally>();
  private readonly sortedDurations: number[] = [];
  private readonly costOfPasses = new Mean();
  private readonly means: Record<Averaged, Mean> = {
    score: new Mean(),
    turns: new Mean(),
    durationMs: new Mean(),
    efficiency: new Mean(),
    costUsd: new Mean(),
  };

  constructor(trials: readonly CountedTrial[]) {
    for (const trial of trials) this.add(trial);
  }

  add(trial: CountedTrial): void {
    const { outcome, category, fixture, durationMs } = trial;
    if (outcome === null) return;
    this.outcomes[outcome]++;
    if (category) this.categories[category] = (this.categories[category] ?? 0) + 1;
    for (const [figure, mean] of Object.entries(this.means)) mean.add(trial[figure as Averaged] ?? null);
    if (durationMs !== null) insertSorted(this.sortedDurations, durationMs);
    if (outcome === "passed") this.costOfPasses.add(trial.costUsd);
    if (outcome === "unverified") return;
    const { passes, runs } = this.fixtures.get(fixture) ?? { passes: 0, runs: 0 };
    this.fixtures.set(fixture, { passes: passes + Number(outcome === "passed"), runs: runs + 1 });
  }

  figures(): Figures {
    const { outcomes, means, sortedDurations } = this;
    const avgCostUsd = means.costUsd.value;
    const middle = sortedDurations.length / 2;
    return {
      runs: outcomes.passed + outcomes.failed + outcomes.unverified,
      ...outcomes,
      successRate: rateOf(verifiedTally(outcomes)),
      interval: wilsonInterval(verifiedTally(outcomes)),
      passK: STREAKS.flatMap((k) => {
        const chance = passKByFixture([...this.fixtures.values()], k);
        return chance === null ? [] : [{ k, chance }];
      }),
      avgScore: means.score.value && Number(means.score.value.toFixed(10)),
      avgTurns: means.turns.value,
      avgDurationMs: means.durationMs.value,
      medianDurationMs: meanOf(sortedDurations.slice(Math.ceil(middle) - 1, Math.floor(middle) + 1)),
      avgCostUsd: avgCostUsd && roundUsd(avgCostUsd),
      costPerSuccessUsd: this.costPerSuccess(),
      efficiency: means.efficiency.value,
      categories: { ...this.categories },
    };
  }

  /** A failure with no cost, such as a refused call, adds nothing. A pass with none cost as much as the other passes. */
  private costPerSuccess(): number | null {
    const { costOfPasses, means, outcomes } = this;
    if (costOfPasses.value === null) return null;
    return roundUsd(costOfPasses.value + (means.costUsd.sum - costOfPasses.sum) / outcomes.passed);
  }
}

/** Of the figures that are known. */
class Mean {
  sum = 0;
  private known = 0;

  get value(): number | null {
    return this.known === 0 ? null : this.sum / this.known;
  }

  add(figure: number | null): void {
    if (figure === null) return;
    this.sum += figure;
    this.known++;
  }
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

function insertSorted(sorted: number[], figure: number): void {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) < figure) low = middle + 1;
    else high = middle;
  }
  sorted.splice(low, 0, figure);
}

/** A measurement's trials by case, which is a fixture, and by criterion. */
import { meanOf } from "@/server/core/statistics/rates";
import { standingOf } from "./grades";
import type { CaseChange, CaseFigures, FixtureTally, TrialView } from "./measurement-view";

type Graded = Pick<TrialView, "index" | "fixture" | "outcome" | "score" | "grades">;

export interface GridCell {
  held: number;
  missed: number;
  /** Its check broke. */
  undecided: number;
}

interface GridRow extends CaseFigures {
  /** Null in a workflow without fixtures. */
  id: string | null;
  /** One for each criterion. Null where no trial of this case was checked against it. */
  cells: (GridCell | null)[];
}

export interface Grid {
  criteria: string[];
  rows: GridRow[];
}

export function fixtureTallies(trials: readonly Graded[]): FixtureTally[] {
  return [...byCase(trials)].flatMap(([id, own]) => {
    const { runs, passed } = caseFigures(own);
    return id === null ? [] : [{ id, runs, passed }];
  });
}

export function gridOf(trials: readonly Graded[]): Grid {
  const cases = [...byCase(trials)];
  const criteria = [
    ...new Set(cases.flatMap(([, own]) => own.flatMap(({ grades }) => grades.map((it) => it.criterion)))),
  ];
  const rows = cases.map(([id, own]) => {
    const cells = new Map<string, GridCell>();
    for (const grade of own.flatMap(({ grades }) => grades)) {
      const cell = cells.get(grade.criterion) ?? { held: 0, missed: 0, undecided: 0 };
      const holds = standingOf(grade);
      cell[holds === null ? "undecided" : holds ? "held" : "missed"]++;
      cells.set(grade.criterion, cell);
    }
    return { id, ...caseFigures(own), cells: criteria.map((criterion) => cells.get(criterion) ?? null) };
  });
  return { criteria, rows };
}

/** The cases with verified trials on both sides, the worse first. The pass rate decides, and then the score. */
export function caseChanges(
  before: readonly Graded[],
  after: readonly Graded[],
): (Omit<CaseChange, "examples"> & { shown: Record<"before" | "after", number> })[] {
  const [old, fresh] = [before, after].map((trials) =>
    byCase(trials.filter(({ outcome }) => outcome !== "unverified")),
  );
  const changes = [...(fresh ?? [])].flatMap(([id, later]) => {
    const earlier = old?.get(id);
    if (id === null || !earlier) return [];
    const [from, to] = [caseFigures(earlier), caseFigures(later)];
    const scoreGain = from.avgScore === null || to.avgScore === null ? 0 : to.avgScore - from.avgScore;
    const gain = to.passed / to.runs - from.passed / from.runs || Number(scoreGain.toFixed(10));
    const change = gain === 0 ? "same" : gain > 0 ? "better" : "worse";
    const shown = { before: extremeOf(earlier, gain < 0), after: extremeOf(later, gain > 0) };
    return [{ gain, entry: { id, change, before: from, after: to, shown } } as const];
  });
  const rank = (gain: number): number => (gain === 0 ? Infinity : gain < 0 ? gain : 2 - gain);
  return changes.sort((a, b) => rank(a.gain) - rank(b.gain) || 0).map(({ entry }) => entry);
}

/** The index of the first trial that did best, or worst. Two of those show what changed. */
function extremeOf(trials: Graded[], isBest: boolean): number {
  const merit = ({ outcome, score }: Graded): number => Number(outcome === "passed") + (score ?? 0);
  return trials.toSorted((a, b) => (merit(a) - merit(b)) * (isBest ? -1 : 1))[0]?.index ?? 0;
}

function byCase(trials: readonly Graded[]): Map<string | null, Graded[]> {
  const cases = new Map<string | null, Graded[]>();
  for (const trial of trials) {
    if (trial.outcome === null) continue;
    const own = cases.get(trial.fixture) ?? [];
    own.push(trial);
    cases.set(trial.fixture, own);
  }
  return cases;
}

function caseFigures(trials: Graded[]): CaseFigures {
  return {
    runs: trials.length,
    passed: trials.filter(({ outcome }) => outcome === "passed").length,
    avgScore: meanOf(trials.flatMap(({ score }) => score ?? [])),
  };
}

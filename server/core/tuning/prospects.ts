/**
 * How likely each combination is to beat the target. Every model is either fit for a phase or not, with the same
 * chance whatever it costs, and a combination is mostly good when all of its models are fit. So each trial says
 * something about every combination that shares a model in a phase. This only steers the search, and proves nothing.
 */
import { likelihoodRatio } from "@/server/core/statistics/confirmation";
import type { Tally } from "@/server/core/statistics/rates";
import { digitsOf, foldCombinations, type SearchHistory } from "./search-history";

const FIT_ODDS = 2;
/** The chances that a combination is good when all of its models are fit, and when one is not. */
const GOOD_IF_FIT = 0.9;
const GOOD_IF_UNFIT = 0.002;
const SWEEPS = 6;
const MOST_EVIDENCE = 1e6;

/** A model in a phase. */
interface Cell {
  fitOdds: number;
}

/** A tried combination, with the factor by which it has changed the odds of each of its cells. */
interface Witness {
  combination: number;
  evidence: number;
  links: { cell: Cell; factor: number }[];
}

/** The chance that an untried combination has before any trial. */
export function firstProspect(phases: number): number {
  return goodChance(chanceOf(FIT_ODDS) ** phases);
}

/** Belief propagation between the tried combinations and their cells. */
export function estimateProspects(history: SearchHistory, target: number): number[] {
  const cells = history.phases.map(() => history.models.map((): Cell => ({ fitOdds: FIT_ODDS })));
  const witnesses = [...history.tried].map(([combination, tried]): Witness => ({
    combination,
    evidence: evidenceOf(tried, target),
    links: digitsOf(history, combination).map((model, phase) => ({
      cell: cells[phase]?.[model] as Cell,
      factor: 1,
    })),
  }));
  for (let sweep = 0; sweep < SWEEPS; sweep++) for (const witness of witnesses) testify(witness);

  const fit = cells.map((row) => row.map(({ fitOdds }) => chanceOf(fitOdds)));
  const prospects = foldCombinations(fit, 1, (all, one) => all * one).map(goodChance);
  for (const witness of witnesses) {
    const prior = goodChance(allFitWithout(witness));
    prospects[witness.combination] = chanceOf((witness.evidence * prior) / (1 - prior));
  }
  return prospects;
}

/** How many times likelier the trials are for a combination that is clearly above the target than for one that is not. */
export function evidenceOf(tally: Tally, target: number): number {
  const at = (rate: number): number => Math.min(1e100, likelihoodRatio(tally, rate, target));
  // Each side is a mix of rates, mostly those that are the hardest to tell apart.
  const good = (3 * at(target + (1 - target) * 0.3) + at(target + (1 - target) * 0.9)) / 4;
  const bad = (10 + at(target * 0.75) + at(target * 0.25)) / 12;
  return Math.min(MOST_EVIDENCE, good / bad);
}

function testify(witness: Witness): void {
  const ifFit = GOOD_IF_FIT * witness.evidence + 1 - GOOD_IF_FIT;
  const ifUnfit = GOOD_IF_UNFIT * witness.evidence + 1 - GOOD_IF_UNFIT;
  const allFit = allFitWithout(witness);
  for (const link of witness.links) {
    const odds = link.cell.fitOdds / link.factor;
    const othersFit = allFit / chanceOf(odds);
    link.factor = (othersFit * ifFit) / ifUnfit + 1 - othersFit;
    link.cell.fitOdds = odds * link.factor;
  }
}

/** The chance that all of a combination's models are fit, going by the other combinations alone. */
function allFitWithout({ links }: Witness): number {
  let chance = 1;
  for (const { cell, factor } of links) chance *= chanceOf(cell.fitOdds / factor);
  return chance;
}

function goodChance(allFit: number): number {
  return allFit * GOOD_IF_FIT + (1 - allFit) * GOOD_IF_UNFIT;
}

function chanceOf(odds: number): number {
  return 1 / (1 + 1 / odds);
}

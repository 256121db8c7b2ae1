/** What a model search stores, and what it knows after its steps so far. */
import { z } from "zod";
import type { Tally } from "@/server/core/statistics/rates";
import { storedObject } from "@/server/core/stored";

const perTokenKind = storedObject({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
});

/** A model with its price in dollars per million tokens of each kind. */
export const pricedModelSchema = storedObject({ name: z.string(), price: perTokenKind });
export type PricedModel = z.infer<typeof pricedModelSchema>;

/** What a search pins when it is proposed. */
export const searchSpaceSchema = storedObject({
  /** The phases in which a dry run starts agents. */
  phases: z.array(z.string()),
  models: z.array(pricedModelSchema),
  fixtures: z.number(),
});
export type SearchSpace = z.infer<typeof searchSpaceSchema>;

/** The tokens that one model used in one phase, summed over the `trials` that got that far. */
const phaseUsageSchema = storedObject({
  phase: z.string(),
  model: z.string(),
  trials: z.number(),
  tokens: perTokenKind,
});
export type PhaseUsage = z.infer<typeof phaseUsageSchema>;

export const searchStepSchema = z.discriminatedUnion("type", [
  storedObject({
    type: z.literal("trials"),
    stage: z.enum(["baseline", "screen", "proof"]),
    /** Null for the baseline, which runs the workflow as it is. */
    combination: z.number().nullable(),
    measurementId: z.string(),
    passes: z.number(),
    unverified: z.number(),
    runs: z.number(),
    /** Of the tasks alone, without their verifiers. Null when a model has no price. */
    costUsd: z.number().nullable(),
    usage: z.array(phaseUsageSchema),
  }),
  /** `runs` counts the trials that had ended in the batch that it cut short. */
  storedObject({ type: z.literal("unreachable"), model: z.string(), reason: z.string(), runs: z.number() }),
]);
export type SearchStep = z.infer<typeof searchStepSchema>;
export type SearchBatch = Extract<SearchStep, { type: "trials" }>;

/** Every combination is weighed before each batch. */
export const MAX_COMBINATIONS = 100_000;

/** A model for each phase, as a number whose digits, in base `models.length`, are the models' positions. */
export type Combination = number;

/** All the trials of one combination, or of the present choice. */
export interface Tried extends Tally {
  costUsd: number | null;
  /** Its latest. */
  measurementId: string;
  /** Its fresh trials, once it has passed screening. `number` counts the search's proofs from 1. */
  proof: (Tally & { number: number }) | null;
}

export interface SearchHistory {
  phases: string[];
  models: PricedModel[];
  trialCount: number;
  proofCount: number;
  tried: Map<Combination, Tried>;
  /** The workflow as it is. It is one of `tried` when it uses one of the search's models in each phase. */
  present: Tried | null;
  unreachable: Set<string>;
  batches: SearchBatch[];
}

export function readSearchHistory(space: SearchSpace, steps: readonly SearchStep[]): SearchHistory {
  const batches = steps.filter((step) => step.type === "trials");
  const baseline = batches[0]?.stage === "baseline" ? batches[0] : null;
  const history: SearchHistory = {
    ...{ phases: phasesOf(space, baseline), models: space.models, batches, present: null },
    ...{ trialCount: 0, proofCount: 0, tried: new Map(), unreachable: new Set() },
  };
  for (const step of steps) {
    history.trialCount += step.runs;
    if (step.type === "unreachable") history.unreachable.add(step.model);
    else addBatch(history, step);
  }
  return history;
}

/** The position of each phase's model. */
export function digitsOf(
  { phases, models }: Pick<SearchHistory, "phases" | "models">,
  combination: Combination,
): number[] {
  return phases.map((_, phase) => Math.floor(combination / models.length ** phase) % models.length);
}

export function phaseModelsOf(history: SearchHistory, combination: Combination): Record<string, string> {
  const names = digitsOf(history, combination).map((digit) => history.models[digit]?.name ?? "");
  return Object.fromEntries(history.phases.map((phase, index) => [phase, names[index] ?? ""]));
}

/** Folds a value for each model in each phase into one for each combination. */
export function foldCombinations(
  cells: number[][],
  start: number,
  fold: (sum: number, cell: number) => number,
): number[] {
  let sums = [start];
  for (const row of cells) {
    const longer: number[] = [];
    for (const cell of row) for (const sum of sums) longer.push(fold(sum, cell));
    sums = longer;
  }
  return sums;
}

/** Real answers can lead to phases that a dry run does not reach. */
function phasesOf({ phases, models }: SearchSpace, baseline: SearchBatch | null): string[] {
  const all = [...new Set([...phases, ...(baseline?.usage.map(({ phase }) => phase) ?? [])])];
  return all.filter((_, index) => models.length ** (index + 1) <= MAX_COMBINATIONS);
}

function addBatch(history: SearchHistory, batch: SearchBatch): void {
  const { passes, runs, costUsd, measurementId, stage } = batch;
  const combination = batch.combination ?? combinationUsedIn(history, batch);
  const known = combination === null ? undefined : history.tried.get(combination);
  const tried = known ?? { passes: 0, runs: 0, costUsd: 0, measurementId, proof: null };
  if (combination !== null) history.tried.set(combination, tried);
  if (stage === "baseline") history.present = tried;
  tried.passes += passes;
  tried.runs += runs;
  tried.costUsd = tried.costUsd === null || costUsd === null ? null : tried.costUsd + costUsd;
  tried.measurementId = measurementId;
  if (stage !== "proof") return;
  tried.proof ??= { passes: 0, runs: 0, number: ++history.proofCount };
  tried.proof.passes += passes;
  tried.proof.runs += runs;
}

function combinationUsedIn({ phases, models }: SearchHistory, { usage }: SearchBatch): Combination | null {
  let combination = 0;
  for (const [index, phase] of phases.entries()) {
    const used = usage.filter((entry) => entry.phase === phase);
    const digit = models.findIndex(({ name }) => name === used[0]?.model);
    if (used.length !== 1 || digit < 0) return null;
    combination += digit * models.length ** index;
  }
  return combination;
}

/** What the CLI, the API and the pages are told about a model search and its result. */
import { z } from "zod";
import { RUNTIME_NAMES } from "@/server/core/project-settings";
import { type Interval, wilsonInterval } from "@/server/core/statistics/rates";
import { storedObject, storedTexts } from "@/server/core/stored";
import { costPerTrial } from "./cost-estimates";
import {
  phaseModelsOf,
  pricedModelSchema,
  readSearchHistory,
  type SearchStep,
  type Tried,
} from "./search-history";
import { type CombinationStatus, type SearchOptions, statusOf } from "./search-rules";

/** A confirmed combination, with what its proof rests on. */
export const provenModelsSchema = storedObject({
  phaseModels: storedTexts,
  runtime: z.enum(RUNTIME_NAMES),
  /** The script whose phases they are, or the workflow.md whose task is a prompt. */
  subject: storedObject({ name: z.string(), path: z.string().nullable(), hash: z.string() }),
  /** Every model of the search, since a new price for any of them could change which is cheapest. */
  models: z.array(pricedModelSchema),
});
export type ProvenModels = z.infer<typeof provenModelsSchema>;

/** The part of a plan's `phaseModels` that a search chose. */
export const tuningSchema = storedObject({
  searchId: z.string(),
  phaseModels: storedTexts,
  /** Why the proof may no longer hold. */
  stale: z.string().nullable(),
});
export type Tuning = z.infer<typeof tuningSchema>;

/** A workflow's default models. */
export interface AdoptedModels extends Tuning {
  /** The workflow.md that was searched, and the name of what the models are for. */
  workflow: string;
  subject: string;
}

export interface SearchPoint {
  /** Null for a present choice that is none of the search's combinations. */
  phaseModels: Record<string, string> | null;
  status: CombinationStatus | null;
  isPresent: boolean;
  /** No other point costs less and passes as often. */
  isFrontier: boolean;
  /** For the proven one, its fresh trials alone. */
  passed: number;
  runs: number;
  interval: Interval;
  /** Of one trial's task. */
  costUsd: number | null;
  measurementId: string;
}

export interface Savings {
  /** Negative when the proven combination costs more than the present choice. */
  perRunUsd: number;
  presentUsd: number;
  /** The runs after which the search has paid for itself. Null when it saves nothing. */
  paybackRuns: number | null;
}

export interface SearchView {
  phases: string[];
  combinations: number;
  /** Cheapest first. */
  points: SearchPoint[];
  leftOut: { model: string; reason: string }[];
  /** Null until a combination is proven, and when the present choice's cost is unknown. */
  savings: Savings | null;
}

export function describeSearch(
  options: SearchOptions,
  steps: readonly SearchStep[],
  spentUsd: number,
): SearchView {
  const history = readSearchHistory(options.search, steps);
  const { phases, models, present, tried } = history;
  const pointOf = (one: Tried, combination: number | null): SearchPoint => {
    const status = combination === null ? null : statusOf(options, history, combination, one);
    const tally = (status === "proven" && one.proof) || one;
    return {
      phaseModels: combination === null ? null : phaseModelsOf(history, combination),
      ...{ status, isPresent: one === present, isFrontier: false, measurementId: one.measurementId },
      ...{
        passed: tally.passes,
        runs: tally.runs,
        interval: wilsonInterval(tally),
        costUsd: costPerTrial(one),
      },
    };
  };
  const apart = present && ![...tried.values()].includes(present) ? [pointOf(present, null)] : [];
  const points = [...apart, ...[...tried].map(([combination, one]) => pointOf(one, combination))];
  return {
    phases,
    combinations: models.length ** phases.length,
    points: withFrontier(points),
    leftOut: steps.flatMap((step) =>
      step.type === "unreachable" ? { model: step.model, reason: step.reason } : [],
    ),
    savings: savingsOf(points, spentUsd),
  };
}

export function isNotable({ isFrontier, isPresent, status }: SearchPoint): boolean {
  return isFrontier || isPresent || status === "proven";
}

function withFrontier(points: SearchPoint[]): SearchPoint[] {
  const rateOf = ({ passed, runs }: SearchPoint): number => passed / runs;
  const costOf = ({ costUsd }: SearchPoint): number => costUsd ?? Number.MAX_VALUE;
  let best = 0;
  return points
    .toSorted((a, b) => costOf(a) - costOf(b) || rateOf(b) - rateOf(a))
    .map((point) => {
      const isFrontier = point.costUsd !== null && rateOf(point) > best;
      best = Math.max(best, rateOf(point));
      return { ...point, isFrontier };
    });
}

function savingsOf(points: SearchPoint[], spentUsd: number): Savings | null {
  const presentUsd = points.find(({ isPresent }) => isPresent)?.costUsd ?? null;
  const provenUsd = points.find(({ status }) => status === "proven")?.costUsd ?? null;
  if (presentUsd === null || provenUsd === null) return null;
  const perRunUsd = presentUsd - provenUsd;
  return { perRunUsd, presentUsd, paybackRuns: perRunUsd > 0 ? Math.ceil(spentUsd / perRunUsd) : null };
}

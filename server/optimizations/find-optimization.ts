import { z } from "zod";
import { CATEGORIES } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import { loopStepSchema } from "@/server/core/optimizations/optimization-history";
import { type OptimizationStatus, remedySchema } from "@/server/core/optimizations/optimization-view";
import { PROOF_EDITIONS } from "@/server/core/optimizations/proof-rules";
import type { Rows, Tx } from "@/server/platform/database";
import { fromStored, storedObject, storedTexts } from "@/server/core/stored";
import { optimizationOptionsSchema } from "@/server/core/optimizations/optimization-options";
import { mostTrials } from "@/server/core/optimizations/optimization-rules";
import { searchSpaceSchema, searchStepSchema } from "@/server/core/tuning/search-history";
import { DEFAULT_MAX_TRIALS, type SearchOptions } from "@/server/core/tuning/search-rules";

export interface OptimizationRow extends Omit<Rows.Optimization, "status"> {
  status: OptimizationStatus;
}

export type RoundRow = Omit<Rows.Round, "diffJson">;

export const storedOptionsSchema = storedObject({
  ...optimizationOptionsSchema.shape,
  recoverable: z.array(z.enum(CATEGORIES)),
  heldOut: z.array(z.string()).default([]),
  studyRuns: z.number().default(0),
  caseCount: z.number().default(0),
  search: searchSpaceSchema.nullable().default(null),
  /** The proof rules that it was proposed under, and finishes under. */
  edition: z.literal(PROOF_EDITIONS).default(1),
});
export type StoredOptions = z.infer<typeof storedOptionsSchema>;

/** All that a driver needs to go on after a crash. */
export const progressSchema = storedObject({
  steps: z.array(loopStepSchema),
  searchSteps: z.array(searchStepSchema).default([]),
  /** The measurement that pins the best version so far. */
  currentId: z.string(),
  /** The latest measurement of that version on its own, or the one that won it its place. */
  latestId: z.string(),
  /** The measurements and runs that it has started, by what they are for. */
  started: storedTexts,
  /** How many of each measurement's trials `steps` holds. */
  counted: z.record(z.string(), z.number()),
  /** Set once trials are spaced out for RATE_LIMIT. */
  spacingMs: z.number().nullable(),
  remedies: z.array(remedySchema),
});
export type Progress = z.infer<typeof progressSchema>;

export async function findOptimization(tx: Tx, id: string): Promise<OptimizationRow> {
  const row = await tx.optimization.findUnique({ where: { id } });
  if (row) return row as OptimizationRow;
  throw new MusterError("not-found", `There is no optimization "${id}". "muster optimizations" lists them.`);
}

export function findRounds(tx: Tx, optimizationId: string): Promise<RoundRow[]> {
  return tx.round.findMany({
    where: { optimizationId },
    orderBy: { number: "asc" },
    omit: { diffJson: true },
  });
}

/** The parents of all its runs: itself, for the fixers, and its measurements. */
export async function findRunParents(tx: Tx, id: string): Promise<string[]> {
  const measurements = await tx.measurement.findMany({ where: { parentId: id }, select: { id: true } });
  return [id, ...measurements.map((measurement) => measurement.id)];
}

export function optionsOf({ optionsJson }: { optionsJson: string }): StoredOptions {
  return fromStored(storedOptionsSchema, optionsJson);
}

/** Null unless it searches for models. */
export function searchOptionsOf({
  search,
  maxTrials,
  targetRate,
  runs,
  parallel,
}: StoredOptions): SearchOptions | null {
  return search && { search, maxTrials: maxTrials ?? DEFAULT_MAX_TRIALS, targetRate, runs, parallel };
}

export function mostTrialsOf(options: StoredOptions): number {
  return searchOptionsOf(options)?.maxTrials ?? mostTrials(options);
}

export function progressOf({ progressJson }: { progressJson: string }): Progress {
  return fromStored(progressSchema, progressJson);
}

import type { Category } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import { fromStored } from "@/server/core/json";
import type { LoopStep } from "@/server/core/optimizations/optimization-history";
import type { OptimizationOptions } from "@/server/core/optimizations/optimization-options";
import type { OptimizationStatus, Remedy } from "@/server/core/optimizations/optimization-view";
import type { Rows, Tx } from "@/server/platform/database";

export interface OptimizationRow extends Omit<Rows.Optimization, "status"> {
  status: OptimizationStatus;
}

export type RoundRow = Omit<Rows.Round, "diffJson">;

export interface StoredOptions extends OptimizationOptions {
  recoverable: Category[];
}

/** All that a driver needs to go on after a crash. */
export interface Progress {
  steps: LoopStep[];
  /** The measurement that pins the best version so far. */
  currentId: string;
  /** The latest measurement of that version on its own, or the one that won it its place. */
  latestId: string;
  /** The measurements and runs that it has started, by what they are for. */
  started: Record<string, string>;
  /** How many of each measurement's trials `steps` holds. */
  counted: Record<string, number>;
  /** Set once trials are spaced out for RATE_LIMIT. */
  spacingMs: number | null;
  remedies: Remedy[];
}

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
  return fromStored<StoredOptions>(optionsJson);
}

export function progressOf({ progressJson }: { progressJson: string }): Progress {
  return fromStored<Progress>(progressJson);
}

import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { CHANGE_OUTCOMES } from "@/server/core/merges/merge-view";
import { fromStored, storedObject, storedTexts } from "@/server/core/stored";
import type { WorkStatus } from "@/server/core/work/work-kind";
import type { Rows, Tx } from "@/server/platform/database";

export interface MergeRow extends Omit<Rows.Merge, "status" | "diffJson"> {
  status: WorkStatus;
}

/** What can be large, and most readers do without. */
export const MERGE_BODY = { diffJson: true } as const;

const verdictSchema = storedObject({
  outcome: z.enum(CHANGE_OUTCOMES),
  note: z.string().nullable(),
  runId: z.string().optional(),
  output: z.string().optional(),
});
export type Verdict = z.infer<typeof verdictSchema>;

/** Commits are pinned, so what is approved is what is merged, whatever becomes of the branches. */
export const mergeRequestSchema = storedObject({
  onto: z.string(),
  into: z.string().nullable(),
  check: z.string().nullable(),
  resolve: z.boolean(),
  isGitUrl: z.boolean(),
  changes: z.array(
    storedObject({
      label: z.string(),
      branch: z.string(),
      base: z.string(),
      commit: z.string().nullable(),
      leftOut: verdictSchema.nullable(),
    }),
  ),
});
export type MergeRequest = z.infer<typeof mergeRequestSchema>;

const checkSchema = storedObject({
  tree: z.string(),
  changes: z.number(),
  runId: z.string().nullable(),
  /** Null when it passed. */
  failure: z.string().nullable(),
  /** The end of what it printed, if it failed. */
  output: z.string().optional(),
});
export type Check = z.infer<typeof checkSchema>;

const resolutionSchema = storedObject({
  /** Null when the conflict stands. */
  tree: z.string().nullable(),
  note: z.string(),
  runId: z.string().optional(),
});
export type Resolution = z.infer<typeof resolutionSchema>;

/** All that costs time or money. A driver starts from the top, and repeats only what is not here. */
export const mergeProgressSchema = storedObject({
  /** The runs that it has started, by what they are for. */
  started: storedTexts,
  checks: z.array(checkSchema),
  /** This and the verdicts are by branch. */
  resolutions: z.record(z.string(), resolutionSchema),
  verdicts: z.record(z.string(), verdictSchema),
});
export type MergeProgress = z.infer<typeof mergeProgressSchema>;

export async function findMerge(tx: Tx, id: string): Promise<MergeRow> {
  const row = await tx.merge.findUnique({ where: { id }, omit: MERGE_BODY });
  if (row) return row as MergeRow;
  throw new MusterError(
    "not-found",
    `There is no merge "${id}". "muster changes <run>" lists a run's merges.`,
  );
}

export function requestOf({ requestJson }: MergeRow): MergeRequest {
  return fromStored(mergeRequestSchema, requestJson);
}

export function progressOf({ progressJson }: MergeRow): MergeProgress {
  return fromStored(mergeProgressSchema, progressJson);
}

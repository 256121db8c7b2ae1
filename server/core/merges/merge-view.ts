import { z } from "zod";
import type { Access } from "@/server/core/agents/access";
import type { Grants, RuntimeName, WorktreeSetup } from "@/server/core/project-settings";
import { changeChoiceSchema } from "@/server/core/runs/change-view";
import type { RunStatus } from "@/server/core/runs/run-status";

export const branchNameSchema = z.string().trim().min(1).max(250);

export const mergeOptionsSchema = changeChoiceSchema.extend({
  /** A new branch, or one to build on. */
  into: branchNameSchema.optional(),
  /** A command that must exit with 0 on the result. */
  check: z.string().trim().min(1).max(10_000).optional(),
  /** Lets an agent settle conflicts. */
  resolve: z.boolean().optional(),
});
export type MergeOptions = z.infer<typeof mergeOptionsSchema>;

/** `unavailable` is a change that is unfinished or whose branch is gone. `excluded` is one that a person left out. */
export const CHANGE_OUTCOMES = ["merged", "conflict", "rejected", "unavailable", "excluded"] as const;
export type ChangeOutcome = (typeof CHANGE_OUTCOMES)[number];

export interface MergedChange {
  label: string;
  branch: string;
  /** Null until the merge has its result. */
  outcome: ChangeOutcome | null;
  note: string | null;
  /** The check that rejected it, or the resolver that worked on it. */
  runId: string | null;
  /** The end of what that check printed. */
  output: string | null;
}

export interface MergeView {
  id: string;
  url: string;
  runId: string;
  workflow: string;
  /** `partial` has its result, but left something out that nobody asked it to. */
  status: RunStatus;
  reason: string | null;
  activity: string | null;
  branch: string | null;
  commit: string | null;
  /** The labels of `changes`, by their outcome. */
  merged: string[];
  conflicts: string[];
  rejected: string[];
  unavailable: string[];
  excluded: string[];
  changes: MergedChange[];
  /** The commit that it builds on. */
  base: string;
  into: string | null;
  check: string | null;
  resolve: boolean;
  /** Each time that the check ran, in order. `changes` counts those that it ran on. */
  checks: { runId: string | null; changes: number; passed: boolean }[];
  /** The end of what the check printed, if it fails without any change. */
  baseOutput: string | null;
  isGitUrl: boolean;
  pushedTo: string | null;
  caps: { maxCostUsd: number | null; spentUsd: number };
  missingWorker: string | null;
  projectId: string;
  sessionId: string | null;
  revision: number;
  proposedBy: string;
  decidedBy: string | null;
  createdAt: string;
  startedAt: string | null;
  endedAt: string | null;
}

export interface MergePlan {
  /** Null when conflicts are only named. */
  resolver: { model: string | null; access: Access } | null;
  runtime: RuntimeName;
  maxCostUsd: number | null;
  sandbox: string;
  grants: Grants;
  worktree: WorktreeSetup;
  warnings: string[];
  blocker: string | null;
  needsSecondApprover: boolean;
}

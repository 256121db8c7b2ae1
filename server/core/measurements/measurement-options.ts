import { z } from "zod";
import { runOptionsSchema } from "@/server/core/runs/run-options";
import { DAY_MS } from "@/server/core/time";

export const DEFAULT_RUNS = 5;
export const MAX_RUNS = 10_000;
export const MAX_PARALLEL = 64;

/** How a measurement runs its trials. What each trial runs with is a run's options. */
export const trialOptionsSchema = z.object({
  runs: z.int().min(1).max(MAX_RUNS).default(DEFAULT_RUNS),
  parallel: z.int().min(1).max(MAX_PARALLEL).default(1),
  spacingMs: z.number().min(0).max(DAY_MS).default(0),
  /** Each trial gets a git worktree of its own. */
  worktree: z.boolean().default(false),
  /** A model is asked about the failures that the rules leave UNKNOWN, and is paid for. */
  categorizeWithModel: z.boolean().default(false),
  /** The model that judges and verifies, whatever the subject runs on. Null is the project's default. */
  judgeModel: runOptionsSchema.shape.model.unwrap().nullable().default(null),
  /** The share of trials that must pass. */
  minRate: z.number().min(0).max(1).nullable().default(null),
});
export type TrialOptions = z.infer<typeof trialOptionsSchema>;

export const MAX_VARIANTS = 12;
export const SKILL_CHOICES = ["with", "without", "both"] as const;

/** Each model on each runtime gets a measurement of its own. */
export const variantOptionsSchema = z.object({
  models: z.array(runOptionsSchema.shape.model.unwrap()).max(MAX_VARIANTS).optional(),
  runtimes: z.array(runOptionsSchema.shape.runtime.unwrap()).max(MAX_VARIANTS).optional(),
  /** For a skill: whether its trials have it. The default is "with". */
  skill: z.enum(SKILL_CHOICES).optional(),
});
export type VariantOptions = z.infer<typeof variantOptionsSchema>;

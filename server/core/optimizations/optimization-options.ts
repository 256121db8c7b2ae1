import { z } from "zod";
import { MAX_RUNS, MAX_VARIANTS, trialOptionsSchema } from "@/server/core/measurements/measurement-options";
import { runOptionsSchema } from "@/server/core/runs/run-options";
import { DEFAULT_LOOP_OPTIONS as DEFAULTS, LOOP_METRICS } from "./optimization-rules";

export const MAX_BATCH = 1000;
export const MAX_ITERATIONS = 50;

const HOLDOUT_RANGE = "Give a share above 0 and below 1, such as 0.4, so that both sides have cases";

/** The phase of a fixer's run, by which `phaseModels` can give it a model of its own. */
export const FIX_PHASE = "Fix";

/** What a proposer may choose for the loop. What each trial and the fixer run with is a run's options. */
export const optimizationOptionsSchema = trialOptionsSchema
  .pick({ parallel: true, spacingMs: true, worktree: true, categorizeWithModel: true, judgeModel: true })
  .extend({
    runs: z.int().min(1).max(MAX_BATCH).default(DEFAULTS.runs),
    targetRate: z.number().gt(0).max(1).default(DEFAULTS.targetRate),
    maxIterations: z.int().min(1).max(MAX_ITERATIONS).default(DEFAULTS.maxIterations),
    stagnationLimit: z.int().min(1).max(MAX_ITERATIONS).default(DEFAULTS.stagnationLimit),
    metric: z.enum(LOOP_METRICS).default(DEFAULTS.metric),
    minGain: z.number().min(0).lt(1).nullable().default(null),
    quick: z.boolean().default(false),
    baselineOnly: z.boolean().default(false),
    /** The share of the cases that prove a fix, and that no fixer sees. */
    holdout: z.number().gt(0, HOLDOUT_RANGE).lt(1, HOLDOUT_RANGE).nullable().default(null),
    /** Globs of the only files that a fix may change. None allows any that is no part of the test. */
    mayEdit: z.array(z.string().max(1000)).max(100).default([]),
    /** With these it searches for the cheapest model for each phase, and has no fixer. */
    models: z.array(runOptionsSchema.shape.model.unwrap()).max(MAX_VARIANTS).default([]),
    /** The most trials of such a search. Null is the default. */
    maxTrials: z.int().min(1).max(MAX_RUNS).nullable().default(null),
  });
export type OptimizationOptions = z.infer<typeof optimizationOptionsSchema>;

export function searchesModels({ models }: Pick<OptimizationOptions, "models">): boolean {
  return models.length > 0;
}

import { z } from "zod";
import { MAX_BATCH, MAX_ITERATIONS } from "@/server/core/optimizations/optimization-options";
import { LOOP_METRICS } from "@/server/core/optimizations/optimization-rules";
import { describeAim } from "@/server/core/optimizations/optimization-text";
import { MAX_PARALLEL, MAX_RUNS, variantOptionsSchema } from "@/server/core/measurements/measurement-options";
import { runOptionsSchema } from "@/server/core/runs/run-options";
import { count } from "@/server/core/text/text";
import { proposeOptimization } from "@/server/optimizations/propose-optimization";
import { readOptimizationPlan } from "@/server/optimizations/read-plan";
import { oneLine } from "@/server/runs/run-report";
import { argsInput, defineTool, readArgs } from "@/server/workflow-tools/define-tool";
import { listOf } from "@/server/workflow-tools/describe-plan";
import { judgeModelInput } from "@/server/workflow-tools/measurement-answer";
import { nextStep, withoutFigures } from "@/server/workflow-tools/optimization-answer";
import { DEFAULT_MAX_TRIALS } from "@/server/core/tuning/search-rules";

const rounds = z.int().min(1).max(MAX_ITERATIONS).optional();

export const optimizeTool = defineTool({
  name: "workflow_optimize",
  title: "Propose an optimization",
  effect: "adds",
  description: `Proposes the loop that makes a workflow reliable: measure it, have a fixer repair its most frequent failure in a worktree, test old against new on fresh trials, keep the fix only if it is proven, and repeat. Call it when the user writes /optimize, with each flag as the argument of the same name.

The workflow is a workflow.md, whose criteria say what success is. Every trial really runs it, often a hundred times in all, so use quick when trials are costly or post in public.

Nothing runs until a person approves the plan, and you cannot approve it. workflow_status, workflow_wait and workflow_stop take the id that this returns.`,
  input: z.object({
    workflow: z.string().min(1).max(4000).describe("A workflow.md's title, path or folder"),
    runs: z.int().min(1).max(MAX_BATCH).optional().describe("Trials per batch. Default 5"),
    targetRate: z
      .number()
      .gt(0)
      .max(1)
      .optional()
      .describe("The share of trials that must pass. Default 0.8"),
    maxIterations: rounds.describe("The most fixes to try. Default 5"),
    stagnationLimit: rounds.describe("Stop after this many rounds without improvement. Default 3"),
    metric: z.enum(LOOP_METRICS).optional().describe("What to improve. Default success"),
    minGain: z
      .number()
      .min(0)
      .lt(1)
      .optional()
      .describe("The share by which cost, turns or duration must fall. Default 0.1"),
    quick: z
      .boolean()
      .optional()
      .describe("One batch per round, judged by its raw rate. The result is unproven"),
    holdout: z
      .number()
      .gt(0)
      .lt(1)
      .optional()
      .describe("The share of the cases that the fixer never sees, and on which alone a fix is proven"),
    mayEdit: z
      .array(z.string().max(1000))
      .max(100)
      .optional()
      .describe("Globs, from the project's root, of the only files that a fix may change"),
    baselineOnly: z.boolean().optional().describe("Measure and save the baseline, and fix nothing"),
    parallel: z.int().min(1).max(MAX_PARALLEL).optional().describe("Trials at once. Default 1"),
    models: variantOptionsSchema.shape.models.describe(
      "With metric cost: find the cheapest of these provider/models for each phase, and prove it. No file is changed",
    ),
    maxTrials: z
      .int()
      .min(1)
      .max(MAX_RUNS)
      .optional()
      .describe(`The most trials of that search. Default ${DEFAULT_MAX_TRIALS}`),
    judgeModel: judgeModelInput,
    spacing: z.number().min(0).optional().describe("Seconds between trials"),
    model: runOptionsSchema.shape.model.describe(
      "For the fixer and the workflow's agents, as provider/model",
    ),
    args: argsInput,
  }),

  async run(ctx, scope, { workflow, spacing = 0, model = scope.model, args, ...choices }) {
    const { projectId, sessionId } = scope;
    const view = await proposeOptimization(ctx, {
      ...{ ...choices, projectId, sessionId, workflow: { name: workflow }, spacingMs: spacing * 1000 },
      ...{ args: readArgs(args), options: { model, runtime: scope.runtime } },
    });
    const plan = await readOptimizationPlan(ctx, { id: view.id });
    const warnings = [...(plan.blocker ? [plan.blocker] : []), ...plan.warnings];
    const next = nextStep(view, scope);
    const text = [
      `Proposed an optimization of ${JSON.stringify(oneLine(view.workflow))} as ${view.id}, awaiting approval: ${view.url}`,
      `${describeAim(view.options)}, in at most ${count(plan.mostTrials, "trial")}.`,
      ...listOf("Warnings", warnings),
      next,
    ];
    return { text: text.join("\n\n"), data: { ...withoutFigures(view), warnings, next } };
  },
});

import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { formatUsd } from "@/server/core/text/format";
import { MAX_PARALLEL, MAX_RUNS, variantOptionsSchema } from "@/server/core/measurements/measurement-options";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { count } from "@/server/core/text/text";
import { proposeMeasurement } from "@/server/measurements/propose-measurement";
import { readMeasurementPlan } from "@/server/measurements/read-plan";
import { settleComparison } from "@/server/measurements/settle-comparison";
import type { Context } from "@/server/platform/platform";
import { oneLine } from "@/server/runs/run-report";
import {
  argsInput,
  defineTool,
  idInput,
  readArgs,
  type ToolScope,
} from "@/server/workflow-tools/define-tool";
import { listOf } from "@/server/workflow-tools/describe-plan";
import {
  describeMeasurement,
  judgeModelInput,
  nextStep,
  ownMeasurement,
  workflowInput,
} from "@/server/workflow-tools/measurement-answer";

const input = z.object({
  name: workflowInput.optional(),
  script: z.string().optional().describe("A script's whole text, in place of name"),
  all: z
    .boolean()
    .optional()
    .describe("In place of name: every workflow.md, skill with cases and saved script of the project"),
  settle: z
    .object({ beforeId: idInput.describe("A measurement"), afterId: idInput.describe("A later one") })
    .optional()
    .describe("In place of name: run fresh trials of both versions until their comparison has a verdict"),
  runs: z
    .int()
    .min(1)
    .max(MAX_RUNS)
    .optional()
    .describe("Trials. The default, 5, finds only frequent failures"),
  parallel: z.int().min(1).max(MAX_PARALLEL).optional().describe("Trials at once. The default is 1"),
  spacingSeconds: z.number().min(0).optional().describe("The wait between trials"),
  worktree: z
    .boolean()
    .optional()
    .describe("Give each trial a git worktree, for a workflow that changes files"),
  args: argsInput,
  models: variantOptionsSchema.shape.models.describe("Each provider/model gets a measurement of its own"),
  skill: variantOptionsSchema.shape.skill.describe(
    "For a skill: run its cases with it (the default), without it, or both ways",
  ),
  judgeModel: judgeModelInput,
  runtimes: variantOptionsSchema.shape.runtimes.describe("Likewise for the programs that run agents"),
});

export const measureTool = defineTool({
  name: "workflow_measure",
  title: "Propose measuring a workflow",
  effect: "adds",
  description: `Proposes running a workflow several times, to learn how often it works, what it costs and why it fails. It takes a script, a workflow.md, or a skill that has evals/evals.json. Look at workflow_leaderboard first: a recent measurement may already answer the question.

Every trial is a real run, so side effects repeat. Nothing runs until a person approves the plan, and you cannot approve it. workflow_status, workflow_wait and workflow_stop take the id that this returns.`,
  input,

  async run(ctx, scope, given) {
    const measurement = await propose(ctx, scope, given);
    const { id, url, workflow, rivalId } = measurement;
    const plan = await readMeasurementPlan(ctx, { id });
    const { mostTrials, estimatedCostUsd } = plan;
    const warnings = [...(plan.blocker ? [plan.blocker] : []), ...plan.warnings];
    const next = nextStep(measurement, scope);
    const trials = `${rivalId === null ? "" : "up to "}${count(mostTrials, "trial")}`;
    const heading = `Proposed ${trials} of ${measurement.isInLibrary ? "all workflows" : JSON.stringify(oneLine(workflow))} as ${id}, awaiting approval: ${url}`;
    const cost = `Estimated cost: ${formatUsd(estimatedCostUsd)}.`;
    return {
      text: [heading, cost, ...listOf("Warnings", warnings), next].join("\n\n"),
      data: { ...describeMeasurement(measurement, next).data, mostTrials, estimatedCostUsd, warnings },
    };
  },
});

async function propose(
  ctx: Context,
  scope: ToolScope,
  { name, script, settle, all, args, spacingSeconds, ...options }: z.infer<typeof input>,
): Promise<MeasurementDetail> {
  if ([name, script, settle, all || undefined].filter((subject) => subject !== undefined).length !== 1)
    throw new MusterError("invalid-input", "Give exactly one of name, script and settle, or all.");
  const { projectId, sessionId, model, runtime } = scope;
  const spacingMs = spacingSeconds && spacingSeconds * 1000;
  if (settle) {
    for (const id of [settle.beforeId, settle.afterId]) await ownMeasurement(ctx, scope, id);
    return settleComparison(ctx, { ...settle, parallel: options.parallel, spacingMs, sessionId });
  }
  return proposeMeasurement(ctx, {
    ...{ ...options, projectId, sessionId, spacingMs },
    workflow: all ? { all } : script === undefined ? { name: name ?? "" } : { script },
    args: readArgs(args),
    options: { model, runtime },
  });
}

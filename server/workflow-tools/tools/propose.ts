import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { describePinnedRef, revisionSchema } from "@/server/core/runs/pinned-ref";
import { reuseOptionsSchema } from "@/server/core/runs/reuse-options";
import { runOptionsSchema } from "@/server/core/runs/run-options";
import { describeExpectedReuse } from "@/server/core/runs/savings";
import { describePlannedSteps } from "@/server/core/runs/step-view";
import { proposeRun } from "@/server/runs/propose-run";
import { type Plan, readPlan } from "@/server/runs/read-plan";
import { oneLine } from "@/server/runs/run-report";
import { argsInput, defineTool, readArgs } from "@/server/workflow-tools/define-tool";
import { describePhases, listOf } from "@/server/workflow-tools/describe-plan";
import { nextStep } from "@/server/workflow-tools/run-answer";
import type { WorkflowSource } from "@/server/definitions/workflows/load-workflow";

export const proposeTool = defineTool({
  name: "workflow_propose",
  title: "Propose a workflow",
  effect: "adds",
  description: `Proposes a workflow: a script that splits a large task among many agents, which work in the background. It fits many similar, independent pieces, such as reviewing every changed file or auditing every route. A single feature or a few steps is faster to do yourself.

Give either script (workflow_check describes the dialect) or the name of a saved workflow. Suggest a model for each phase in phaseModels: a cheap one for reading and checking, a stronger one for judgment and for what lands in the project. workflow_list names the saved workflows and the models.

To mend an earlier run, give its id as from, with whatever changes: the script, the args or phaseModels. The rest stays as in that run, and every identical call takes its answer for free.

Nothing runs until a person approves the plan, and you cannot approve it. This returns the run's id, the approval link and what to do next.`,
  input: z.object({
    script: z.string().optional().describe("The script's whole text"),
    name: z.string().max(500).optional().describe("A saved workflow's name, in place of script"),
    args: argsInput,
    phaseModels: runOptionsSchema.shape.phaseModels.describe(
      "Phase title to provider/model. Other phases use the run's model. The approver can change these",
    ),
    from: reuseOptionsSchema.shape.from.describe("An earlier run's id, whose answers identical calls take"),
    redo: reuseOptionsSchema.shape.redo.describe("With from: labels or phase titles of agents to ask again"),
    incremental: reuseOptionsSchema.shape.incremental.describe(
      "Take this workflow's earlier answers wherever the files that an agent read are unchanged",
    ),
    worktree: runOptionsSchema.shape.inWorktree.describe(
      "Run in one git worktree of the last commit, so that the edits become a branch and the person's files stay as they are",
    ),
    ref: revisionSchema
      .optional()
      .describe(
        "A branch, tag, commit or pull request (pull/7/head) to work on, in a checkout of the run's own",
      ),
  }),

  async run(ctx, scope, { script, name, args, phaseModels, worktree, ref, ...reuse }) {
    const { projectId, sessionId, model, runtime } = scope;
    const isRerun = reuse.from !== undefined;
    const workflow =
      isRerun && script === undefined && name === undefined ? undefined : sourceOf(script, name);
    // With the session's model in place of the earlier run's, every call would differ.
    const options = isRerun ? { phaseModels } : { model, runtime, phaseModels };
    const run = await proposeRun(ctx, {
      projectId,
      sessionId,
      workflow,
      options: { ...options, inWorktree: worktree, ref },
      args: readArgs(args),
      ...reuse,
    });
    const plan = await readPlan(ctx, run);
    const warnings = [...(plan.blocker ? [plan.blocker] : []), ...plan.warnings, ...unmatchedPhases(plan)];
    const next = nextStep(run, scope);
    const heading = `Proposed ${JSON.stringify(oneLine(run.workflow))} as ${run.id}, awaiting approval: ${run.url}`;
    return {
      text: [
        heading,
        ...(plan.ref ? [`It works on ${oneLine(describePinnedRef(plan.ref))}.`] : []),
        ...describePhases(plan.phases),
        ...plan.steps.map(describePlannedSteps),
        ...(plan.reuse ? [describeExpectedReuse(plan.reuse)] : []),
        ...listOf("Warnings", warnings),
        next,
      ].join("\n\n"),
      data: { ...run, phases: plan.phases, reuse: plan.reuse, warnings, next },
    };
  },
});

function sourceOf(script: string | undefined, name: string | undefined): WorkflowSource {
  if (script !== undefined && name === undefined) return { script };
  if (name !== undefined && script === undefined) return { name };
  throw new MusterError(
    "invalid-input",
    "Give either script (the text of a new workflow) or name (a saved one), and not both. A script's own name goes in its meta.",
  );
}

/** Kept all the same: real answers can lead to a phase that the dry run did not reach. */
function unmatchedPhases({ phaseModels, phases }: Plan): string[] {
  return Object.keys(phaseModels)
    .filter((title) => !phases.some((phase) => phase.title === title))
    .map(
      (title) =>
        `phaseModels names ${JSON.stringify(title)}, but the dry run met no phase with exactly that title.`,
    );
}

import { z } from "zod";
import { runOptionsSchema } from "@/server/core/runs/run-options";
import { MusterError } from "@/server/core/errors";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { findLatestCompleted, nameOfWorkflow } from "@/server/measurements/baselines";
import { findMeasurement } from "@/server/measurements/find-measurement";
import { readMeasurement, type WorkflowKey } from "@/server/measurements/read-measurement";
import { measurementReport } from "@/server/measurements/report-measurement";
import type { Context } from "@/server/platform/platform";
import type { ToolAnswer, ToolScope } from "./define-tool";
import { followingStep } from "./run-answer";

const LISTED_TRIALS = 50;

export const judgeModelInput = runOptionsSchema.shape.model.describe(
  "The provider/model that decides Judge: criteria. The default is the project's model",
);

export const workflowInput = z
  .string()
  .trim()
  .max(500)
  .describe(
    "A saved workflow's name, a workflow.md's title, a skill's name, or the path of any of them in the project",
  );

export async function answerForMeasurement(ctx: Context, scope: ToolScope, id: string): Promise<ToolAnswer> {
  const measurement = await readMeasurement(ctx, { id });
  return describeMeasurement(measurement, nextStep(measurement, scope));
}

/** Of bounded size: the first trials only, and no roadmap, which workflow_failures gives. */
export function describeMeasurement(
  measurement: MeasurementDetail,
  next: string,
): ToolAnswer & { data: object } {
  const { trials, roadmap, ...rest } = measurement;
  const listed = trials
    .slice(0, LISTED_TRIALS)
    .map(({ index, fixture, task, verification, outcome, score, category, runId }) => {
      return { index, fixture, task, verification, outcome, score, category, runId };
    });
  return {
    text: [measurementReport(measurement), measurement.missingWorker, next].filter(Boolean).join("\n\n"),
    data: { ...rest, fixtures: rest.fixtures.slice(0, LISTED_TRIALS), trials: listed, next },
  };
}

/** What the agent should do about a measurement as it stands. */
export function nextStep(measurement: MeasurementDetail, scope: ToolScope): string {
  const { id, status, stoppedFor, rivalId, failed, unverified } = measurement;
  switch (status) {
    case "awaiting-approval":
    case "running":
    case "stopping":
      return followingStep(measurement, scope);
    case "declined":
      return "It will not run. Do not propose it again unless the user asks.";
    case "stopped":
      return stoppedFor === "person"
        ? "A person stopped it. Do not propose it again unless the user asks."
        : "It reached a cost cap, which only a person can raise. Tell the user.";
    case "failed":
      return "It could not measure. Mend the cause, and propose it again.";
    case "completed":
      if (rivalId !== null)
        return `workflow_compare with beforeId ${rivalId} and afterId ${id} gives the details.`;
      return [
        "Give the user the rate with its count and interval: few trials leave it uncertain.",
        failed > 0 && "workflow_failures says why trials failed.",
        unverified > 0 &&
          `Unverified trials had a broken check, which the user can repeat: muster verify ${id}`,
      ]
        .filter(Boolean)
        .join(" ");
  }
}

export async function keyOf(ctx: Context, { projectId }: ToolScope, name: string): Promise<WorkflowKey> {
  return { projectId, workflow: await nameOfWorkflow(ctx, { projectId, workflow: { name } }) };
}

/** Refuses a measurement of another project: an agent reaches only the work of its own. */
export async function ownMeasurement(ctx: Context, scope: ToolScope, id: string): Promise<string> {
  if ((await findMeasurement(ctx.db, id)).projectId === scope.projectId) return id;
  throw new MusterError("not-found", `${id} belongs to another project. Ask from that project.`);
}

/** The measurement with this id, or else that workflow's latest. */
export async function chooseMeasurement(
  ctx: Context,
  scope: ToolScope,
  { id, name }: { id?: string; name?: string },
): Promise<string> {
  if (id !== undefined) return ownMeasurement(ctx, scope, id);
  if (name !== undefined) return (await findLatestCompleted(ctx, await keyOf(ctx, scope, name))).id;
  throw new MusterError("invalid-input", "Give id (a measurement's) or name (a workflow's).");
}

import { MusterError } from "@/server/core/errors";
import type { StepDetail, StepSummary } from "@/server/core/runs/step-view";
import { opaqueFromStored } from "@/server/core/stored";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { requestOf, STEP_BODY, toStepSummary } from "./stored-step";

export async function readSteps(db: Tx, runId: string, afterRevision = -1): Promise<StepSummary[]> {
  const steps = await db.stepCall.findMany({
    where: { runId, revision: { gt: afterRevision } },
    omit: STEP_BODY,
    orderBy: { position: "asc" },
  });
  return steps.map(toStepSummary);
}

export async function readStep({ db }: Context, input: { stepId: string }): Promise<StepDetail> {
  const step = await db.stepCall.findUnique({ where: { id: input.stepId } });
  if (!step)
    throw new MusterError("not-found", `There is no step "${input.stepId}". The run's page lists them.`);
  return {
    ...toStepSummary(step),
    request: requestOf(step),
    value: step.valueJson === null ? null : opaqueFromStored(step.valueJson),
    outputTail: step.outputTail,
  };
}

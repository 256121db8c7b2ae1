import { isDeepStrictEqual } from "node:util";
import { type Actor, requirePerson, requireRole } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { viewQuotaWait } from "@/server/core/runs/quota-wait";
import { type ResumeOptions, resumeOptionsSchema } from "@/server/core/runs/run-options";
import { canResume, describeStatus, OPEN_CALL_STATUSES } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { validate } from "@/server/core/validate";
import { wakeJob } from "@/server/jobs/wake-job";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { announceWork } from "@/server/work/announce";
import { checkSecondPerson } from "@/server/work/approver";
import { auditWork } from "@/server/work/audit";
import { transitionWork } from "@/server/work/transition";
import { findRun, type RunRow } from "./find-run";
import { runLifeCycle } from "./life-cycle";
import { summarizeRun } from "./read-run";
import { settingsOf, withOptions } from "./run-settings";

/**
 * Starts a new attempt that keeps every answer. Failed and unfinished calls run again. A run that
 * waits for quota only tries again at once.
 */
export async function resumeRun(
  ctx: Context,
  input: { id: string; options?: ResumeOptions },
): Promise<RunSummary> {
  const { actor } = ctx;
  requireRole(actor, "member", "resume a run");
  const options = validate(resumeOptionsSchema, input.options ?? {});
  const isChanged = Object.values<unknown>(options).some((value) => value !== undefined);
  if (isChanged) requirePerson(actor, "member", "change a run's caps or models");

  const resumed = await ctx.db.$transaction(async (tx) => {
    await wakeJob(ctx, tx, runLifeCycle.job(await findRun(tx, input.id)));
    const run = await findRun(tx, input.id);
    if (viewQuotaWait(run) && !isChanged) return run;
    checkResumable(run);
    if (!run.dryRun && exceedsApproval(run, options))
      await checkSecondPerson(tx, actor, run, "raise a run's caps or change its models");
    await auditWork(tx, runLifeCycle, run, {
      actor,
      verb: "resume",
      didWhat: isChanged ? "changed the limits of, and resumed," : "resumed",
    });
    return startNextAttempt(tx, actor, run, { options });
  });
  await announceWork(ctx, runLifeCycle, resumed);
  return summarizeRun(ctx, resumed);
}

/** With `keepsFailures`, only the failed agents that someone has retried are asked again. */
export async function startNextAttempt(
  tx: Tx,
  actor: Actor,
  run: RunRow,
  { options = {}, keepsFailures = false }: { options?: ResumeOptions; keepsFailures?: boolean },
): Promise<RunRow> {
  const tally = await carryForward(tx, run, keepsFailures);
  const columns = { ...withOptions(run, options), ...tally, attempt: run.attempt + 1, errorJson: null };
  return transitionWork(tx, runLifeCycle, run, { status: "running", actor, columns });
}

function checkResumable(run: RunRow): void {
  if (run.parentId !== null) {
    throw new MusterError(
      "conflict",
      "This run is part of a measurement, whose trials get one attempt each.",
    );
  }
  if (canResume(run.status)) return;
  if (viewQuotaWait(run))
    throw new MusterError(
      "conflict",
      "This run is waiting for quota. Stop it, and then resume it with the changes.",
    );
  throw new MusterError(
    "conflict",
    `This run is ${describeStatus(run.status)}. Only a paused, stopped, failed or partial run can be resumed.`,
  );
}

/** Lower caps, and choices that only repeat what the run has, stay within what was approved. */
function exceedsApproval(run: RunRow, options: ResumeOptions): boolean {
  const after = withOptions(run, options);
  const models = (choices: { settingsJson: string }): unknown[] => {
    const { model, phaseModels, runtime, isModelDefault } = settingsOf(choices);
    // An outside runtime may put its own default in the place of Muster's.
    return [runtime !== "builtin" && isModelDefault ? null : model, phaseModels];
  };
  return (
    after.maxAgents > run.maxAgents ||
    (after.maxCostUsd ?? Infinity) > (run.maxCostUsd ?? Infinity) ||
    !isDeepStrictEqual(models(after), models(run))
  );
}

/** Moves answers and pending calls into the next attempt, and forgets the outcomes that Resume clears. */
async function carryForward(tx: Tx, run: RunRow, keepsFailures: boolean) {
  const runId = run.id;
  const next = { lastAttempt: run.attempt + 1, revision: run.revision + 1 };
  const answered = await tx.agentCall.updateMany({
    where: { runId, status: "answered" },
    data: { ...next, isReused: true },
  });
  const pending = await tx.agentCall.updateMany({
    where: { runId, status: { in: OPEN_CALL_STATUSES } },
    data: next,
  });
  const failures = { runId, status: "failed", lastAttempt: run.attempt, retriedByName: null };
  const failed = keepsFailures
    ? await tx.agentCall.updateMany({ where: failures, data: next })
    : { count: 0 };
  await tx.runStep.deleteMany({ where: { runId, OR: [{ releaseOrder: null }, { error: { not: null } }] } });
  await tx.stepCall.deleteMany({ where: { runId, status: "failed" } });
  await tx.runResult.deleteMany({ where: { runId } });
  await tx.runFindings.deleteMany({ where: { runId } });
  return {
    findingsJson: null,
    agentsTotal: answered.count + pending.count + failed.count,
    agentsAnswered: answered.count,
    agentsReused: answered.count,
    agentsFailed: failed.count,
  };
}

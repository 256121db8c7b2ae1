import { requirePerson } from "@/server/core/team/actor";
import type { Category } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { hasEnded } from "@/server/core/runs/run-status";
import { wakeJob } from "@/server/jobs/wake-job";
import type { Tx } from "@/server/platform/database";
import { checkCanStart } from "@/server/runs/check-can-start";
import type { Context } from "@/server/platform/platform";
import { announceWork, workTopic } from "@/server/work/announce";
import { checkSecondPerson } from "@/server/work/approver";
import { auditWork } from "@/server/work/audit";
import { transitionWork } from "@/server/work/transition";
import { roleOf, sidesOf } from "@/server/core/measurements/measurement-role";
import { recountTrials } from "./count-trials";
import { findLead, findMeasurement } from "./find-measurement";
import { measurementLifeCycle } from "./life-cycle";
import { IMPORTED, readPinnedSubject } from "./pinned-subject";
import { readMeasurement } from "./read-measurement";
import { writeResultFiles } from "./standing";
import { categoryRun } from "./trial-runs";

/** Checks the unverified trials again, without running their tasks. */
export function verifyAgain(ctx: Context, input: { id: string }): Promise<MeasurementDetail> {
  const action = { toDo: "verify trials again", verb: "verify", didWhat: "verified again", asksModel: false };
  return reopen(ctx, input.id, action, async (tx, ids) => {
    const { count } = await tx.trial.updateMany({
      where: { measurementId: { in: ids }, outcome: "unverified" },
      data: { outcome: null, verification: null, verifyRunId: null, judgeRunId: null, reason: null },
    });
    if (count === 0) throw new MusterError("conflict", "This measurement has no unverified trials.");
    for (const id of ids) await recountTrials(tx, id);
  });
}

/** Asks a model for the category of each failure where the rules are unsure. The measurement's caps bind it. */
export async function askModelForCategories(ctx: Context, input: { id: string }): Promise<MeasurementDetail> {
  const action = { toDo: "ask a model", verb: "ask-model", didWhat: "asked a model about", asksModel: true };
  requirePerson(ctx.actor, "member", action.toDo);
  const subject = await readPinnedSubject(ctx.db, (await findLead(ctx.db, input.id)).id);
  await checkCanStart(ctx, categoryRun(subject, 1, ""));
  return reopen(ctx, input.id, action, async (tx, ids) => {
    const where = { measurementId: { in: ids }, isUnsure: true };
    const { count } = await tx.trial.updateMany({ where, data: { categoryRunId: null } });
    if (count === 0) throw new MusterError("conflict", "The rules are sure of each of its failures.");
  });
}

/** Sets an ended measurement to work again. Afterward it returns to the status that it had. */
async function reopen(
  ctx: Context,
  id: string,
  { toDo, verb, didWhat, asksModel }: { toDo: string; verb: string; didWhat: string; asksModel: boolean },
  prepare: (tx: Tx, ids: string[]) => Promise<void>,
): Promise<MeasurementDetail> {
  requirePerson(ctx.actor, "member", toDo);
  const lead = await ctx.db.$transaction(async (tx) => {
    const ended = await findLead(tx, id);
    const { status, reason, stoppedFor } = ended;
    if (roleOf(ended).name === "imported") throw new MusterError("conflict", IMPORTED);
    if (!hasEnded(status))
      throw new MusterError("conflict", `This measurement has not ended. Wait for it, then ${toDo}.`);
    await checkSecondPerson(tx, ctx.actor, ended, toDo);
    await wakeJob(ctx, tx, measurementLifeCycle.job(ended));
    await prepare(tx, sidesOf(ended));
    await auditWork(tx, measurementLifeCycle, ended, { actor: ctx.actor, verb, didWhat });
    const returnsToJson = JSON.stringify({ status, reason, stoppedFor, asksModel });
    return transitionWork(tx, measurementLifeCycle, ended, {
      status: "running",
      columns: { returnsToJson, attempt: ended.attempt + 1 },
    });
  });
  await announceWork(ctx, measurementLifeCycle, lead);
  return readMeasurement(ctx, { id });
}

export async function correctCategory(
  ctx: Context,
  input: { id: string; indexes: number[]; category: Category },
): Promise<MeasurementDetail> {
  const { actor } = ctx;
  const { id, category } = input;
  requirePerson(actor, "member", "correct a category");
  const indexes = [...new Set(input.indexes)];
  await ctx.db.$transaction(async (tx) => {
    const measurement = await findMeasurement(tx, id);
    const { count } = await tx.trial.updateMany({
      where: { measurementId: id, index: { in: indexes }, outcome: "failed" },
      data: { category, decidedBy: "person", correctedByName: actor.name, isUnsure: false },
    });
    if (count < indexes.length)
      throw new MusterError("invalid-input", "Only a failed trial has a category. Give the number of one.");
    await recountTrials(tx, id);
    await auditWork(tx, measurementLifeCycle, measurement, {
      actor,
      verb: "correct",
      didWhat: `corrected a category to ${category} in`,
    });
  });
  return announceAmendment(ctx, id);
}

/** Brings pages and result files in line with a change to a measurement's trials. */
export async function announceAmendment(ctx: Context, id: string): Promise<MeasurementDetail> {
  ctx.signals.send(workTopic(id));
  const corrected = await findMeasurement(ctx.db, id);
  const isOfLoop = roleOf(corrected).name === "optimization-side";
  if (hasEnded(corrected.status))
    await writeResultFiles(ctx, isOfLoop ? corrected : await findLead(ctx.db, id));
  return readMeasurement(ctx, { id });
}

import { requirePerson } from "@/server/core/team/actor";
import type { Category } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { hasEnded } from "@/server/core/runs/run-status";
import { wakeJob } from "@/server/jobs/wake-job";
import type { Context } from "@/server/platform/platform";
import { announceWork, workTopic } from "@/server/work/announce";
import { checkSecondPerson } from "@/server/work/approver";
import { auditWork } from "@/server/work/audit";
import { transitionWork } from "@/server/work/transition";
import { roleOf, sidesOf } from "@/server/core/measurements/measurement-role";
import { recountTrials } from "./count-trials";
import { findLead, findMeasurement } from "./find-measurement";
import { measurementLifeCycle } from "./life-cycle";
import { IMPORTED } from "./pinned-subject";
import { readMeasurement } from "./read-measurement";
import { writeResultFiles } from "./standing";

/** Checks the unverified trials again, without running their tasks. */
export async function verifyAgain(ctx: Context, input: { id: string }): Promise<MeasurementDetail> {
  requirePerson(ctx.actor, "member", "verify trials again");
  const lead = await ctx.db.$transaction(async (tx) => {
    const ended = await findLead(tx, input.id);
    const { status, reason, stoppedFor } = ended;
    if (roleOf(ended).name === "imported") throw new MusterError("conflict", IMPORTED);
    if (!hasEnded(status))
      throw new MusterError("conflict", "This measurement has not ended. Wait for it, then verify again.");
    await checkSecondPerson(tx, ctx.actor, ended, "verify trials again");
    await wakeJob(ctx, tx, measurementLifeCycle.job(ended));
    const { count } = await tx.trial.updateMany({
      where: { measurementId: { in: sidesOf(ended) }, outcome: "unverified" },
      data: { outcome: null, verification: null, verifyRunId: null, judgeRunId: null, reason: null },
    });
    if (count === 0) throw new MusterError("conflict", "This measurement has no unverified trials.");
    for (const id of sidesOf(ended)) await recountTrials(tx, id);
    await auditWork(tx, measurementLifeCycle, ended, {
      actor: ctx.actor,
      verb: "verify",
      didWhat: "verified again",
    });
    const returnsToJson = JSON.stringify({ status, reason, stoppedFor });
    return transitionWork(tx, measurementLifeCycle, ended, {
      status: "running",
      columns: { returnsToJson, attempt: ended.attempt + 1 },
    });
  });
  await announceWork(ctx, measurementLifeCycle, lead);
  return readMeasurement(ctx, input);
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
  ctx.signals.send(workTopic(id));
  const corrected = await findMeasurement(ctx.db, id);
  const isOfLoop = roleOf(corrected).name === "optimization-side";
  if (hasEnded(corrected.status))
    await writeResultFiles(ctx, isOfLoop ? corrected : await findLead(ctx.db, id));
  return readMeasurement(ctx, input);
}

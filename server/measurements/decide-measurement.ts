import { requirePerson, SYSTEM_ACTOR } from "@/server/core/team/actor";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { type RunOptions, runOptionsSchema } from "@/server/core/runs/run-options";
import { alreadyDecided } from "@/server/core/runs/run-status";
import { validate } from "@/server/core/validate";
import { wakeJob } from "@/server/jobs/wake-job";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { checkApprover, checkCanStart } from "@/server/runs/decide-run";
import { settingsOf, withOptions } from "@/server/runs/run-settings";
import { findLead, measurementJob, type MeasurementRow, sidesOf } from "./find-measurement";
import { type MeasurementDraft, readPinnedSubject } from "./pinned-subject";
import { readMeasurement, toMeasurementSummary } from "./read-measurement";
import { reportMeasurement } from "./report-measurement";
import { announceMeasurement, auditMeasurement, transitionMeasurement } from "./transition";
import { modelRunsOf } from "./trial-runs";
import { checkDistinct, variantOf, withRealModel } from "./variants";

export async function approveMeasurement(
  ctx: Context,
  input: { id: string; options?: RunOptions },
): Promise<MeasurementDetail> {
  requirePerson(ctx.actor, "member", "approve a measurement");
  const proposed = await findLead(ctx.db, input.id);
  if (proposed.status !== "awaiting-approval") throw alreadyDecided("measurement", proposed);
  const options = validate(runOptionsSchema, input.options ?? {});
  const pinned = await Promise.all(sidesOf(proposed).map((id) => readPinnedSubject(ctx.db, id)));
  const sides = await Promise.all(pinned.map((side) => withRealModel(ctx, withChoices(side, options))));
  if (proposed.peerIds !== null) checkDistinct(sides);
  for (const side of sides) await checkCanMeasure(ctx, side, proposed.proposerId);

  const started = await ctx.db.$transaction(async (tx) => {
    const measurement = await startMeasurement(ctx, tx, proposed);
    for (const side of sides) {
      const { id, settings, maxCostUsd } = side;
      const data = { settingsJson: JSON.stringify(settings), maxCostUsd, variant: variantOf(side) };
      await tx.measurement.updateMany({ where: { id }, data });
    }
    return measurement;
  });
  await announceMeasurement(ctx, started);
  return readMeasurement(ctx, input);
}

export async function declineMeasurement(ctx: Context, input: { id: string }): Promise<MeasurementDetail> {
  requirePerson(ctx.actor, "member", "decline a measurement");
  const declined = await ctx.db.$transaction(async (tx) => decline(ctx, tx, await findLead(tx, input.id)));
  await announceMeasurement(ctx, declined);
  return readMeasurement(ctx, input);
}

export async function decline(
  { actor }: Context,
  tx: Tx,
  measurement: MeasurementRow,
): Promise<MeasurementRow> {
  if (measurement.status !== "awaiting-approval") throw alreadyDecided("measurement", measurement);
  await auditMeasurement(tx, actor, measurement, "decline", "declined");
  const declined = await transitionMeasurement(tx, measurement, {
    status: "declined",
    reason: `Declined by ${actor.name}`,
    columns: { deciderName: actor.name },
  });
  await reportMeasurement(tx, { ...toMeasurementSummary(declined, ""), roadmap: [], peers: [] });
  return declined;
}

/**
 * Sets a proposed measurement going. The caller has checked that it may, and announces it after the commit. One
 * with a parent gets no job: the parent's driver runs its trials.
 */
export async function startMeasurement(
  ctx: Context,
  tx: Tx,
  proposed: MeasurementRow,
): Promise<MeasurementRow> {
  if (proposed.parentId === null) {
    await wakeJob(ctx, tx, measurementJob(proposed));
    await auditMeasurement(tx, ctx.actor, proposed, "approve", "approved");
  }
  return transitionMeasurement(tx, proposed, { status: "running", columns: { deciderName: ctx.actor.name } });
}

/** Refuses an approval that this person may not give, or whose trials could not call a model. */
export async function checkCanMeasure(
  ctx: Context,
  draft: MeasurementDraft,
  proposerId: string,
): Promise<void> {
  checkApprover(ctx, draft.project, proposerId);
  await checkModels(ctx, draft);
}

export async function checkModels(ctx: Context, draft: MeasurementDraft): Promise<void> {
  const system = { ...ctx, actor: SYSTEM_ACTOR };
  for (const run of modelRunsOf(draft)) await checkCanStart(system, { ...run, proposerId: "" });
}

/** A draft after its approver's choices. */
export function withChoices<Draft extends MeasurementDraft>(draft: Draft, options: RunOptions): Draft {
  const { settings } = draft;
  const { maxCostUsd, maxAgents, ...choices } = withOptions(
    {
      settingsJson: JSON.stringify(settings.run),
      maxAgents: settings.maxAgents,
      maxCostUsd: draft.maxCostUsd,
    },
    options,
  );
  return { ...draft, maxCostUsd, settings: { ...settings, maxAgents, run: settingsOf(choices) } };
}

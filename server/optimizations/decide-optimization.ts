import { requirePerson, SYSTEM_ACTOR } from "@/server/core/team/actor";
import type { OptimizationOptions } from "@/server/core/optimizations/optimization-options";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { type RunOptions, runOptionsSchema } from "@/server/core/runs/run-options";
import { alreadyDecided } from "@/server/core/runs/run-status";
import { validate } from "@/server/core/validate";
import { wakeJob } from "@/server/jobs/wake-job";
import { checkCanMeasure, startMeasurement, withChoices } from "@/server/measurements/decide-measurement";
import { findMeasurement } from "@/server/measurements/find-measurement";
import {
  type MeasurementDraft,
  type PinnedSubject,
  readPinnedSubject,
} from "@/server/measurements/pinned-subject";
import { transitionMeasurement } from "@/server/measurements/transition";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { checkCanStart } from "@/server/runs/decide-run";
import { findOptimization, optimizationJob, type OptimizationRow, optionsOf } from "./find-optimization";
import { fixerRun, hasFixer } from "./fixer-run";
import { readOptimization } from "./read-optimization";
import { announceOptimization, auditOptimization, transitionOptimization } from "./transition";

export async function approveOptimization(
  ctx: Context,
  input: { id: string; options?: RunOptions },
): Promise<OptimizationDetail> {
  requirePerson(ctx.actor, "member", "approve an optimization");
  const proposed = await findOptimization(ctx.db, input.id);
  if (proposed.status !== "awaiting-approval") throw alreadyDecided("optimization", proposed);
  const draft = await draftWith(ctx.db, proposed, validate(runOptionsSchema, input.options ?? {}));
  await checkCanOptimize(ctx, draft, optionsOf(proposed), proposed.proposerId);

  await ctx.db.$transaction(async (tx) => {
    await startOptimization(ctx, tx, { ...proposed, maxCostUsd: draft.maxCostUsd });
    const data = { settingsJson: JSON.stringify(draft.settings) };
    await tx.measurement.updateMany({ where: { id: draft.id }, data });
  });
  await announceOptimization(ctx, proposed.id);
  return readOptimization(ctx, input);
}

export async function declineOptimization(ctx: Context, input: { id: string }): Promise<OptimizationDetail> {
  requirePerson(ctx.actor, "member", "decline an optimization");
  await ctx.db.$transaction(async (tx) => decline(ctx, tx, await findOptimization(tx, input.id)));
  await announceOptimization(ctx, input.id);
  return readOptimization(ctx, input);
}

export async function decline({ actor }: Context, tx: Tx, proposed: OptimizationRow): Promise<void> {
  if (proposed.status !== "awaiting-approval") throw alreadyDecided("optimization", proposed);
  const reason = `Declined by ${actor.name}`;
  const change = { status: "declined", reason, columns: { deciderName: actor.name } } as const;
  await auditOptimization(tx, actor, proposed, "decline", "declined");
  await transitionOptimization(tx, proposed, change);
  await transitionMeasurement(tx, await findMeasurement(tx, proposed.baselineId), change);
}

/** Sets a proposed optimization going. The caller has checked that it may, and announces it after the commit. */
export async function startOptimization(ctx: Context, tx: Tx, proposed: OptimizationRow): Promise<void> {
  await wakeJob(ctx, tx, optimizationJob(proposed));
  await auditOptimization(tx, ctx.actor, proposed, "approve", "approved");
  const columns = { deciderName: ctx.actor.name, maxCostUsd: proposed.maxCostUsd };
  await transitionOptimization(tx, proposed, { status: "running", columns });
  await startMeasurement(ctx, tx, await findMeasurement(tx, proposed.baselineId));
}

/** What it pins after an approver's choices, with the cap of the whole loop. */
export async function draftWith(tx: Tx, row: OptimizationRow, options: RunOptions): Promise<PinnedSubject> {
  return withChoices(
    { ...(await readPinnedSubject(tx, row.baselineId)), maxCostUsd: row.maxCostUsd },
    options,
  );
}

/** No model at all is allowed, as recovery, spacing and confirming a target need none. One that cannot work is not. */
export async function checkCanOptimize(
  ctx: Context,
  draft: MeasurementDraft,
  { baselineOnly }: OptimizationOptions,
  proposerId: string,
): Promise<void> {
  await checkCanMeasure(ctx, draft, proposerId);
  if (baselineOnly || !(await hasFixer(ctx, draft))) return;
  await checkCanStart({ ...ctx, actor: SYSTEM_ACTOR }, { ...fixerRun(draft, 1, "Fix it."), proposerId: "" });
}

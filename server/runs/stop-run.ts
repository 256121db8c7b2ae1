import { requireRole } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { canStop, OPEN_CALL_STATUSES } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { evictLapsedHolder } from "@/server/jobs/lease";
import { announceJob, wakeJob } from "@/server/jobs/wake-job";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { endCommandsOf } from "@/server/platform/processes";
import { auditRun } from "./audit-run";
import { decline } from "./decide-run";
import { findRun, jobOf, type RunRow } from "./find-run";
import { summarizeRun } from "./read-run";
import { runTopic, transitionRun } from "./transition";

/**
 * Can be repeated, and leaves an ended run as it is. A held run reads `stopping` until its worker has ended every
 * command. With no worker it stops here. A plan that awaits approval is withdrawn.
 */
export async function stopRun(ctx: Context, input: { id: string }): Promise<RunSummary> {
  requireRole(ctx.actor, "member", "stop a run");
  const { db } = ctx;
  const before = await findRun(db, input.id);
  if (before.status !== "awaiting-approval" && !canStop(before.status)) return summarizeRun(ctx, before);

  const { run, isUnheld } = await db.$transaction((tx) => requestStop(ctx, tx, before));
  if (isUnheld) await finishUnheldStop(ctx, run);
  await announceJob(ctx, run.id);
  ctx.signals.send(runTopic(run.id));
  return summarizeRun(ctx, await findRun(db, run.id));
}

async function requestStop(
  ctx: Context,
  tx: Tx,
  before: RunRow,
): Promise<{ run: RunRow; isUnheld: boolean }> {
  const { actor } = ctx;
  // The job is woken even when nobody holds it, so that the next worker sweeps up its worktrees.
  await wakeJob({ ...ctx, drivesOwnWork: false }, tx, jobOf(before));
  const run = await findRun(tx, before.id);
  if (run.status === "awaiting-approval") return { run: await decline(ctx, tx, run), isUnheld: false };
  if (!canStop(run.status)) return { run, isUnheld: false };

  const isUnheld = await evictLapsedHolder(ctx, tx, run.id);
  if (run.status === "stopping") return { run, isUnheld };
  await auditRun(tx, actor, run, "stop", "stopped");
  const status = run.status === "paused" ? "stopped" : "stopping";
  return {
    run: await transitionRun(tx, run, { status, reason: `Stopped by ${actor.name}`, actor }),
    isUnheld,
  };
}

async function finishUnheldStop(ctx: Context, run: RunRow): Promise<void> {
  await endCommandsOf(ctx.env, run.id);
  await ctx.db.$transaction(async (tx) => {
    if (await evictLapsedHolder(ctx, tx, run.id)) await finishStop(tx, await findRun(tx, run.id));
  });
}

/** The second half of a stop, once the run's commands have ended. */
export async function finishStop(tx: Tx, run: RunRow): Promise<void> {
  if (run.status === "stopping") await transitionRun(tx, run, { status: "stopped", reason: run.reason });
}

/** Fails one agent, so that the script gets `null` for it. The others go on. */
export async function cancelAgent(ctx: Context, input: { callId: string }): Promise<void> {
  requireRole(ctx.actor, "member", "cancel an agent");
  const call = await ctx.db.agentCall.findUnique({ where: { id: input.callId }, select: { runId: true } });
  if (!call)
    throw new MusterError("not-found", `There is no agent "${input.callId}". The run's page lists them.`);
  await ctx.db.$transaction(async (tx) => {
    const run = await findRun(tx, call.runId);
    await wakeJob(ctx, tx, jobOf(run));
    const { count } = await tx.agentCall.updateMany({
      where: { id: input.callId, status: { in: OPEN_CALL_STATUSES } },
      data: { cancelledByName: ctx.actor.name },
    });
    if (count === 0) throw new MusterError("conflict", "This agent has already ended.");
    await auditRun(tx, ctx.actor, run, "cancel-agent", "cancelled an agent of");
  });
  await announceJob(ctx, call.runId);
}

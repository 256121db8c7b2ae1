import { requireRole } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { OPEN_CALL_STATUSES } from "@/server/core/runs/run-status";
import { announceJob, wakeJob } from "@/server/jobs/wake-job";
import type { Context } from "@/server/platform/platform";
import { auditWork } from "@/server/work/audit";
import { findRun } from "./find-run";
import { runLifeCycle } from "./life-cycle";

/** Fails one agent, so that the script gets `null` for it. The others go on. */
export async function cancelAgent(ctx: Context, input: { callId: string }): Promise<void> {
  requireRole(ctx.actor, "member", "cancel an agent");
  const call = await ctx.db.agentCall.findUnique({ where: { id: input.callId }, select: { runId: true } });
  if (!call)
    throw new MusterError("not-found", `There is no agent "${input.callId}". The run's page lists them.`);
  await ctx.db.$transaction(async (tx) => {
    const run = await findRun(tx, call.runId);
    await wakeJob(ctx, tx, runLifeCycle.job(run));
    const { count } = await tx.agentCall.updateMany({
      where: { id: input.callId, status: { in: OPEN_CALL_STATUSES } },
      data: { cancelledByName: ctx.actor.name },
    });
    if (count === 0) throw new MusterError("conflict", "This agent has already ended.");
    await auditWork(tx, runLifeCycle, run, {
      actor: ctx.actor,
      verb: "cancel-agent",
      didWhat: "cancelled an agent of",
    });
  });
  await announceJob(ctx, call.runId);
}

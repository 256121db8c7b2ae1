import { MusterError } from "@/server/core/errors";
import { OPEN_CALL_STATUSES } from "@/server/core/runs/run-status";
import { requireRole } from "@/server/core/team/actor";
import { announceJob } from "@/server/jobs/wake-job";
import type { Context } from "@/server/platform/platform";
import { runLifeCycle } from "@/server/runs/life-cycle";
import { auditWork } from "@/server/work/audit";
import { type AgentRef, lockAgent } from "./find-agent";
import type { AgentReceipt } from "./steer-agent";

/** Fails one agent, so that the script gets `null` for it. The others go on. */
export async function cancelAgent(ctx: Context, input: AgentRef): Promise<AgentReceipt> {
  const { actor } = ctx;
  requireRole(actor, "member", "stop an agent");
  const receipt = await ctx.db.$transaction(async (tx) => {
    const { run, call } = await lockAgent(ctx, tx, input, OPEN_CALL_STATUSES);
    if (!OPEN_CALL_STATUSES.includes(call.status))
      throw new MusterError("conflict", "This agent has already ended.");
    if (call.retriedByName !== null)
      throw new MusterError("conflict", `${call.retriedByName} is having this agent start over. Try again.`);
    await tx.agentCall.updateMany({ where: { id: call.id }, data: { cancelledByName: actor.name } });
    const didWhat = `stopped the agent "${call.label}" of`;
    await auditWork(tx, runLifeCycle, run, { actor, verb: "cancel-agent", didWhat });
    return { id: call.id, label: call.label, runId: run.id, runStatus: run.status };
  });
  await announceJob(ctx, receipt.runId);
  return receipt;
}

import { MusterError } from "@/server/core/errors";
import { requireRole } from "@/server/core/team/actor";
import type { Context } from "@/server/platform/platform";
import { runLifeCycle } from "@/server/runs/life-cycle";
import { startNextAttempt } from "@/server/runs/resume-run";
import { announceWork } from "@/server/work/announce";
import { auditWork } from "@/server/work/audit";
import { type AgentRef, lockAgent } from "./find-agent";
import { whyNotRetry } from "./refusals";
import type { AgentReceipt } from "./steer-agent";

/**
 * Has a working or failed agent start over from its prompt, as a new call under the run's caps. A run that is not
 * going is resumed, and its other failed agents stay failed.
 */
export async function retryAgent(ctx: Context, input: AgentRef): Promise<AgentReceipt> {
  const { actor } = ctx;
  requireRole(actor, "member", "retry an agent");
  const { run, call } = await ctx.db.$transaction(async (tx) => {
    const found = await lockAgent(ctx, tx, input, ["running", "failed", "cancelled"]);
    const { run, call } = found;
    const refusal = whyNotRetry(run, call);
    if (refusal) throw new MusterError("conflict", refusal);
    await tx.agentCall.updateMany({ where: { id: call.id }, data: { retriedByName: actor.name } });
    const didWhat = `retried the agent "${call.label}" of`;
    await auditWork(tx, runLifeCycle, run, { actor, verb: "retry-agent", didWhat });
    if (run.status === "running") return found;
    return { call, run: await startNextAttempt(tx, actor, run, { keepsFailures: true }) };
  });
  await announceWork(ctx, runLifeCycle, run);
  return { id: call.id, label: call.label, runId: run.id, runStatus: run.status };
}

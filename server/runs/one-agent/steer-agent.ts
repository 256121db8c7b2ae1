import { MAX_STEERING_LENGTH } from "@/server/core/agents/steering";
import { MusterError } from "@/server/core/errors";
import { OPEN_CALL_STATUSES, type RunStatus } from "@/server/core/runs/run-status";
import { requirePerson } from "@/server/core/team/actor";
import { count } from "@/server/core/text/text";
import { announceJob } from "@/server/jobs/wake-job";
import type { Context } from "@/server/platform/platform";
import { runLifeCycle } from "@/server/runs/life-cycle";
import { checkSecondPerson } from "@/server/work/approver";
import { auditWork } from "@/server/work/audit";
import { type AgentRef, lockAgent } from "./find-agent";
import { whyNotSteer } from "./refusals";

/** The agent that a request reached. */
export interface AgentReceipt {
  id: string;
  label: string;
  runId: string;
  runStatus: RunStatus;
}

/** Stores a message that the agent reads before its next model call, in whichever process it works. */
export async function steerAgent(ctx: Context, input: AgentRef & { text: string }): Promise<AgentReceipt> {
  const { actor } = ctx;
  requirePerson(actor, "member", "steer an agent");
  const text = input.text.trim();
  if (!text) throw new MusterError("invalid-input", "The message is empty. Write what the agent should do.");
  if (text.length > MAX_STEERING_LENGTH) {
    throw new MusterError(
      "invalid-input",
      `A message can have ${count(MAX_STEERING_LENGTH, "character")}. Put the rest in a file that the agent can read.`,
    );
  }
  const receipt = await ctx.db.$transaction(async (tx) => {
    const { run, call } = await lockAgent(ctx, tx, input, OPEN_CALL_STATUSES);
    const refusal = whyNotSteer(run, call);
    if (refusal) throw new MusterError("conflict", refusal);
    // A message is an instruction that the plan's approver never saw.
    await checkSecondPerson(tx, actor, run, "steer an agent");
    const number = (await tx.steering.count({ where: { runId: run.id } })) + 1;
    await tx.steering.createMany({
      data: { runId: run.id, number, callId: call.id, byName: actor.name, textJson: JSON.stringify(text) },
    });
    const didWhat = `sent a message to the agent "${call.label}" of`;
    await auditWork(tx, runLifeCycle, run, { actor, verb: "steer-agent", didWhat });
    return { id: call.id, label: call.label, runId: run.id, runStatus: run.status };
  });
  await announceJob(ctx, receipt.runId);
  return receipt;
}

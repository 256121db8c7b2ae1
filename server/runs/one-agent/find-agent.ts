import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import type { CallStatus } from "@/server/core/runs/run-status";
import { count } from "@/server/core/text/text";
import { wakeJob } from "@/server/jobs/wake-job";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { runLifeCycle } from "@/server/runs/life-cycle";
import { callsOfAttempt } from "@/server/runs/read-run";
import { describeNearest } from "@/server/runs/reuse/redo";

const LISTED_IDS = 5;
const CALL = {
  id: true,
  label: true,
  status: true,
  startedAt: true,
  cancelledByName: true,
  retriedByName: true,
} as const;

/** An agent by its id, or by its run and its label or id. */
export const agentRefSchema = z.union([
  z.object({ callId: z.string().max(200) }),
  z.object({ id: z.string().max(200), agent: z.string().max(1000) }),
]);
export type AgentRef = z.infer<typeof agentRefSchema>;

export interface FoundAgent {
  id: string;
  label: string;
  status: CallStatus;
  startedAt: Date | null;
  cancelledByName: string | null;
  retriedByName: string | null;
}

/**
 * Finds an agent of the latest attempt, and wakes its run. That locks the job, so the agent stays as it is found until
 * the transaction ends. Where several have the label, one whose status is among `preferred` is meant.
 */
export async function lockAgent(
  ctx: Context,
  tx: Tx,
  ref: AgentRef,
  preferred: CallStatus[],
): Promise<{ run: RunRow; call: FoundAgent }> {
  const [runId, name] = "callId" in ref ? [await runIdOf(tx, ref.callId), ref.callId] : [ref.id, ref.agent];
  await wakeJob(ctx, tx, runLifeCycle.job(await findRun(tx, runId)));
  const run = await findRun(tx, runId);
  const named = (await tx.agentCall.findMany({
    where: { ...callsOfAttempt(run.id, run.attempt), OR: [{ id: name }, { label: name }] },
    select: CALL,
    orderBy: { position: "asc" },
  })) as FoundAgent[];
  const fitting = named.filter(({ status }) => preferred.includes(status));
  if (fitting.length > 1) throw ambiguous(run, name, fitting);
  const call = fitting[0] ?? named.at(-1);
  if (call) return { run, call };
  throw await missing(tx, run, name);
}

async function runIdOf(tx: Tx, callId: string): Promise<string> {
  const call = await tx.agentCall.findUnique({ where: { id: callId }, select: { runId: true } });
  if (call) return call.runId;
  throw new MusterError("not-found", `There is no agent "${callId}". The run's page lists them.`);
}

function ambiguous(run: RunRow, name: string, calls: FoundAgent[]): MusterError {
  const ids = calls.slice(0, LISTED_IDS).map(({ id }) => id);
  return new MusterError(
    "invalid-input",
    `${count(calls.length, "agent")} have the label ${JSON.stringify(name)}. Name one by its id, such as ${ids.join(", ")}. "muster agents ${run.id}" lists them all.`,
  );
}

async function missing(tx: Tx, run: RunRow, name: string): Promise<MusterError> {
  if ((await tx.agentCall.count({ where: { id: name, runId: run.id } })) > 0)
    return new MusterError("conflict", "This agent has already ended, and the run has gone on without it.");
  const calls = await tx.agentCall.groupBy({ by: ["label"], where: callsOfAttempt(run.id, run.attempt) });
  const labels = calls.map(({ label }) => label);
  return new MusterError(
    "not-found",
    `No agent of ${run.id} has the label or id ${JSON.stringify(name)}. ${describeNearest(run.id, name, labels)}`,
  );
}

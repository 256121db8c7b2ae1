import { roundUsd } from "@/server/core/agents/usage";
import { judgeReturn } from "@/server/core/runs/run-status";
import { storeFindings, type Tracking } from "@/server/findings/track-findings";
import type { Lease } from "@/server/jobs/lease";
import type { Tx } from "@/server/platform/database";
import { inBatches } from "@/server/platform/in-batches";
import type { Platform } from "@/server/platform/platform";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { runLifeCycle } from "@/server/runs/life-cycle";
import { finishStop } from "@/server/runs/run-work";
import { announceEnding } from "@/server/work/announce";
import { transitionWork } from "@/server/work/transition";
import { recordSavings } from "@/server/spend/record-savings";
import { accountOfRun } from "@/server/spend/spend-account";
import type { Call } from "./journal";
import type { DriveEnding } from "./run-drive";

/** Gives a run the status that its drive ended with. A Stop that came first wins, and so does a retry. */
export async function endAttempt(
  platform: Platform,
  lease: Lease,
  ending: Exclude<DriveEnding, { type: "more" | "asking" }>,
  unasked?: Call[],
  tracking: Tracking | null = null,
): Promise<"done" | "more"> {
  const result = await lease.write(async (tx) => {
    const run = await findRun(tx, lease.id, { evenDeleted: true });
    if (run.status !== "running") return finishStop(tx, run);
    if (unasked && (await hasLateRetry(tx, run, unasked))) return "more";
    switch (ending.type) {
      case "returned":
        return recordReturn(tx, run, ending.resultJson, unasked ?? [], tracking);
      case "failed": {
        const columns = { errorJson: JSON.stringify(ending.error) };
        return transitionWork(tx, runLifeCycle, run, {
          status: "failed",
          reason: ending.error.message,
          columns,
        });
      }
      case "paused":
        return transitionWork(tx, runLifeCycle, run, {
          status: "paused",
          reason: ending.pause.message,
          columns: { pausedFor: ending.pause.cause },
        });
      case "stopped":
        return;
    }
  });
  if (result === "more") return result;
  await announceEnding(platform, runLifeCycle, await findRun(platform.db, lease.id, { evenDeleted: true }));
  return "done";
}

/** Whether a failed agent was retried just as the script ended. */
async function hasLateRetry(tx: Tx, run: RunRow, unasked: Call[]): Promise<boolean> {
  if (run.agentsFailed === 0) return false;
  const retried = await tx.agentCall.findMany({
    where: { runId: run.id, lastAttempt: run.attempt, status: "failed", retriedByName: { not: null } },
    select: { id: true },
  });
  return retried.some(({ id }) => !unasked.some((call) => call.id === id));
}

/** Calls from before a Resume or a retry that the script did not ask for this time stay out of the tally. */
async function recordReturn(
  tx: Tx,
  run: RunRow,
  valueJson: string,
  unasked: Call[],
  tracking: Tracking | null,
): Promise<void> {
  for (const ids of inBatches(unasked.map((call) => call.id))) {
    await tx.agentCall.updateMany({ where: { id: { in: ids } }, data: { lastAttempt: run.attempt - 1 } });
  }
  const unaskedAnswers = unasked.filter((call) => call.status === "answered");
  const tally = {
    total: run.agentsTotal - unasked.length,
    answered: run.agentsAnswered - unaskedAnswers.length,
    failed: run.agentsFailed - unasked.filter((call) => call.status === "failed").length,
    reused: run.agentsReused - unaskedAnswers.filter((call) => call.isReused).length,
  };
  await tx.runResult.createMany({ data: { runId: run.id, valueJson } });
  const savedUsd = roundUsd(unasked.reduce((left, call) => left - (call.savedUsd ?? 0), run.savedUsd));
  const unused = run.dryRun ? [] : unasked.filter((call) => call.originCallId !== null);
  if (unused.length > 0) await recordSavings(tx, await accountOfRun(tx, run), unused, -1);
  const columns = {
    agentsTotal: tally.total,
    agentsAnswered: tally.answered,
    agentsFailed: tally.failed,
    agentsReused: tally.reused,
    savedUsd,
    findingsJson:
      tracking &&
      JSON.stringify(await storeFindings(tx, { id: run.id, agentsFailed: tally.failed }, tracking)),
  };
  await transitionWork(tx, runLifeCycle, run, { ...judgeReturn(tally), columns });
}

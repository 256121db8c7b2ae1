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
import type { Call } from "./journal";
import type { DriveEnding } from "./run-drive";

/** Gives a run the status that its drive ended with. A Stop that came first wins. */
export async function endAttempt(
  platform: Platform,
  lease: Lease,
  ending: Exclude<DriveEnding, { type: "more" }>,
  unasked: Call[] = [],
  tracking: Tracking | null = null,
): Promise<"done"> {
  await lease.write(async (tx) => {
    const run = await findRun(tx, lease.id, { evenDeleted: true });
    if (run.status !== "running") return finishStop(tx, run);
    switch (ending.type) {
      case "returned":
        return recordReturn(tx, run, ending.resultJson, unasked, tracking);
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
  await announceEnding(platform, runLifeCycle, await findRun(platform.db, lease.id, { evenDeleted: true }));
  return "done";
}

/** Calls that Resume carried forward, but that the script did not ask for this time, stay out of the tally. */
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
  const unaskedAnswers = unasked.filter((call) => call.status === "answered").length;
  const tally = {
    total: run.agentsTotal - unasked.length,
    answered: run.agentsAnswered - unaskedAnswers,
    failed: run.agentsFailed,
    reused: run.agentsReused - unaskedAnswers,
  };
  await tx.runResult.createMany({ data: { runId: run.id, valueJson } });
  const savedUsd = roundUsd(unasked.reduce((left, call) => left - (call.savedUsd ?? 0), run.savedUsd));
  const columns = {
    agentsTotal: tally.total,
    agentsAnswered: tally.answered,
    agentsReused: tally.reused,
    savedUsd,
    findingsJson: tracking && JSON.stringify(await storeFindings(tx, run, tracking)),
  };
  await transitionWork(tx, runLifeCycle, run, { ...judgeReturn(tally), columns });
}

import type { Rows, Tx } from "@/server/platform/database";
import type { RunRow } from "@/server/runs/find-run";
import { type PinnedScript, readPinnedScript } from "@/server/runs/pinned-script";
import type { Call, Step, StepCall } from "./journal";

/** All that earlier drives of a run have committed. */
export interface StoredRun extends PinnedScript {
  /** The calls of the current attempt, carried-over answers included. */
  calls: Call[];
  steps: Step[];
  stepCalls: StepCall[];
  logLines: Pick<Rows.LogLine, "level" | "textJson">[];
  nextPosition: number;
  nextReleaseOrder: number;
}

export async function readStoredRun(db: Tx, run: RunRow): Promise<StoredRun> {
  const where = { runId: run.id };
  const [pinned, calls, steps, stepCalls, logLines, highest] = await Promise.all([
    readPinnedScript(db, run.id),
    // Replay asks again with the same request, so the stored one is not needed.
    db.agentCall.findMany({ where: { ...where, lastAttempt: run.attempt }, omit: { requestJson: true } }),
    db.runStep.findMany({ where, omit: { runId: true } }),
    db.stepCall.findMany({ where, omit: { revision: true } }),
    db.logLine.findMany({ where, select: { level: true, textJson: true } }),
    db.agentCall.aggregate({ where, _max: { position: true, releaseOrder: true } }),
  ]);
  const lastOrder = [...steps, ...stepCalls].reduce(
    (last, step) => Math.max(last, step.releaseOrder ?? 0),
    highest._max.releaseOrder ?? 0,
  );
  return {
    ...pinned,
    calls,
    steps,
    stepCalls,
    logLines,
    nextPosition: (highest._max.position ?? -1) + 1,
    nextReleaseOrder: lastOrder + 1,
  };
}

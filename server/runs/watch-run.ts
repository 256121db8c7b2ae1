import { setTimeout as sleep } from "node:timers/promises";
import type { FailureCause } from "@/server/core/agent-outcome";
import { fromStored } from "@/server/core/json";
import { type CallStatus, isLive } from "@/server/core/run-status";
import type { CallSummary, LogEntry, RunChanges } from "@/server/core/run-view";
import type { LogLevel } from "@/server/core/script-protocol";
import { toUsage } from "@/server/core/usage";
import { describeMissingWorker } from "@/server/jobs/find-jobs";
import type { Rows } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { findRun, type RunRow } from "./find-run";
import { callsOfAttempt, summarizeRun } from "./read-run";
import { runTopic } from "./transition";

const POLL_INTERVAL_MS = 400;
/** However busy a run is, a watcher gets its changes in batches this far apart. */
const MIN_INTERVAL_MS = 150;

export const CALL_BODY = { requestJson: true, answerJson: true } as const;

export interface RunCursor {
  id: string;
  /** Leave it out for the whole run. */
  afterRevision?: number;
  /** The latest, unless another is named. */
  attempt?: number;
}

export async function readRunChanges(ctx: Context, cursor: RunCursor): Promise<RunChanges> {
  const run = await findRun(ctx.db, cursor.id, { evenDeleted: true });
  return changesOf(ctx, run, cursor, await missingWorkerOf(ctx, run));
}

/** Yields the changes after the cursor, and then each further batch, until `signal` aborts. */
export async function* watchRun(
  ctx: Context,
  cursor: RunCursor,
  signal: AbortSignal,
): AsyncGenerator<RunChanges> {
  let { afterRevision } = cursor;
  let toldMissingWorker: string | null | undefined;
  while (!signal.aborted) {
    const run = await findRun(ctx.db, cursor.id, { evenDeleted: true });
    const missingWorker = await missingWorkerOf(ctx, run);
    if (run.revision !== afterRevision || missingWorker !== toldMissingWorker) {
      yield await changesOf(ctx, run, { ...cursor, afterRevision }, missingWorker);
      afterRevision = run.revision;
      toldMissingWorker = missingWorker;
    }
    await Promise.all([ctx.signals.wait(runTopic(run.id), POLL_INTERVAL_MS, signal), sleep(MIN_INTERVAL_MS)]);
  }
}

async function missingWorkerOf(ctx: Context, run: RunRow): Promise<string | null> {
  return isLive(run.status) ? describeMissingWorker(ctx, run.id) : null;
}

async function changesOf(
  ctx: Context,
  run: RunRow,
  { afterRevision = -1, attempt = run.attempt }: RunCursor,
  missingWorker: string | null,
): Promise<RunChanges> {
  const [summary, calls, log] = await Promise.all([
    summarizeRun(ctx, run),
    // A call may be newer than `run`. It is then sent again with the next batch, which does no harm.
    ctx.db.agentCall.findMany({
      where: { ...callsOfAttempt(run.id, attempt), revision: { gt: afterRevision } },
      omit: CALL_BODY,
      orderBy: { position: "asc" },
    }),
    ctx.db.logLine.findMany({
      where: { runId: run.id, revision: { gt: afterRevision, lte: run.revision } },
      orderBy: { position: "asc" },
    }),
  ]);
  return { run: summary, missingWorker, calls: calls.map(toCallSummary), log: log.map(toLogEntry) };
}

export function toCallSummary(call: Omit<Rows.AgentCall, keyof typeof CALL_BODY>): CallSummary {
  const { id, position, label, phase, model, isReused, error, tries, waitingFor, waitedMs, branch, turns } =
    call;
  return {
    ...{ id, position, label, phase, model, isReused, error, tries, waitingFor, waitedMs, branch, turns },
    status: call.status as CallStatus,
    cause: call.cause as FailureCause | null,
    usage: toUsage(call),
    waitingUntil: call.waitingUntil?.toISOString() ?? null,
    queuedAt: call.queuedAt.toISOString(),
    startedAt: call.startedAt?.toISOString() ?? null,
    lastActivityAt: call.lastActivityAt?.toISOString() ?? null,
    endedAt: call.endedAt?.toISOString() ?? null,
  };
}

function toLogEntry({ position, attempt, level, textJson, createdAt }: Rows.LogLine): LogEntry {
  const text = fromStored<string>(textJson);
  return { position, attempt, level: level as LogLevel, text, at: createdAt.toISOString() };
}

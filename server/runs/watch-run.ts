import type { FailureCause } from "@/server/core/agents/agent-outcome";
import { packCall, type PackedCall } from "@/server/core/runs/call-packing";
import type { Category } from "@/server/core/categories/category";
import { type CallStatus, isLive } from "@/server/core/runs/run-status";
import type { CallSummary, LogEntry, RunChanges } from "@/server/core/runs/run-view";
import type { LogLevel } from "@/server/core/runs/script-protocol";
import { toUsage } from "@/server/core/agents/usage";
import { describeMissingWorker } from "@/server/jobs/find-jobs";
import type { Rows } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { fromStored, storedText } from "@/server/core/stored";
import { findRun, type RunRow } from "./find-run";
import { callsOfAttempt, summarizeRun } from "./read-run";
import { readSteps } from "./steps/read-steps";

const LOG_PAGE_LINES = 5000;
/** Reading all calls of a large live run is slow, so viewers who arrive within this time share one read. */
const SNAPSHOT_SHARED_MS = 5000;
const LARGE_RUN_AGENTS = 500;

const recentSnapshots = new Map<string, Promise<RunFeed>>();

export const CALL_BODY = { requestJson: true, answerJson: true, seenJson: true, changesJson: true } as const;

export interface RunCursor {
  id: string;
  /** Leave it out for the whole run. */
  afterRevision?: number;
  /** Leaves out the calls that have not started, of which a wide run has thousands. */
  skipsQueued?: boolean;
  /** The latest, unless another is named. */
  attempt?: number;
}

/** What a page already has: it is sent only what came after. */
export interface FeedCursor {
  id: string;
  /** The latest, unless another is named. */
  attempt?: number;
  seen?: { revision: number; attempt: number };
}

/** A run and its agents, without the log, which a page reads only when it shows it. */
export interface RunFeed extends Omit<RunChanges, "log" | "calls"> {
  calls: PackedCall[];
  /** These are all of the attempt's calls, and replace those that the reader has. */
  isWhole: boolean;
}

export async function readRunChanges(ctx: Context, cursor: RunCursor): Promise<RunChanges> {
  const run = await findRun(ctx.db, cursor.id, { evenDeleted: true });
  const [summary, missingWorker, calls, steps, log] = await Promise.all([
    summarizeRun(ctx, run),
    missingWorkerOf(ctx, run),
    readCalls(ctx, run, cursor),
    readSteps(ctx.db, run.id, cursor.afterRevision),
    ctx.db.logLine.findMany({
      where: { runId: run.id, revision: { gt: cursor.afterRevision ?? -1, lte: run.revision } },
      orderBy: { position: "asc" },
    }),
  ]);
  return { run: summary, missingWorker, calls, steps, log: log.map(toLogEntry) };
}

export async function readRunFeed(ctx: Context, cursor: FeedCursor): Promise<RunFeed> {
  const run = await findRun(ctx.db, cursor.id, { evenDeleted: true });
  return feedOf(ctx, run, cursor, await missingWorkerOf(ctx, run));
}

/** One page of the log. An empty page means that the reader has it all. */
export async function readLog(ctx: Context, input: { id: string; from: number }): Promise<LogEntry[]> {
  const lines = await ctx.db.logLine.findMany({
    where: { runId: input.id, position: { gte: input.from } },
    orderBy: { position: "asc" },
    take: LOG_PAGE_LINES,
  });
  return lines.map(toLogEntry);
}

export async function missingWorkerOf(ctx: Context, run: RunRow): Promise<string | null> {
  return isLive(run.status) ? describeMissingWorker(ctx, run.id) : null;
}

/** It may be older than `run`. The reader goes on from the feed's own revision, and so misses nothing. */
export function feedOf(
  ctx: Context,
  run: RunRow,
  cursor: FeedCursor,
  missingWorker: string | null,
): Promise<RunFeed> {
  const read = (): Promise<RunFeed> => readFeed(ctx, run, cursor, missingWorker);
  if (cursor.seen || !isLive(run.status) || run.agentsTotal < LARGE_RUN_AGENTS) return read();
  const key = [run.id, run.attempt, cursor.attempt].join();
  const recent = recentSnapshots.get(key);
  if (recent) return recent;
  const snapshot = read();
  recentSnapshots.set(key, snapshot);
  setTimeout(() => recentSnapshots.delete(key), SNAPSHOT_SHARED_MS).unref();
  return snapshot;
}

async function readFeed(
  ctx: Context,
  run: RunRow,
  { id, attempt, seen }: FeedCursor,
  missingWorker: string | null,
): Promise<RunFeed> {
  // Calls leave the list when an attempt begins or ends, or on a retry, which no increment can say.
  const isWhole =
    seen?.attempt !== run.attempt ||
    (seen.revision !== run.revision &&
      (!isLive(run.status) || (await hasRetryAfter(ctx, run, seen.revision))));
  const afterRevision = isWhole ? undefined : seen.revision;
  const [summary, calls, steps] = await Promise.all([
    summarizeRun(ctx, run),
    readCalls(ctx, run, { id, attempt, afterRevision }),
    readSteps(ctx.db, id, afterRevision),
  ]);
  return { run: summary, missingWorker, calls: calls.map(packCall), steps, isWhole };
}

async function hasRetryAfter({ db }: Context, run: RunRow, revision: number): Promise<boolean> {
  const where = { runId: run.id, revision: { gt: revision }, lastAttempt: { lt: run.attempt } };
  return (await db.agentCall.count({ where })) > 0;
}

/** A call may be newer than `run`. It is then sent again with the next batch, which does no harm. */
async function readCalls(
  { db }: Context,
  run: RunRow,
  { afterRevision = -1, attempt = run.attempt, skipsQueued }: RunCursor,
): Promise<CallSummary[]> {
  const NOT = skipsQueued ? { status: "queued", startedAt: null } : undefined;
  const calls = await db.agentCall.findMany({
    where: { ...callsOfAttempt(run.id, attempt), revision: { gt: afterRevision }, NOT },
    omit: CALL_BODY,
    orderBy: { position: "asc" },
  });
  return calls.map(toCallSummary);
}

export function toCallSummary(call: Omit<Rows.AgentCall, keyof typeof CALL_BODY>): CallSummary {
  const { id, position, label, phase, model, isReused, error, tries, waitingFor, waitedMs, branch, turns } =
    call;
  return {
    ...{ id, position, label, phase, model, isReused, error, tries, waitingFor, waitedMs, branch, turns },
    origin:
      call.originRunId === null || call.originCallId === null
        ? null
        : { runId: call.originRunId, callId: call.originCallId, costUsd: call.savedUsd },
    whyRan: call.whyRan,
    status: call.status as CallStatus,
    cause: call.cause as FailureCause | null,
    category: call.category as Category | null,
    usage: toUsage(call),
    waitingUntil: call.waitingUntil?.toISOString() ?? null,
    queuedAt: call.queuedAt.toISOString(),
    startedAt: call.startedAt?.toISOString() ?? null,
    lastActivityAt: call.lastActivityAt?.toISOString() ?? null,
    endedAt: call.endedAt?.toISOString() ?? null,
  };
}

function toLogEntry({ position, attempt, level, textJson, createdAt }: Rows.LogLine): LogEntry {
  const text = fromStored(storedText, textJson);
  return { position, attempt, level: level as LogLevel, text, at: createdAt.toISOString() };
}

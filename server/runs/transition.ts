import type { Actor } from "@/server/core/team/actor";
import type { PauseCause } from "@/server/core/agents/agent-outcome";
import {
  alreadyDecided,
  canBecome,
  isLive,
  OPEN_CALL_STATUSES,
  type RunStatus,
} from "@/server/core/runs/run-status";
import { storableText } from "@/server/core/text/text";
import type { Prisma, Tx } from "@/server/platform/database";
import { deliverReport } from "@/server/sessions/deliver-report";
import { queueRunEvent } from "@/server/webhooks/status-events";
import { findRun, RUN_BODY, type RunRow } from "./find-run";
import { writeRunReport } from "./run-report";

/** Whatever else ends an attempt was a person's own doing, or waits for one. */
const WAKING_STATUSES: RunStatus[] = ["completed", "partial", "failed"];

export interface Transition {
  status: RunStatus;
  reason?: string | null;
  pausedFor?: PauseCause;
  actor?: Actor;
  /** Other columns that change with the status. */
  columns?: Prisma.RunUpdateManyMutationInput;
}

export function runTopic(id: string): string {
  return `run:${id}`;
}

/** The only place where a run's status changes. It fails if the run is no longer as `from` says. */
export async function transitionRun(tx: Tx, from: RunRow, change: Transition): Promise<RunRow> {
  const { status, actor } = change;
  if (!canBecome(from.status, status)) throw alreadyDecided("run", from);
  const reason = change.reason ? storableText(change.reason) : null;
  const now = new Date();
  const [updated] = await tx.run.updateManyAndReturn({
    where: { id: from.id, status: from.status, attempt: from.attempt, deletedAt: null },
    data: {
      ...change.columns,
      status,
      reason,
      pausedFor: change.pausedFor ?? null,
      revision: { increment: 1 },
      startedAt: from.startedAt ?? (status === "running" ? now : null),
      endedAt: isLive(status) ? null : now,
    },
    omit: RUN_BODY,
  });
  if (!updated) throw alreadyDecided("run", await findRun(tx, from.id));
  const run = updated as RunRow;
  const { id: runId, revision, attempt } = run;
  await tx.runEvent.createMany({
    data: { runId, revision, attempt, status, reason, actorName: actor?.name },
  });
  if (isLive(status)) return run;
  await closeOpenCalls(tx, run);
  await reportToSession(tx, run);
  await queueRunEvent(tx, run);
  return run;
}

/** In the transaction that ends the attempt, so that no crash can come between its end and its report. */
async function reportToSession(tx: Tx, run: RunRow): Promise<void> {
  const { sessionId, id: subjectId, attempt, status } = run;
  if (sessionId === null) return;
  // The report is read inside the dashboard, so its link needs no host.
  const text = await writeRunReport(tx, run, "");
  await deliverReport(tx, { sessionId, subjectId, attempt, text, wakes: WAKING_STATUSES.includes(status) });
}

/** Once nobody drives a run, none of its calls may read as working. A pause keeps them pending. */
async function closeOpenCalls(tx: Tx, run: RunRow): Promise<void> {
  const closed =
    run.status === "paused" ? { status: "queued" } : { status: "cancelled", endedAt: run.endedAt };
  await tx.agentCall.updateMany({
    where: { runId: run.id, status: { in: OPEN_CALL_STATUSES } },
    data: { ...closed, waitingFor: null, waitingUntil: null, revision: run.revision },
  });
}

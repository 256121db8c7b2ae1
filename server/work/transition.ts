import { MusterError } from "@/server/core/errors";
import { describeStatus, isLive } from "@/server/core/runs/run-status";
import { storableText } from "@/server/core/text/text";
import type { WorkKind } from "@/server/core/work/work-kind";
import type { Tx } from "@/server/platform/database";
import { deliverReport } from "@/server/sessions/deliver-report";
import type { Change, LifeCycle, StatusColumns, WorkRow } from "./definition";
import { queueStatusEvent } from "./status-event";

/**
 * The only place where the status of any work changes. It fails if the row is no longer as `from` says. The report
 * and the webhook event are stored with the status, so that no crash can come between them. Locks are taken in one
 * order, so that PostgreSQL cannot deadlock: the job, the work, the session.
 */
export async function transitionWork<Row extends WorkRow>(
  tx: Tx,
  work: LifeCycle<Row>,
  from: Row,
  change: Change<Row>,
): Promise<Row> {
  if (!work.next[from.status]?.includes(change.status)) throw alreadyDecided(work.kind, from);
  const row = await work.update(tx, from, statusColumns(from, change), change);
  if (!row) throw alreadyDecided(work.kind, await work.find(tx, from.id));
  if (isLive(row.status)) return row;
  const { id: subjectId, sessionId } = row;
  if (sessionId !== null) await deliverReport(tx, { sessionId, subjectId, ...(await work.report(tx, row)) });
  await queueStatusEvent(tx, work, row);
  return row;
}

/** Refuses a change that someone else was quicker to make. */
export function alreadyDecided(kind: WorkKind, { status, deciderName }: WorkRow): MusterError {
  const by =
    deciderName === null ? "" : ` ${deciderName} ${status === "declined" ? "declined" : "approved"} it.`;
  return new MusterError("conflict", `This ${kind} is already ${describeStatus(status)}.${by}`);
}

function statusColumns(from: WorkRow, { status, reason, deciderName }: Change<unknown>): StatusColumns {
  const now = new Date();
  return {
    status,
    deciderName,
    reason: reason ? storableText(reason) : null,
    revision: { increment: 1 },
    startedAt: from.startedAt ?? (status === "running" ? now : null),
    endedAt: isLive(status) ? null : now,
  };
}

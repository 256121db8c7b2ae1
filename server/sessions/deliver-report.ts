import { parseOutsideSession } from "@/server/core/sessions/outside-session";
import type { Tx } from "@/server/platform/database";
import { keepOutsideReport } from "./outside-reports";
import { addEntry, wakeSession } from "./session-store";
import { takeQueue } from "./turns";

export interface Report {
  sessionId: string;
  /** The run, measurement or optimization that it is about. */
  subjectId: string;
  attempt: number;
  /** Tells apart the reports of an attempt that goes on after them. */
  occasion?: number;
  /** Markdown, already capped in size. The session marks it as data for the model. */
  text: string;
  /** Whether the agent answers it, after the turn that it may be in. */
  wakes: boolean;
}

export function reportIdPrefix(subjectId: string): string {
  return `report-${subjectId}-`;
}

/**
 * Call it in the transaction that ends the attempt, so that no crash can come between the two, and after changing
 * the subject. An attempt's second report is dropped, and so is one for a deleted session. After the commit,
 * `announceJob(platform, sessionId)` gets the agent going sooner.
 */
export async function deliverReport(tx: Tx, { sessionId, occasion, ...report }: Report): Promise<void> {
  const id = `${reportIdPrefix(report.subjectId)}${report.attempt}${occasion === undefined ? "" : `-${occasion}`}`;
  const outside = parseOutsideSession(sessionId);
  if (outside) return keepOutsideReport(tx, outside, { id, ...report });
  const session = await tx.session.findUnique({ where: { id: sessionId } });
  if (!session) return;
  if (report.wakes) await wakeSession(tx, session);
  await addEntry(tx, sessionId, { type: "report", ...report }, { id, isQueued: true });
  await takeQueue(tx, sessionId);
}

import type { Actor } from "@/server/core/team/actor";
import type { OptimizationOutcome } from "@/server/core/optimizations/optimization-rules";
import type { OptimizationStatus } from "@/server/core/optimizations/optimization-view";
import { alreadyDecided, isLive } from "@/server/core/runs/run-status";
import { storableText } from "@/server/core/text/text";
import { announceJob } from "@/server/jobs/wake-job";
import type { Prisma, Tx } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { recordAudit } from "@/server/team/audit";
import { queueOptimizationEvent } from "@/server/webhooks/status-events";
import { findOptimization, type OptimizationRow, optimizationTopic } from "./find-optimization";

export interface StatusChange {
  status: OptimizationStatus;
  outcome?: OptimizationOutcome;
  reason?: string | null;
  /** Other columns that change with the status. */
  columns?: Prisma.OptimizationUpdateManyMutationInput;
}

/** The only place where an optimization's status changes. It fails if the status is no longer as `from` says. */
export async function transitionOptimization(
  tx: Tx,
  from: OptimizationRow,
  { status, outcome, reason, columns }: StatusChange,
): Promise<OptimizationRow> {
  const now = new Date();
  const [updated] = await tx.optimization.updateManyAndReturn({
    where: { id: from.id, status: from.status },
    data: {
      ...{ status, outcome, activity: null, ...columns },
      reason: reason ? storableText(reason) : null,
      revision: { increment: 1 },
      startedAt: from.startedAt ?? (status === "running" ? now : null),
      endedAt: isLive(status) ? null : now,
    },
  });
  if (!updated) throw alreadyDecided("optimization", await findOptimization(tx, from.id));
  await queueOptimizationEvent(tx, updated as OptimizationRow);
  return updated as OptimizationRow;
}

/** After the commit, tells its job and its viewers. */
export async function announceOptimization(platform: Platform, id: string): Promise<void> {
  await announceJob(platform, id);
  platform.signals.send(optimizationTopic(id));
}

export function auditOptimization(
  tx: Tx,
  actor: Actor,
  { id, projectId, workflow }: OptimizationRow,
  verb: string,
  didWhat: string,
): Promise<void> {
  const detail = `${didWhat} an optimization of ${workflow}`;
  return recordAudit(tx, actor, { action: `optimization.${verb}`, detail, projectId, subjectId: id });
}

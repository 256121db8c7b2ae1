import type { Actor } from "@/server/core/team/actor";
import { type CountedTrial, figuresOf } from "@/server/core/measurements/measurement-figures";
import type { MeasurementStatus, StopCause } from "@/server/core/measurements/measurement-view";
import { alreadyDecided, isLive } from "@/server/core/runs/run-status";
import { storableText } from "@/server/core/text/text";
import { roundUsd } from "@/server/core/agents/usage";
import { announceJob } from "@/server/jobs/wake-job";
import type { Prisma, Tx } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { recordAudit } from "@/server/team/audit";
import { queueMeasurementEvent } from "@/server/webhooks/status-events";
import {
  findMeasurement,
  MEASUREMENT_BODY,
  type MeasurementRow,
  measurementTopic,
  sidesOf,
} from "./find-measurement";

export interface StatusChange {
  status: MeasurementStatus;
  reason?: string | null;
  stoppedFor?: StopCause | null;
  /** Other columns that change with the status. */
  columns?: Prisma.MeasurementUpdateManyMutationInput;
}

/** The only place where a measurement's status changes. It fails if the status is no longer as `from` says. */
export async function transitionMeasurement(
  tx: Tx,
  from: MeasurementRow,
  { status, reason, stoppedFor = null, columns }: StatusChange,
): Promise<MeasurementRow> {
  const now = new Date();
  const data = {
    status,
    stoppedFor,
    reason: reason ? storableText(reason) : null,
    revision: { increment: 1 },
    startedAt: from.startedAt ?? (status === "running" ? now : null),
    endedAt: from.endedAt ?? (isLive(status) ? null : now),
  };
  const [updated] = await tx.measurement.updateManyAndReturn({
    where: { id: from.id, status: from.status },
    data: { ...data, ...columns },
    omit: MEASUREMENT_BODY,
  });
  if (!updated) throw alreadyDecided("measurement", await findMeasurement(tx, from.id));
  const others = sidesOf(from).filter((id) => id !== from.id);
  if (others.length > 0) {
    const shared = { ...data, deciderName: updated.deciderName, endedAt: updated.endedAt };
    await tx.measurement.updateMany({ where: { id: { in: others } }, data: shared });
  }
  await queueMeasurementEvent(tx, updated as MeasurementRow);
  return updated as MeasurementRow;
}

/** Adds a batch of trials to each measurement, for whoever drives them to run. */
export async function planMoreTrials(tx: Tx, ids: string[], trials: number): Promise<void> {
  const data = { plannedRuns: { increment: trials }, revision: { increment: 1 } };
  await tx.measurement.updateMany({ where: { id: { in: ids } }, data });
}

/** Brings the figures on a measurement's row in line with its trials. Call it in the transaction that changes one. */
export async function recountTrials(tx: Tx, id: string): Promise<void> {
  // This locks the row first, so that of two recounts the later one sees both changes.
  await tx.measurement.updateMany({ where: { id }, data: { revision: { increment: 1 } } });
  const trials = await tx.trial.findMany({
    where: { measurementId: id },
    select: {
      ...{ fixture: true, outcome: true, category: true },
      ...{ durationMs: true, turns: true, efficiency: true, costUsd: true },
    },
  });
  const figuresJson = JSON.stringify(figuresOf(trials as CountedTrial[]));
  const { runsUsd, loggedUsd } = await readSpending(tx, [id]);
  await tx.measurement.updateMany({
    where: { id },
    data: { figuresJson, spentUsd: roundUsd(runsUsd + loggedUsd) },
  });
}

/** What the runs of these measurements have cost, and what their scripts reported on top of that. */
export async function readSpending(tx: Tx, ids: string[]): Promise<{ runsUsd: number; loggedUsd: number }> {
  const runs = await tx.run.aggregate({ where: { parentId: { in: ids } }, _sum: { pricedCostUsd: true } });
  const trials = await tx.trial.aggregate({
    where: { measurementId: { in: ids } },
    _sum: { loggedUsd: true },
  });
  return { runsUsd: runs._sum.pricedCostUsd ?? 0, loggedUsd: trials._sum.loggedUsd ?? 0 };
}

/** After the commit, tells its job and its viewers. */
export async function announceMeasurement(platform: Platform, measurement: MeasurementRow): Promise<void> {
  await announceJob(platform, measurement.id);
  for (const id of sidesOf(measurement)) platform.signals.send(measurementTopic(id));
}

export function auditMeasurement(
  tx: Tx,
  actor: Actor,
  { id, projectId, workflow }: MeasurementRow,
  verb: string,
  didWhat: string,
): Promise<void> {
  const detail = `${didWhat} a measurement of ${workflow}`;
  return recordAudit(tx, actor, { action: `measurement.${verb}`, detail, projectId, subjectId: id });
}

/** What a schedule needs of each kind of work that it can propose. */
import type { ScheduledKind } from "@/server/core/schedules/schedule-view";
import type { WorkStatus } from "@/server/core/work/work-kind";
import { MEASUREMENT_BODY } from "@/server/measurements/find-measurement";
import { measurementLifeCycle } from "@/server/measurements/life-cycle";
import type { Tx } from "@/server/platform/database";
import { RUN_BODY } from "@/server/runs/find-run";
import { runLifeCycle } from "@/server/runs/life-cycle";
import type { LifeCycle, WorkRow } from "@/server/work/definition";

type Where = { id: string } | { scheduleId: string; status: { in: WorkStatus[] } };

interface ScheduledWork {
  lifeCycle: LifeCycle<WorkRow>;
  findLatest(tx: Tx, where: Where): Promise<WorkRow | null>;
  setReason(tx: Tx, id: string, reason: string): Promise<unknown>;
  /** What it is made of, and how many of those have ended since a time. */
  part: string;
  countEndedParts(tx: Tx, id: string, since: Date): Promise<number>;
}

const orderBy = { createdAt: "desc" } as const;

const SCHEDULED_WORK: Record<ScheduledKind, ScheduledWork> = {
  measurement: {
    lifeCycle: measurementLifeCycle,
    findLatest: async (tx, where) =>
      (await tx.measurement.findFirst({ where, orderBy, omit: MEASUREMENT_BODY })) as WorkRow | null,
    setReason: (tx, id, reason) => tx.measurement.updateMany({ where: { id }, data: { reason } }),
    part: "trial",
    countEndedParts: (tx, id, gt) => tx.trial.count({ where: { measurementId: id, endedAt: { gt } } }),
  },
  run: {
    lifeCycle: runLifeCycle,
    findLatest: async (tx, where) =>
      (await tx.run.findFirst({ where, orderBy, omit: RUN_BODY })) as WorkRow | null,
    setReason: (tx, id, reason) => tx.run.updateMany({ where: { id }, data: { reason } }),
    part: "agent",
    countEndedParts: (tx, id, gt) => tx.agentCall.count({ where: { runId: id, endedAt: { gt } } }),
  },
};

export function scheduledWork({ kind }: { kind: string }): ScheduledWork {
  return SCHEDULED_WORK[kind as ScheduledKind];
}

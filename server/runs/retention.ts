import { hasEnded, RUN_STATUSES } from "@/server/core/runs/run-status";
import { DAY_MS } from "@/server/core/time";
import type { Prisma, Tx } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { toProject } from "@/server/projects/project";
import { eraseReports } from "@/server/sessions/erase-reports";
import { readLineage } from "./reuse/lineage";

/** Small transactions, and few of them at a time, leave the database to live runs. */
const BATCH_SIZE = 20;
const MAX_BATCHES = 100;
const ENDED = RUN_STATUSES.filter(hasEnded);

/** Erases the runs that ended longer ago than their project keeps them. A backlog takes several calls. */
export async function eraseExpiredRuns({ db }: Platform): Promise<void> {
  for (const { id: projectId, settings } of (await db.project.findMany()).map(toProject)) {
    if (settings.retentionDays === null) continue;
    const before = { lt: new Date(Date.now() - settings.retentionDays * DAY_MS) };
    const expired = { projectId, createdAt: before, endedAt: before, status: { in: ENDED } };
    for (const eraseBatch of [eraseOwnRuns, eraseTrialRuns, eraseMerges]) {
      for (let batch = 0; batch < MAX_BATCHES; batch++) {
        if ((await db.$transaction((tx) => eraseBatch(tx, expired))) === 0) break;
      }
    }
  }
}

type Expired = Omit<Prisma.RunWhereInput, "endedAt"> & { projectId: string; endedAt: { lt: Date } };

/** A run stays while a rerun that has not ended may still take its answers. */
async function eraseOwnRuns(tx: Tx, expired: Expired): Promise<number> {
  const reruns = await tx.run.findMany({
    where: { projectId: expired.projectId, status: { notIn: ENDED }, fromRunId: { not: null } },
    select: { fromRunId: true },
  });
  const needed: string[] = [];
  for (const { fromRunId } of reruns)
    needed.push(...(await readLineage(tx, fromRunId ?? undefined)).map(({ id }) => id));
  return eraseRuns(tx, { ...expired, parentId: null, NOT: { id: { in: needed } } });
}

/** A measurement keeps its figures and evidence. One with unverified trials keeps its runs too, to verify them. */
async function eraseTrialRuns(tx: Tx, expired: Expired): Promise<number> {
  const parents = await tx.run.groupBy({ by: ["parentId"], where: { ...expired, parentId: { not: null } } });
  const measurement = await tx.measurement.findFirst({
    where: {
      id: { in: parents.flatMap(({ parentId }) => parentId ?? []) },
      endedAt: expired.endedAt,
      trials: { none: { outcome: "unverified" } },
    },
    select: { id: true },
  });
  if (!measurement) return 0;
  const noRuns = {
    runId: null,
    verifyRunId: null,
    judgeRunId: null,
    categoryRunId: null,
    cleanupRunId: null,
  };
  await tx.trial.updateMany({ where: { measurementId: measurement.id }, data: noRuns });
  const passed = { measurementId: measurement.id, outcome: "passed" };
  await tx.trial.updateMany({ where: passed, data: { output: null } });
  await tx.measurement.update({ where: measurement, data: { setupRunId: null } });
  return eraseRuns(tx, { ...expired, parentId: measurement.id });
}

/** A merge goes once its checks and resolvers have. */
async function eraseMerges(tx: Tx, { projectId, endedAt }: Expired): Promise<number> {
  const merge = await tx.merge.findFirst({
    where: { projectId, endedAt },
    select: { id: true, sessionId: true },
  });
  if (!merge) return 0;
  const { id, sessionId } = merge;
  const runs = await eraseRuns(tx, { parentId: id });
  if (runs > 0) return runs;
  if (sessionId !== null) await eraseReports(tx, id, { id: sessionId });
  await tx.job.deleteMany({ where: { id, state: "idle" } });
  return (await tx.merge.deleteMany({ where: { id } })).count;
}

async function eraseRuns(tx: Tx, where: Prisma.RunWhereInput): Promise<number> {
  const runs = await tx.run.findMany({ where, select: { id: true, sessionId: true }, take: BATCH_SIZE });
  const ids = runs.map(({ id }) => id);
  // The conditions are repeated, since someone may have resumed one meanwhile.
  const { count } = await tx.run.deleteMany({ where: { ...where, id: { in: ids } } });
  const kept = await tx.run.findMany({ where: { id: { in: ids } }, select: { id: true } });
  const erased = { in: ids.filter((id) => !kept.some((run) => run.id === id)) };
  for (const { id, sessionId } of runs)
    if (sessionId !== null && erased.in.includes(id)) await eraseReports(tx, id, { id: sessionId });
  await tx.share.deleteMany({ where: { subjectId: erased } });
  await tx.taskOutput.deleteMany({ where: { runId: erased } });
  await tx.permissionRequest.deleteMany({ where: { jobId: erased } });
  await tx.job.deleteMany({ where: { id: erased, state: "idle" } });
  return count;
}

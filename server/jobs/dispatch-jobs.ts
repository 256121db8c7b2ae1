import { databaseNow, type Prisma, type Rows } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { findInngestWorkers, orphanedAt } from "./find-jobs";
import { sendWakeEvents, type Wake } from "./inngest-client";

const JOBS_PER_PASS = 200;

type Candidate = Rows.Worker & { load: number };

/**
 * Inngest knows one address for each app and balances nothing, so every worker is an app of its own, and each event
 * names the one it is for. This sends an event for each orphaned job that has none on its way to a live worker.
 * `evenAssigned` takes the events that are on their way for lost.
 */
export async function dispatchJobs(
  platform: Platform,
  { where = {}, evenAssigned = false }: { where?: Prisma.JobWhereInput; evenAssigned?: boolean } = {},
): Promise<number> {
  const { db, env } = platform;
  const now = await databaseNow(db, env);
  const workers = await findInngestWorkers(platform, now);
  if (workers.length === 0) return 0;
  const reachable = { OR: [{ host: null }, { host: { in: workers.map(({ host }) => host) } }] };
  const unassigned = { OR: [{ assignee: null }, { assignee: { notIn: workers.map(({ id }) => id) } }] };
  const jobs = await db.job.findMany({
    where: { AND: [where, orphanedAt(now), reachable, evenAssigned ? {} : unassigned] },
    orderBy: { leaseUntil: "asc" },
    take: JOBS_PER_PASS,
  });
  if (jobs.length === 0) return 0;

  const wakes = await assign(platform, jobs, await withLoads(platform, workers));
  try {
    if (wakes.length > 0) await sendWakeEvents(platform, wakes);
  } catch (error) {
    const unsent = { id: { in: wakes.map(({ id }) => id) }, ...orphanedAt(now) };
    await db.job.updateMany({ where: unsent, data: { assignee: null } });
    throw error;
  }
  return wakes.length;
}

/** With no worker to name, the job is offered to all, since Inngest retries one that is just restarting. */
export async function dispatchJob(platform: Platform, id: string): Promise<void> {
  if ((await dispatchJobs(platform, { where: { id } })) > 0) return;
  const now = await databaseNow(platform.db, platform.env);
  const isUnsent = (await platform.db.job.count({ where: { id, assignee: null, ...orphanedAt(now) } })) > 0;
  if (isUnsent) await sendWakeEvents(platform, [{ app: null, id }]);
}

async function withLoads({ db }: Platform, workers: Rows.Worker[]): Promise<Candidate[]> {
  const loads = await db.job.groupBy({
    by: ["assignee"],
    where: { state: { in: ["ready", "held"] } },
    _count: true,
  });
  return workers.map((worker) => ({
    ...worker,
    load: loads.find(({ assignee }) => assignee === worker.id)?._count ?? 0,
  }));
}

/** Several processes dispatch at once. The one whose update lands sends the event. */
async function assign({ db }: Platform, jobs: Rows.Job[], workers: Candidate[]): Promise<Wake[]> {
  const wakes = [];
  for (const job of jobs) {
    const worker = chooseWorker(job, workers);
    if (!worker) continue;
    worker.load++;
    const { id, epoch, assignee } = job;
    const { count } = await db.job.updateMany({
      where: { id, epoch, assignee },
      data: { assignee: worker.id },
    });
    if (count === 1) wakes.push({ app: worker.inngestApp, id });
  }
  return wakes;
}

/** The least busy one that has the job's files. One that Inngest has failed to reach comes last. */
function chooseWorker(job: Rows.Job, workers: Candidate[]): Candidate | undefined {
  const doubt = (worker: Candidate): number => Number(worker.problem !== null || worker.id === job.assignee);
  return workers
    .filter(({ host }) => job.host === null || job.host === host)
    .sort((one, other) => doubt(one) - doubt(other) || one.load - other.load)[0];
}

import { databaseNow, type Prisma, type Rows } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";

/** A worker looks for work several times a second, so a job that waits this long has none. */
const PICK_UP_GRACE_MS = 3000;

export function onThisHost({ env }: Platform): Prisma.JobWhereInput {
  return { OR: [{ host: null }, { host: env.host }] };
}

/** Has work to do, and no live lease. */
export function orphanedAt(now: Date): Prisma.JobWhereInput {
  return { state: { in: ["ready", "held"] }, leaseUntil: { lte: now } };
}

/** Longest waiting first. */
export async function findOrphanedJobs(
  platform: Platform,
  where: Prisma.JobWhereInput = {},
): Promise<string[]> {
  const now = await databaseNow(platform.db, platform.env);
  const jobs = await platform.db.job.findMany({
    where: { ...where, ...orphanedAt(now) },
    orderBy: { leaseUntil: "asc" },
    select: { id: true },
    take: 200,
  });
  return jobs.map((job) => job.id);
}

/** Says that nobody drives a job which needs it, or gives null. It is judged when read, so it needs no worker. */
export async function describeMissingWorker(platform: Platform, id: string): Promise<string | null> {
  const job = await platform.db.job.findUnique({ where: { id } });
  if (!job || job.state === "idle") return null;
  const now = await databaseNow(platform.db, platform.env);
  const graceMs = job.state === "ready" ? PICK_UP_GRACE_MS : 0;
  if (now.getTime() < job.leaseUntil.getTime() + graceMs) return null;
  if (
    job.assignee !== null &&
    (await findInngestWorkers(platform, now)).some(({ id }) => id === job.assignee)
  )
    return "No worker is attached. It continues as soon as Inngest calls the worker that it was given to.";
  const where = job.host === null ? "" : ` on ${job.host}, which has its files`;
  return `No worker is attached. It continues as soon as "muster serve" or "muster worker" runs${where}.`;
}

/** The workers that take work from Inngest now. */
export function findInngestWorkers({ db }: Platform, now: Date): Promise<Rows.Worker[]> {
  return db.worker.findMany({
    where: { state: "working", inngestApp: { not: null }, aliveUntil: { gt: now } },
  });
}

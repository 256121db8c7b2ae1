import { databaseNow, type Prisma } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";

/** A worker looks for work several times a second, so a job that waits this long has none. */
const PICK_UP_GRACE_MS = 3000;

export function onThisHost({ env }: Platform): Prisma.JobWhereInput {
  return { OR: [{ host: null }, { host: env.host }] };
}

/** Jobs with work to do and no live lease, longest waiting first. */
export async function findOrphanedJobs(
  platform: Platform,
  where: Prisma.JobWhereInput = {},
): Promise<string[]> {
  const now = await databaseNow(platform.db, platform.env);
  const jobs = await platform.db.job.findMany({
    where: { ...where, state: { in: ["ready", "held"] }, leaseUntil: { lte: now } },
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
  const where = job.host === null ? "" : ` on ${job.host}, which has its files`;
  return `No worker is attached. It continues as soon as "muster serve" or "muster worker" runs${where}.`;
}

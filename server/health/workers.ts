import { requireRole } from "@/server/core/team/actor";
import { orphanedAt } from "@/server/jobs/find-jobs";
import { databaseNow, type Dialect, dialectOf, type Rows } from "@/server/platform/database";
import type { Context, Platform } from "@/server/platform/platform";

const REMEMBERED_MS = 24 * 3_600_000;
/** The cron fires every minute. */
const UNREACHED_MS = 150_000;
const LISTED_WORKERS = 200;

export const WORKER_STATUSES = ["healthy", "unreachable", "draining", "lost", "left"] as const;
export type WorkerStatus = (typeof WORKER_STATUSES)[number];

export interface WorkerHealth {
  id: string;
  host: string;
  status: WorkerStatus;
  /** What is wrong between it and Inngest. */
  problem: string | null;
  inngestUrl: string | null;
  jobs: number;
  memoryBytes: number;
  startedAt: string;
  seenAt: string;
}

export interface Fleet {
  database: Dialect;
  workers: WorkerHealth[];
  /** Jobs that no worker holds, by the host that they need. */
  waiting: { host: string | null; jobs: number; since: string; hasWorker: boolean }[];
}

export async function readFleet(ctx: Context): Promise<Fleet> {
  requireRole(ctx.actor, "viewer", "see the workers");
  const { db, env } = ctx;
  const now = await databaseNow(db, env);
  const [rows, held, waiting] = await Promise.all([
    db.worker.findMany({ orderBy: { seenAt: "desc" }, take: LISTED_WORKERS }),
    db.job.groupBy({ by: ["holder"], where: { state: "held", leaseUntil: { gt: now } }, _count: true }),
    db.job.groupBy({ by: ["host"], where: orphanedAt(now), _count: true, _min: { leaseUntil: true } }),
  ]);
  const rank = ({ status }: WorkerHealth): number => WORKER_STATUSES.indexOf(status);
  const workers = rows
    .map((row) => toHealth(row, held.find(({ holder }) => holder === row.id)?._count ?? 0, now))
    .sort((one, other) => rank(one) - rank(other) || other.startedAt.localeCompare(one.startedAt));
  return {
    database: dialectOf(env),
    workers,
    waiting: waiting.map(({ host, _count, _min }) => ({
      host,
      jobs: _count,
      since: (_min.leaseUntil ?? now).toISOString(),
      hasWorker: workers.some(
        (worker) => worker.status === "healthy" && (host ?? worker.host) === worker.host,
      ),
    })),
  };
}

export async function forgetGoneWorkers({ db }: Platform): Promise<void> {
  await db.worker.deleteMany({ where: { seenAt: { lt: new Date(Date.now() - REMEMBERED_MS) } } });
}

function toHealth(row: Rows.Worker, jobs: number, now: Date): WorkerHealth {
  const { id, host, inngestUrl, memoryBytes } = row;
  const times = { startedAt: row.startedAt.toISOString(), seenAt: row.seenAt.toISOString() };
  return { id, host, inngestUrl, memoryBytes, jobs, ...times, ...judge(row, now) };
}

function judge(row: Rows.Worker, now: Date): Pick<WorkerHealth, "status" | "problem"> {
  if (row.state === "left") return { status: "left", problem: null };
  if (row.aliveUntil <= now) return { status: "lost", problem: null };
  if (row.state === "draining") return { status: "draining", problem: null };
  const problem = inngestProblem(row, now);
  return { status: problem === null ? "healthy" : "unreachable", problem };
}

function inngestProblem({ inngestUrl, problem, tickedAt, startedAt }: Rows.Worker, now: Date): string | null {
  if (problem !== null)
    return `It cannot register with Inngest. Check INNGEST_BASE_URL and the keys. (${problem})`;
  if (inngestUrl === null || now.getTime() - (tickedAt ?? startedAt).getTime() < UNREACHED_MS) return null;
  return "Inngest's cron has not reached it for over two minutes. Check that Inngest runs, and INNGEST_SERVE_ORIGIN.";
}

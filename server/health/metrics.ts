import { databaseNow } from "@/server/platform/database";
import type { Context, Platform } from "@/server/platform/platform";
import { readSpendTotals } from "@/server/spend/read-spend";
import { readFleet, WORKER_STATUSES } from "./workers";

export const METRICS_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

/** Its labels are Muster's own words, never a user's, so they need no escaping. */
type Sample = [labels: string, value: number];

/** The whole installation, read from the database. Sums can fall when a project is removed, so all are gauges. */
export async function installationMetrics(ctx: Context): Promise<string> {
  const { workers, waiting } = await readFleet(ctx);
  const [now, runs, { _sum: sums }, spend] = await Promise.all([
    databaseNow(ctx.db, ctx.env),
    ctx.db.run.groupBy({ by: ["status"], where: { dryRun: false, deletedAt: null }, _count: true }),
    ctx.db.run.aggregate({ where: { dryRun: false }, _sum: { agentsStarted: true } }),
    readSpendTotals(ctx.db),
  ]);
  const longestWaitMs = Math.max(0, ...waiting.map(({ since }) => now.getTime() - Date.parse(since)));
  const workersByStatus = WORKER_STATUSES.map((status): Sample => [
    `{status="${status}"}`,
    workers.filter((worker) => worker.status === status).length,
  ]);
  const runsByStatus = runs.map(({ status, _count }): Sample => [`{status="${status}"}`, _count]);
  return [
    family("muster_workers", "Workers seen in the last day.", workersByStatus),
    family(
      "muster_jobs_waiting",
      "Jobs that no worker holds.",
      waiting.reduce((sum, { jobs }) => sum + jobs, 0),
    ),
    family(
      "muster_job_longest_wait_seconds",
      "How long the oldest of them has waited.",
      longestWaitMs / 1000,
    ),
    family("muster_runs", "Runs, without dry and deleted ones.", runsByStatus),
    family("muster_agents_started", "Agents started by all runs.", sums.agentsStarted ?? 0),
    family("muster_tokens", "Tokens used by all runs and chats.", [
      ['{kind="input"}', spend.inputTokens],
      ['{kind="output"}', spend.outputTokens],
      ['{kind="cache-read"}', spend.cacheReadTokens],
      ['{kind="cache-write"}', spend.cacheWriteTokens],
    ]),
    family(
      "muster_priced_cost_usd",
      "The cost of priced model calls, and what workflows reported.",
      spend.costUsd,
    ),
    processMetrics(),
  ].join("");
}

/** This process alone. A worker's port asks for no token, so it tells nothing of anyone's work. */
export async function workerMetrics({ db, workerId }: Platform): Promise<string> {
  const held = await db.job.count({ where: { state: "held", holder: workerId } });
  return family("muster_worker_jobs", "Jobs that this worker holds.", held) + processMetrics();
}

function processMetrics(): string {
  const { user, system } = process.cpuUsage();
  return [
    family("process_cpu_seconds_total", "User and system CPU time.", (user + system) / 1e6),
    family("process_resident_memory_bytes", "Resident memory.", process.memoryUsage.rss()),
    family("process_start_time_seconds", "When the process started.", performance.timeOrigin / 1000),
  ].join("");
}

function family(name: string, help: string, samples: number | Sample[]): string {
  const rows: Sample[] = typeof samples === "number" ? [["", samples]] : samples;
  const type = name.endsWith("_total") ? "counter" : "gauge";
  const lines = rows.map(([labels, value]) => `${name}${labels} ${value}\n`);
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join("")}`;
}

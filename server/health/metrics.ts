import { databaseNow } from "@/server/platform/database";
import type { Context, Platform } from "@/server/platform/platform";
import { readSpendTotals } from "@/server/spend/read-spend";
import { readFleet, WORKER_STATUSES } from "./workers";

export const METRICS_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

/** One number, or one for each value of a label. */
type Metric = [name: string, help: string, value: number | { label: string; values: [string, number][] }];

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
  const workersIn = (status: string): number => workers.filter((worker) => worker.status === status).length;
  const tokens = {
    input: spend.inputTokens,
    output: spend.outputTokens,
    "cache-read": spend.cacheReadTokens,
    "cache-write": spend.cacheWriteTokens,
  };
  return render([
    [
      "muster_workers",
      "Workers seen in the last day.",
      { label: "status", values: WORKER_STATUSES.map((status) => [status, workersIn(status)]) },
    ],
    ["muster_jobs_waiting", "Jobs that no worker holds.", waiting.reduce((sum, { jobs }) => sum + jobs, 0)],
    ["muster_job_longest_wait_seconds", "How long the oldest of them has waited.", longestWaitMs / 1000],
    [
      "muster_runs",
      "Runs, without dry and deleted ones.",
      { label: "status", values: runs.map(({ status, _count }) => [status, _count]) },
    ],
    ["muster_agents_started", "Agents started by all runs.", sums.agentsStarted ?? 0],
    [
      "muster_tokens",
      "Tokens used by all runs and chats.",
      { label: "kind", values: Object.entries(tokens) },
    ],
    ["muster_priced_cost_usd", "The cost of priced model calls, and what workflows reported.", spend.costUsd],
  ]);
}

/** This process alone. A worker's port asks for no token, so it tells nothing of anyone's work. */
export async function workerMetrics({ db, workerId }: Platform): Promise<string> {
  const held = await db.job.count({ where: { state: "held", holder: workerId } });
  return render([["muster_worker_jobs", "Jobs that this worker holds.", held]]);
}

/** A registry for each request, because prom-client's default metrics leave timers running and count from their start. */
async function render(metrics: Metric[]): Promise<string> {
  const { Counter, Gauge, Registry } = (await import("prom-client")).default;
  const registry = new Registry();
  const registers = [registry];
  const { user, system } = process.cpuUsage();
  const cpu = new Counter({
    name: "process_cpu_seconds_total",
    help: "User and system CPU time.",
    registers,
  });
  cpu.inc((user + system) / 1e6);
  const ofProcess: Metric[] = [
    ["process_resident_memory_bytes", "Resident memory.", process.memoryUsage.rss()],
    ["process_start_time_seconds", "When the process started.", performance.timeOrigin / 1000],
  ];
  for (const [name, help, value] of [...metrics, ...ofProcess]) {
    if (typeof value === "number") new Gauge({ name, help, registers }).set(value);
    else {
      const gauge = new Gauge({ name, help, registers, labelNames: [value.label] });
      for (const [label, amount] of value.values) gauge.labels(label).set(amount);
    }
  }
  return registry.metrics();
}

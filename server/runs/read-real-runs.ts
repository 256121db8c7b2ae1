import { z } from "zod";
import { roundUsd } from "@/server/core/agents/usage";
import { REAL_RUN_DAYS, type RealRunFigures, type RealRuns } from "@/server/core/runs/real-runs";
import { rateOf, wilsonInterval } from "@/server/core/statistics/rates";
import { groupBy } from "@/server/core/group-by";
import { storableText } from "@/server/core/text/text";
import { DAY_MS, MINUTE_MS, utcDay } from "@/server/core/time";
import { type Database, type Dialect, dialectOf } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";

const text = z
  .string()
  .max(4000)
  .transform((value) => storableText(value));

export const realRunsQuerySchema = z.object({
  projectId: text.optional(),
  workflow: text.optional(),
  days: z.int().min(1).max(REAL_RUN_DAYS.most).default(REAL_RUN_DAYS.usual),
});

/** Prisma can neither group by a day nor subtract two times. */
const SQL: Record<Dialect, { day: string; durationMs: string; parameter: string }> = {
  sqlite: {
    day: `substr(r."createdAt", 1, 10)`,
    durationMs: `(julianday(r."endedAt") - julianday(r."startedAt")) * 86400000`,
    parameter: "?",
  },
  postgresql: {
    day: `to_char(r."createdAt", 'YYYY-MM-DD')`,
    durationMs: `(extract(epoch FROM r."endedAt" - r."startedAt") * 1000)::float8`,
    parameter: "$",
  },
};

type Count = number | bigint;

interface Group {
  workflow: string;
  day: string;
  status: string;
  runs: Count;
  priced: Count;
  costUsd: number | null;
  firstAttempts: Count;
  durationMs: number | null;
}

interface CauseGroup {
  workflow: string;
  cause: string | null;
  agents: Count;
  runs: Count;
}

type Query = z.output<typeof realRunsQuerySchema>;

/** Open pages keep asking. A sum of this many runs is dear, and a minute's new runs hardly move it. */
const KEPT = { fromRuns: 5000, forMs: MINUTE_MS };
const keptSums = new WeakMap<Database, Map<string, RealRuns[]>>();

/** For each workflow with real runs in the period, the most used first. The database sums them, and loads no run. */
export async function readRealRuns(ctx: Context, query: Query): Promise<RealRuns[]> {
  const kept = keptSums.get(ctx.db) ?? new Map<string, RealRuns[]>();
  keptSums.set(ctx.db, kept);
  const key = JSON.stringify([query.projectId, query.workflow, query.days]);
  const known = kept.get(key);
  if (known) return known;
  const entries = await sumRealRuns(ctx, query);
  if (entries.reduce((sum, { runs }) => sum + runs, 0) >= KEPT.fromRuns) {
    kept.set(key, entries);
    setTimeout(() => kept.delete(key), KEPT.forMs).unref();
  }
  return entries;
}

async function sumRealRuns(ctx: Context, { projectId, workflow, days }: Query): Promise<RealRuns[]> {
  const since = new Date(utcDay(new Date(Date.now() - (days - 1) * DAY_MS)));
  const projects = await ctx.db.project.findMany({
    where: { id: projectId },
    select: { id: true, slug: true, name: true },
  });
  const entries: RealRuns[] = [];
  for (const project of projects) {
    const [groups, causes] = await readGroups(ctx, project.id, since, workflow);
    const causesOf = groupBy(causes, "workflow");
    for (const [name, own] of groupBy(groups, "workflow"))
      entries.push({ workflow: name, project, ...summarize(own, causesOf.get(name) ?? []) });
  }
  return entries.sort((a, b) => b.runs - a.runs || a.workflow.localeCompare(b.workflow));
}

function readGroups(
  { db, env }: Context,
  projectId: string,
  since: Date,
  workflow: string | undefined,
): Promise<[Group[], CauseGroup[]]> {
  const { day, durationMs, parameter } = SQL[dialectOf(env)];
  const at = (position: number): string => (parameter === "$" ? `$${position}` : parameter);
  const values = workflow === undefined ? [projectId, since] : [projectId, since, workflow];
  const isReal = `r."projectId" = ${at(1)} AND r."parentId" IS NULL AND r."createdAt" >= ${at(2)}
    ${workflow === undefined ? "" : `AND r."workflow" = ${at(3)}`} AND NOT r."dryRun" AND r."deletedAt" IS NULL
    AND r."startedAt" IS NOT NULL AND r."status" IN ('completed', 'partial', 'failed', 'stopped', 'paused')`;
  return Promise.all([
    db.$queryRawUnsafe<Group[]>(
      `SELECT r."workflow", ${day} AS "day", r."status", COUNT(*) AS "runs",
        COUNT(*) FILTER (WHERE NOT r."hasUnpricedUsage") AS "priced",
        SUM(r."pricedCostUsd") FILTER (WHERE NOT r."hasUnpricedUsage") AS "costUsd",
        COUNT(*) FILTER (WHERE r."attempt" = 1) AS "firstAttempts",
        SUM(${durationMs}) FILTER (WHERE r."attempt" = 1) AS "durationMs"
      FROM "Run" r WHERE ${isReal} GROUP BY 1, 2, 3 ORDER BY 2`,
      ...values,
    ),
    // CROSS JOIN makes SQLite start from the few runs that can have a failed agent.
    db.$queryRawUnsafe<CauseGroup[]>(
      `SELECT r."workflow", c."cause", COUNT(*) AS "agents", COUNT(DISTINCT r."id") AS "runs"
      FROM "Run" r CROSS JOIN "AgentCall" c
      WHERE ${isReal} AND (r."agentsFailed" > 0 OR r."attempt" > 1) AND c."runId" = r."id" AND c."status" = 'failed'
      GROUP BY 1, 2 ORDER BY 3 DESC, 2`,
      ...values,
    ),
  ]);
}

function summarize(groups: Group[], causes: CauseGroup[]): Omit<RealRuns, "workflow" | "project"> {
  const figures = figuresOf(groups);
  const tally = { passes: figures.completed, runs: figures.runs };
  return {
    ...figures,
    completionRate: rateOf(tally),
    interval: wilsonInterval(tally),
    causes: causes.map(({ cause, agents, runs }) => ({
      cause: cause ?? "unknown",
      agents: Number(agents),
      runs: Number(runs),
    })),
    trend: Array.from(groupBy(groups, "day"), ([day, own]) => ({ day, ...figuresOf(own) })),
  };
}

/** A run that ended early would make the workflow look cheap and quick, so the means are of completed runs. */
function figuresOf(groups: Group[]): RealRunFigures {
  const sum = (status: string, figure: Exclude<keyof Group, "workflow" | "day" | "status">): number =>
    groups.reduce((total, group) => total + (group.status === status ? Number(group[figure]) : 0), 0);
  const [completed, partial, failed] = [
    sum("completed", "runs"),
    sum("partial", "runs"),
    sum("failed", "runs"),
  ];
  const [priced, firstAttempts] = [sum("completed", "priced"), sum("completed", "firstAttempts")];
  return {
    ...{ runs: completed + partial + failed, completed, partial, failed },
    stopped: sum("stopped", "runs"),
    paused: sum("paused", "runs"),
    resumed: completed - firstAttempts,
    avgCostUsd: priced === 0 ? null : roundUsd(sum("completed", "costUsd") / priced),
    avgDurationMs: firstAttempts === 0 ? null : Math.round(sum("completed", "durationMs") / firstAttempts),
  };
}

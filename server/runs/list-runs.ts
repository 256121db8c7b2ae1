import { z } from "zod";
import { CATEGORIES } from "@/server/core/categories/category";
import { RUN_STATUSES } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { storableText } from "@/server/core/text/text";
import { HOUR_MS } from "@/server/core/time";
import type { Prisma } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { findRun, RUN_BODY, type RunRow } from "./find-run";
import { toRunSummary } from "./read-run";

const MAX_PAGE_SIZE = 200;
const MAX_NEW_RUNS_COUNTED = 100;
/** Starters are offered from this many of the latest runs, so that a long history costs nothing more. */
const STARTER_HISTORY_RUNS = 500;

const text = z
  .string()
  .max(500)
  .transform((value) => storableText(value));

const conditionsSchema = z.object({
  projectId: text,
  status: z.enum(RUN_STATUSES).optional(),
  workflow: text.optional(),
  starter: text.optional(),
  /** Runs that have failed agents, and in which one failed this way. */
  category: z.enum(CATEGORIES).optional(),
  withinHours: z.number().positive().max(1_000_000).optional(),
  /** Part of a run's id, workflow, starter or reason. */
  search: text.optional(),
  /** Lists the deleted runs instead. */
  deleted: z.boolean().optional(),
});

/** Without a project, they span all. */
type Conditions = Partial<z.infer<typeof conditionsSchema>>;

export const runFilterSchema = conditionsSchema.extend({
  limit: z.int().min(1).max(MAX_PAGE_SIZE).default(50),
  /** The `nextCursor` of the page before. */
  cursor: text.nullish(),
});

export const runRefreshSchema = conditionsSchema.extend({
  ids: z.array(text).max(MAX_PAGE_SIZE),
  /** When the first run on the reader's page was created. */
  newestAt: z.iso.datetime().optional(),
});

export interface RunPage {
  runs: RunSummary[];
  nextCursor: string | null;
}

/** Newest first. */
export async function listRuns(
  ctx: Context,
  filter: Conditions & { limit: number; cursor?: string | null },
): Promise<RunPage> {
  const { limit, cursor } = filter;
  const runs = await findRunSummaries(ctx, {
    where: matching(ctx, filter),
    orderBy: [{ createdAt: "desc" }, { id: "desc" }],
    cursor: cursor ? { id: cursor } : undefined,
    take: limit + 1,
  });
  return { runs: runs.slice(0, limit), nextCursor: runs[limit]?.id ?? null };
}

/** The rows that a page shows, as they are now, and how many newer runs it has not yet shown. */
export async function refreshRuns(
  ctx: Context,
  { ids, newestAt, ...conditions }: z.infer<typeof runRefreshSchema>,
): Promise<{ runs: RunSummary[]; newRuns: number }> {
  const [runs, newRuns] = await Promise.all([
    findRunSummaries(ctx, { where: { id: { in: ids } } }),
    ctx.db.run.count({
      where: { AND: [matching(ctx, conditions), { createdAt: { gt: newestAt } }] },
      take: MAX_NEW_RUNS_COUNTED,
    }),
  ]);
  return { runs, newRuns };
}

export async function listFilterChoices(
  { db }: Context,
  { projectId }: { projectId: string },
): Promise<{ workflows: string[]; starters: string[] }> {
  const [versions, runs] = await Promise.all([
    db.workflowVersion.groupBy({ by: ["name"], where: { projectId }, orderBy: { name: "asc" } }),
    db.run.findMany({
      where: { projectId, parentId: null },
      orderBy: { createdAt: "desc" },
      select: { proposerName: true },
      take: STARTER_HISTORY_RUNS,
    }),
  ]);
  const starters = new Set(runs.map((run) => run.proposerName));
  return { workflows: versions.map(({ name }) => name), starters: [...starters].sort() };
}

/** The runs on either side of one, in its project or in its measurement. */
export async function findAdjacentRuns(
  { db }: Context,
  input: { id: string },
): Promise<{ newerId: string | null; olderId: string | null }> {
  const { id, projectId, parentId, createdAt } = await findRun(db, input.id, { evenDeleted: true });
  const next = async (order: "asc" | "desc"): Promise<string | null> => {
    // The cursor alone would have the database read the project's whole history.
    const from = order === "asc" ? { gte: createdAt } : { lte: createdAt };
    const run = await db.run.findFirst({
      where: { projectId, parentId, deletedAt: null, id: { not: id }, createdAt: from },
      orderBy: [{ createdAt: order }, { id: order }],
      cursor: { id },
      select: { id: true },
    });
    return run?.id ?? null;
  };
  const [newerId, olderId] = await Promise.all([next("asc"), next("desc")]);
  return { newerId, olderId };
}

export async function findRunSummaries(
  ctx: Context,
  query: Pick<Prisma.RunFindManyArgs, "where" | "orderBy" | "cursor" | "take">,
): Promise<RunSummary[]> {
  const [baseUrl, rows] = await Promise.all([
    publicUrl(ctx),
    ctx.db.run.findMany({ ...query, omit: RUN_BODY }),
  ]);
  return rows.map((run) => toRunSummary(run as RunRow, baseUrl));
}

function matching(ctx: Context, conditions: Conditions): Prisma.RunWhereInput {
  const { category, deleted } = conditions;
  return {
    ...matchingWork(ctx, conditions),
    deletedAt: deleted ? { not: null } : null,
    ...(category && { agentsFailed: { gt: 0 }, calls: { some: { category } } }),
  };
}

type SharedColumn = "projectId" | "parentId" | "status" | "workflow" | "proposerName" | "createdAt";
type Searched = Partial<Record<"id" | "workflow" | "proposerName" | "reason", { contains?: string }>>;

/** The conditions on columns that runs and measurements both have. */
export function matchingWork(
  ctx: Context,
  conditions: Conditions,
): Pick<Prisma.RunWhereInput & Prisma.MeasurementWhereInput, SharedColumn> & { OR?: Searched[] } {
  const { projectId, status, workflow, starter, withinHours, search } = conditions;
  // SQLite ignores letter case by itself, and its client refuses the option.
  const part = { contains: search, ...(ctx.env.databaseUrl ? { mode: "insensitive" } : {}) };
  return {
    projectId,
    parentId: null,
    status,
    workflow,
    proposerName: starter,
    createdAt: withinHours ? { gte: new Date(Date.now() - withinHours * HOUR_MS) } : undefined,
    OR: search ? [{ id: part }, { workflow: part }, { proposerName: part }, { reason: part }] : undefined,
  };
}

import { z } from "zod";
import type { Category } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import type { OptimizationOutcome } from "@/server/core/optimizations/optimization-rules";
import type {
  CatalogEntry,
  OptimizationDetail,
  OptimizationSummary,
  RoundView,
} from "@/server/core/optimizations/optimization-view";
import { isLive } from "@/server/core/runs/run-status";
import type { Verdict } from "@/server/core/statistics/verdicts";
import { DAY_MS } from "@/server/core/time";
import { describeMissingWorker } from "@/server/jobs/find-jobs";
import { MEASUREMENT_BODY, type MeasurementRow } from "@/server/measurements/find-measurement";
import { toMeasurementSummary, type WorkflowKey } from "@/server/measurements/read-measurement";
import type { Prisma, Tx } from "@/server/platform/database";
import { type BranchDiff, branchDiffSchema } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { workTopic } from "@/server/work/announce";
import { readSpentUnder } from "@/server/spend/read-spend";
import { fromStored } from "@/server/core/stored";
import {
  findOptimization,
  findRounds,
  mostTrialsOf,
  searchOptionsOf,
  type OptimizationRow,
  optionsOf,
  progressOf,
  type RoundRow,
} from "./find-optimization";
import { describeSearch } from "@/server/core/tuning/search-view";
import { provenOf } from "@/server/runs/adopted-models";
import { readStaleness } from "./read-default-models";

const WATCH_INTERVAL_MS = 1000;
const CATALOG_LENGTH = 200;
/** Fixes that were merged by hand, or are not wanted, must leave the Inbox some day. */
const OFFERED_FOR_MS = 7 * DAY_MS;

export async function readOptimization(
  platform: Platform,
  input: { id: string },
): Promise<OptimizationDetail> {
  return toOptimizationDetail(platform, await findOptimization(platform.db, input.id));
}

export async function toOptimizationDetail(
  platform: Platform,
  row: OptimizationRow,
): Promise<OptimizationDetail> {
  const view = await describeOptimization(platform.db, row, await publicUrl(platform));
  if (isLive(row.status)) return { ...view, missingWorker: await describeMissingWorker(platform, row.id) };
  const proven = provenOf(row);
  return { ...view, stale: proven && (await readStaleness(platform, row.projectId, proven)) };
}

/** It uses only `tx`, so it can run in the transaction that ends the optimization. */
export async function describeOptimization(
  tx: Tx,
  row: OptimizationRow,
  baseUrl: string,
): Promise<OptimizationDetail> {
  const { id, baselineId, maxCostUsd } = row;
  const rounds = await findRounds(tx, id);
  const rows = await tx.measurement.findMany({ where: { parentId: id }, omit: MEASUREMENT_BODY });
  const parts = rows.map((part) => toMeasurementSummary(part as MeasurementRow, baseUrl));
  const spentUsd = await readSpentUnder(tx, [id, ...rows.map((part) => part.id)]);
  const partOf = (partId: string | null): MeasurementSummary | null =>
    parts.find((part) => part.id === partId) ?? null;
  const baseline = partOf(baselineId);
  if (!baseline) throw new MusterError("not-found", `The baseline of ${id} no longer exists.`);
  const { latestId, remedies, searchSteps } = progressOf(row);
  const options = optionsOf(row);
  const search = searchOptionsOf(options);
  return {
    ...toSummary(row, baseUrl),
    trials: parts.reduce((sum, part) => sum + part.runs, 0),
    mostTrials: mostTrialsOf(options),
    rounds: rounds.map((round) => toRoundView(round, partOf(round.beforeId), partOf(round.afterId))),
    caps: { maxCostUsd, spentUsd },
    // Trials of a version with a rejected fix say nothing about what is left.
    latest: latestId === baselineId || row.fixesCommit !== null ? null : partOf(latestId),
    search: search && describeSearch(search, searchSteps, spentUsd),
    ...{ remedies, baseline, stale: null, missingWorker: null },
  };
}

/** The optimization now, and again whenever it or one of its measurements changes. */
export async function* watchOptimization(
  platform: Platform,
  input: { id: string },
  signal?: AbortSignal,
): AsyncGenerator<OptimizationDetail> {
  let seen = "";
  while (!signal?.aborted) {
    const nextLook = platform.signals.wait(workTopic(input.id), WATCH_INTERVAL_MS, signal);
    const row = await findOptimization(platform.db, input.id);
    const view = isLive(row.status) ? await toOptimizationDetail(platform, row) : null;
    const state = JSON.stringify(view ?? row.revision);
    if (state !== seen) yield view ?? toOptimizationDetail(platform, row);
    seen = state;
    await nextLook;
  }
}

export const optimizationFilterSchema = z.object({
  projectId: z.string().max(200),
  workflow: z.string().max(500).optional(),
  /** Only those that await approval, are under way, or hold recent fixes or models that nobody has adopted. */
  isOpen: z.boolean().optional(),
  limit: z.int().min(1).max(200).default(50),
});

/** Newest first. */
export async function listOptimizations(
  platform: Platform,
  { limit, isOpen, ...filter }: z.infer<typeof optimizationFilterSchema>,
): Promise<OptimizationSummary[]> {
  const open = [
    { status: { in: ["awaiting-approval", "running", "stopping"] } },
    {
      OR: [{ branch: { not: null } }, { provenJson: { not: null } }],
      adoptedAt: null,
      endedAt: { gt: new Date(Date.now() - OFFERED_FOR_MS) },
    },
  ];
  return findSummaries(platform, { ...filter, ...(isOpen && { OR: open }) }, limit);
}

/** Those of every project. */
export function listWaitingOptimizations(platform: Platform, limit: number): Promise<OptimizationSummary[]> {
  return findSummaries(platform, { status: "awaiting-approval" }, limit);
}

async function findSummaries(
  platform: Platform,
  where: Prisma.OptimizationWhereInput,
  limit: number,
): Promise<OptimizationSummary[]> {
  const rows = await platform.db.optimization.findMany({
    where,
    orderBy: [{ createdAt: "desc" }, { id: "desc" }],
    omit: { progressJson: true },
    take: limit,
  });
  const baseUrl = await publicUrl(platform);
  return rows.map((row) => toSummary(row as OptimizationRow, baseUrl));
}

/** Null when the fixer changed nothing. */
export async function readRoundDiff(
  { db }: Platform,
  { id, round }: { id: string; round: number },
): Promise<BranchDiff | null> {
  const row = await db.round.findFirst({ where: { optimizationId: id, number: round } });
  if (!row) throw new MusterError("not-found", `${id} has no round ${round}.`);
  return row.diffJson === null ? null : fromStored(branchDiffSchema, row.diffJson);
}

/** The failures that kept fixes have repaired, newest first. */
export async function readCatalog(
  { db }: Platform,
  { projectId, workflow }: WorkflowKey,
): Promise<CatalogEntry[]> {
  const rounds = await db.round.findMany({
    where: { optimization: { projectId, workflow }, isKept: true, category: { not: null } },
    orderBy: { iteration: "desc" },
    omit: { diffJson: true },
    include: { optimization: { select: { optionsJson: true } } },
    take: CATALOG_LENGTH,
  });
  return rounds.map(({ optimizationId, pattern, cause, fix, caution, ...round }) => ({
    ...{ category: round.category as Category, pattern, cause, fix, caution, optimizationId },
    round: round.number,
    unproven: optionsOf(round.optimization).quick,
    at: (round.endedAt ?? round.startedAt).toISOString(),
  }));
}

function toSummary(row: Omit<OptimizationRow, "progressJson">, baseUrl: string): OptimizationSummary {
  const { id, workflow, status, reason, activity, branch, projectId, sessionId } = row;
  const { recoverable, edition, heldOut, studyRuns, search, ...options } = optionsOf(row);
  return {
    ...{ id, url: `${baseUrl}/optimizations/${id}`, workflow, status },
    outcome: row.outcome as OptimizationOutcome | null,
    ...{ reason, activity, branch, unproven: options.quick, options, heldOut, projectId, sessionId },
    phaseModels: provenOf(row)?.phaseModels ?? null,
    isDefault: row.defaultFor !== null,
    revision: row.revision,
    proposedBy: row.proposerName,
    decidedBy: row.deciderName,
    // Models that were dropped or replaced are adopted no longer.
    adoptedBy: row.searchesModels && row.defaultFor === null ? null : row.adoptedByName,
    createdAt: row.createdAt.toISOString(),
    startedAt: row.startedAt?.toISOString() ?? null,
    endedAt: row.endedAt?.toISOString() ?? null,
    adoptedAt: row.adoptedAt?.toISOString() ?? null,
  };
}

function toRoundView(
  round: RoundRow,
  before: MeasurementSummary | null,
  after: MeasurementSummary | null,
): RoundView {
  const { number, reason, rejection, caution, pattern, cause, fix, fixerRunId, branch } = round;
  return {
    number,
    category: round.category as Category | null,
    verdict: round.verdict as Verdict | null,
    kept: round.isKept,
    rejectedBy: round.rejectedByName,
    ...{ reason, rejection, caution, pattern, cause, fix, fixerRunId, branch, before, after },
  };
}

import type { FailureCause } from "@/server/core/agents/agent-outcome";
import { type FindingCounts, findingCountsSchema } from "@/server/core/findings/finding";
import { viewQuotaWait } from "@/server/core/runs/quota-wait";
import { hasEnded, isLive, type RunStatus } from "@/server/core/runs/run-status";
import type { RunDetail, RunSummary, RunWithResult } from "@/server/core/runs/run-view";
import { scriptProblemSchema } from "@/server/core/runs/script-schemas";
import { toUsage } from "@/server/core/agents/usage";
import { describeMissingWorker } from "@/server/jobs/find-jobs";
import type { Prisma } from "@/server/platform/database";
import type { Context, Platform } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { fromStored, opaqueFromStored, storedText } from "@/server/core/stored";
import { findRun, type RunRow } from "./find-run";
import { findQuestions } from "./steps/questions";
import { placeOf } from "./run-place";

const LISTED_CALLS = 20;
const LISTED_WARNINGS = 20;

export function toRunSummary(run: RunRow, baseUrl: string): RunSummary {
  const { id, workflow, status, reason, dryRun, attempt, revision, projectId, versionId, phase } = run;
  const { maxAgents, agentsStarted, maxCostUsd, sessionId, parentId } = run;
  return {
    id,
    url: `${baseUrl}/runs/${id}`,
    workflow,
    status,
    reason,
    error: run.errorJson === null ? null : fromStored(scriptProblemSchema, run.errorJson),
    agents: {
      total: run.agentsTotal,
      answered: run.agentsAnswered,
      failed: run.agentsFailed,
      reused: run.agentsReused,
    },
    usage: toUsage(run),
    findings: findingCountsOf(run),
    savedUsd: run.hasUnpricedSavings ? null : run.savedUsd,
    from: run.fromRunId,
    possiblyBilled: run.lostCalls === 0 ? null : { calls: run.lostCalls, costUsd: run.lostCostUsd || null },
    dryRun,
    attempt,
    revision,
    projectId,
    versionId,
    sessionId,
    parentId,
    branch: run.branch,
    ...placeOf(run),
    phase,
    pausedFor: run.pausedFor as RunSummary["pausedFor"],
    quotaWait: viewQuotaWait(run),
    caps: { maxAgents, agentsStarted, maxCostUsd, spentUsd: run.pricedCostUsd },
    proposedBy: run.proposerName,
    decidedBy: run.deciderName,
    createdAt: run.createdAt.toISOString(),
    startedAt: run.startedAt?.toISOString() ?? null,
    endedAt: run.endedAt?.toISOString() ?? null,
    deletedAt: run.deletedAt?.toISOString() ?? null,
  };
}

export function findingCountsOf({ findingsJson }: Pick<RunRow, "findingsJson">): FindingCounts | null {
  return findingsJson === null ? null : fromStored(findingCountsSchema, findingsJson);
}

export async function summarizeRun(platform: Platform, run: RunRow): Promise<RunSummary> {
  return toRunSummary(run, await publicUrl(platform));
}

export function callsOfAttempt(runId: string, attempt: number): Prisma.AgentCallWhereInput {
  return { runId, firstAttempt: { lte: attempt }, lastAttempt: { gte: attempt } };
}

export async function readRun(
  ctx: Context,
  input: { id: string; evenDeleted?: boolean },
): Promise<RunDetail> {
  const { db } = ctx;
  const run = await findRun(db, input.id, input);
  const runId = run.id;
  const calls = callsOfAttempt(runId, run.attempt);
  const firstCalls = { orderBy: { position: "asc" }, take: LISTED_CALLS } as const;
  const [summary, missingWorker, warnings, failures, repairs, branches, worktrees, history] =
    await Promise.all([
      summarizeRun(ctx, run),
      isLive(run.status) ? describeMissingWorker(ctx, runId) : null,
      db.logLine.findMany({
        where: { runId, level: "warning" },
        orderBy: { position: "asc" },
        take: LISTED_WARNINGS,
      }),
      db.agentCall.findMany({
        where: { ...calls, status: "failed" },
        select: { id: true, label: true, cause: true, error: true },
        ...firstCalls,
      }),
      db.agentCall.findMany({
        where: { ...calls, status: "answered", tries: { gt: 1 } },
        select: { id: true, label: true, tries: true },
        ...firstCalls,
      }),
      db.agentCall.findMany({ where: { runId, branch: { not: null } }, select: { branch: true } }),
      db.runWorktree.findMany({ where: { runId }, select: { branch: true }, orderBy: { name: "asc" } }),
      db.runEvent.findMany({ where: { runId }, orderBy: { revision: "asc" } }),
    ]);
  return {
    ...summary,
    missingWorker,
    questions: hasEnded(run.status) ? [] : await findQuestions(ctx, { runId }),
    warnings: warnings.map((line) => fromStored(storedText, line.textJson)),
    failures: failures.map(({ id, label, cause, error }) => ({
      id,
      label,
      cause: cause as FailureCause | null,
      message: error ?? "",
    })),
    repairs,
    branches: [...new Set([run, ...branches, ...worktrees].flatMap(({ branch }) => branch ?? []))],
    history: history.map(({ attempt, status, reason, actorName, createdAt }) => ({
      attempt,
      status: status as RunStatus,
      reason,
      by: actorName,
      at: createdAt.toISOString(),
    })),
  };
}

/** The result as JSON text, or null while the script has not returned. */
export async function readResultJson({ db }: Platform, runId: string): Promise<string | null> {
  return (await db.runResult.findUnique({ where: { runId } }))?.valueJson ?? null;
}

async function readPhases({ db }: Platform, { id, attempt }: RunSummary): Promise<RunWithResult["phases"]> {
  const groups = await db.agentCall.groupBy({
    by: ["phase"],
    where: callsOfAttempt(id, attempt),
    _count: true,
    _sum: { inputTokens: true, outputTokens: true, cacheReadTokens: true, cacheWriteTokens: true },
    orderBy: { _min: { position: "asc" } },
  });
  return groups.map(({ phase, _count: agents, _sum: sums }) => ({
    title: phase,
    agents,
    tokens: {
      inputTokens: sums.inputTokens ?? 0,
      outputTokens: sums.outputTokens ?? 0,
      cacheReadTokens: sums.cacheReadTokens ?? 0,
      cacheWriteTokens: sums.cacheWriteTokens ?? 0,
    },
  }));
}

export async function readRunWithResult(ctx: Context, input: { id: string }): Promise<RunWithResult> {
  const run = await readRun(ctx, input);
  const [phases, resultJson] = await Promise.all([readPhases(ctx, run), readResultJson(ctx, run.id)]);
  return { ...run, phases, result: resultJson === null ? null : opaqueFromStored(resultJson) };
}

import type { ChangeOutcome, MergeView } from "@/server/core/merges/merge-view";
import { isLive } from "@/server/core/runs/run-status";
import { fromStored } from "@/server/core/stored";
import { workHref } from "@/server/core/work/work-kind";
import { describeMissingWorker } from "@/server/jobs/find-jobs";
import type { Prisma, Tx } from "@/server/platform/database";
import { type BranchDiff, branchDiffSchema } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { readSpentUnder } from "@/server/spend/read-spend";
import { workTopic } from "@/server/work/announce";
import { findMerge, MERGE_BODY, type MergeRow, progressOf, requestOf } from "./find-merge";

const WATCH_INTERVAL_MS = 1000;
const LISTED = 50;

export async function readMerge(platform: Platform, { id }: { id: string }): Promise<MergeView> {
  const row = await findMerge(platform.db, id);
  const view = await describeMergeRow(platform.db, row, await publicUrl(platform));
  return isLive(row.status) ? { ...view, missingWorker: await describeMissingWorker(platform, id) } : view;
}

/** It uses only `tx`, so it can run in the transaction that ends the merge. */
export async function describeMergeRow(tx: Tx, row: MergeRow, baseUrl: string): Promise<MergeView> {
  const { id, runId, workflow, status, reason, activity, branch, commit, pushedTo, maxCostUsd } = row;
  const { onto, into, check, resolve, isGitUrl } = requestOf(row);
  const { checks } = progressOf(row);
  return {
    ...{
      id,
      url: baseUrl + workHref("merge", id),
      runId,
      workflow,
      status,
      reason,
      activity,
      branch,
      commit,
    },
    ...outcomesOf(row),
    ...{ base: onto, into, check, resolve, isGitUrl, pushedTo, missingWorker: null },
    baseOutput: checks.some(({ failure }) => failure === null)
      ? null
      : (checks.find(({ changes }) => changes === 0)?.output ?? null),
    checks: checks.map(({ runId, changes, failure }) => ({
      ...{ runId, changes },
      passed: failure === null,
    })),
    caps: { maxCostUsd, spentUsd: resolve ? await readSpentUnder(tx, [id]) : 0 },
    ...{ projectId: row.projectId, sessionId: row.sessionId, revision: row.revision },
    proposedBy: row.proposerName,
    decidedBy: row.deciderName,
    createdAt: row.createdAt.toISOString(),
    startedAt: row.startedAt?.toISOString() ?? null,
    endedAt: row.endedAt?.toISOString() ?? null,
  };
}

export function outcomesOf(
  row: MergeRow,
): Pick<MergeView, "merged" | "conflicts" | "rejected" | "unavailable" | "excluded" | "changes"> {
  const { verdicts } = progressOf(row);
  const changes = requestOf(row).changes.map(({ label, branch, leftOut }) => {
    const { outcome = null, note = null, runId = null, output = null } = leftOut ?? verdicts[branch] ?? {};
    return { label, branch, outcome, note, runId, output };
  });
  const labelsOf = (wanted: ChangeOutcome): string[] =>
    changes.filter(({ outcome }) => outcome === wanted).map(({ label }) => label);
  return {
    ...{ merged: labelsOf("merged"), conflicts: labelsOf("conflict"), rejected: labelsOf("rejected") },
    ...{ unavailable: labelsOf("unavailable"), excluded: labelsOf("excluded"), changes },
  };
}

/** The merge now, and again whenever it changes. */
export async function* watchMerge(
  platform: Platform,
  input: { id: string },
  signal?: AbortSignal,
): AsyncGenerator<MergeView> {
  let seen = "";
  while (!signal?.aborted) {
    const nextLook = platform.signals.wait(workTopic(input.id), WATCH_INTERVAL_MS, signal);
    const view = await readMerge(platform, input);
    const state = JSON.stringify(view);
    if (state !== seen) yield view;
    seen = state;
    await nextLook;
  }
}

/** The latest of them, oldest first. */
export async function listMerges(platform: Platform, where: Prisma.MergeWhereInput): Promise<MergeView[]> {
  const { db } = platform;
  const orderBy = [{ createdAt: "desc" as const }, { id: "desc" as const }];
  const rows = await db.merge.findMany({ where, orderBy, omit: MERGE_BODY, take: LISTED });
  if (rows.length === 0) return [];
  const baseUrl = await publicUrl(platform);
  return Promise.all(rows.toReversed().map((row) => describeMergeRow(db, row as MergeRow, baseUrl)));
}

/** What the result changes, or null when there is none. */
export async function readMergeDiff({ db }: Platform, { id }: { id: string }): Promise<BranchDiff | null> {
  await findMerge(db, id);
  const { diffJson } = await db.merge.findUniqueOrThrow({ where: { id }, select: MERGE_BODY });
  return diffJson === null ? null : fromStored(branchDiffSchema, diffJson);
}

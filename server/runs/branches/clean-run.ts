import { isDeepStrictEqual } from "node:util";
import { MusterError } from "@/server/core/errors";
import type { Cleaning } from "@/server/core/runs/change-view";
import { describeStatus, hasEnded, RUN_STATUSES } from "@/server/core/runs/run-status";
import { requirePerson } from "@/server/core/team/actor";
import { count } from "@/server/core/text/text";
import type { Tx } from "@/server/platform/database";
import { withLock } from "@/server/platform/file-lock";
import { type BranchDiff, branchDiff, git } from "@/server/platform/git";
import { inBatches } from "@/server/platform/in-batches";
import type { Context } from "@/server/platform/platform";
import { deleteAtOrigin } from "@/server/projects/clone";
import { findProject } from "@/server/projects/project";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { readKeptDiff, storeKeptDiff } from "@/server/runs/kept-diff";
import { runLifeCycle } from "@/server/runs/life-cycle";
import { readLineage } from "@/server/runs/reuse/lineage";
import { auditWork } from "@/server/work/audit";
import {
  baseOfRun,
  type Branches,
  checkedOutBranches,
  findChanges,
  type FoundChange,
  readBranches,
  tipOf,
} from "./find-changes";
import { maskedDiff } from "./read-changes";

const OPEN = RUN_STATUSES.filter((status) => !hasEnded(status));

/** What `cleanRun` would do. */
export async function previewCleaning(ctx: Context, { id }: { id: string }): Promise<Cleaning> {
  return (await sortBranches(ctx, id)).cleaning;
}

/** Deletes a run's branches, at a git URL's origin too. Their diffs stay readable, and a merge's branch stays. */
export async function cleanRun(ctx: Context, { id }: { id: string }): Promise<Cleaning> {
  const { db, actor } = ctx;
  requirePerson(actor, "member", "delete a run's branches");
  const { run, branches, cleaning, unkept } = await sortBranches(ctx, id);
  const { repository, local, atOrigin } = branches;
  for (const { branch, ...range } of unkept)
    await storeKeptDiff(db, { runId: id, branch }, await maskedDiff(ctx, repository, range));

  const tipsIn = (tips: Map<string, string>): Cleaning["branches"] =>
    cleaning.branches.flatMap(({ branch }) => {
      const commit = tips.get(branch);
      return commit === undefined ? [] : { branch, commit };
    });
  for (const batch of inBatches(tipsIn(atOrigin))) await deleteAtOrigin(ctx, repository, batch);
  // With its commit named, a branch that has moved meanwhile is not deleted.
  const input = tipsIn(local).map(({ branch, commit }) => `delete refs/heads/${branch} ${commit}\n`);
  await withLock(ctx.env, repository, () =>
    git(repository, ["update-ref", "--stdin"], { input: input.join("") }),
  );

  const didWhat = `deleted ${count(cleaning.branches.length, "branch", "branches")} of`;
  await db.$transaction(async (tx) => {
    await tx.run.updateMany({ where: { id }, data: { cleanedAt: new Date() } });
    await auditWork(tx, runLifeCycle, run, { actor, verb: "clean", didWhat });
  });
  return cleaning;
}

interface Sorted {
  run: RunRow;
  branches: Branches;
  cleaning: Cleaning;
  /** Those whose diff no release has stored yet. */
  unkept: { branch: string; base: string; commit: string }[];
}

async function sortBranches(ctx: Context, id: string): Promise<Sorted> {
  const { db } = ctx;
  const run = await findRun(db, id, { evenDeleted: true });
  await checkIsUnused(db, run);
  const branches = await readBranches(ctx, await findProject(db, run.projectId));
  const inUse = await checkedOutBranches(branches.repository);
  const sorted: Sorted = { run, branches, cleaning: { branches: [], kept: [] }, unkept: [] };
  const sharers = await findSharers(db, run);
  for (const { branch, commit, baseCommit } of await findAllChanges(db, run, branches)) {
    if (commit === null) continue;
    const kept = await readKeptDiff(db, { runId: id, branch });
    const sharer = sharers.get(branch);
    const reason =
      (inUse.includes(branch) && "It is checked out.") ||
      (sharer !== undefined && `${sharer} has the same answer. Cleaning that run too deletes it.`) ||
      (kept &&
        !isSameDiff(kept, await branchDiff(branches.repository, baseCommit, commit)) &&
        "Someone has committed to it since the run.");
    if (reason) sorted.cleaning.kept.push({ branch, reason });
    else sorted.cleaning.branches.push({ branch, commit });
    if (!reason && !kept) sorted.unkept.push({ branch, base: baseCommit, commit });
  }
  return sorted;
}

/** By the ids of its files, since a kept patch has its secrets masked and shows no binary file. */
function isSameDiff(...diffs: [BranchDiff, BranchDiff]): boolean {
  const [kept, now] = diffs.map(({ files, patch }) => [files, patch.match(/(?<=^index \w+\.\.)\w{7}/gm)]);
  return isDeepStrictEqual(kept, now);
}

/** An agent of an earlier attempt may have left a branch that no later one took up. */
async function findAllChanges(tx: Tx, run: RunRow, branches: Branches): Promise<FoundChange[]> {
  const changes = await findChanges(tx, run.id, branches);
  const calls = await tx.agentCall.findMany({
    where: { runId: run.id, originRunId: null },
    select: { label: true, branch: true },
  });
  const known = new Set(changes.map(({ branch }) => branch));
  for (const { label, branch } of calls) {
    if (branch === null || known.has(branch)) continue;
    known.add(branch);
    changes.push({
      ...{ kind: "agent", label, branch, baseCommit: baseOfRun(run), agents: [], ownBranches: [] },
      ...{ commit: await tipOf(branches, branch), isUnfinished: true },
    });
  }
  return changes;
}

async function checkIsUnused(tx: Tx, { id, projectId, status }: RunRow): Promise<void> {
  if (!hasEnded(status))
    throw new MusterError(
      "conflict",
      `This run is ${describeStatus(status)}, and needs its branches. Stop it first.`,
    );
  const merge = await tx.merge.findFirst({ where: { runId: id, status: "running" }, select: { id: true } });
  if (merge)
    throw new MusterError("conflict", `${merge.id} is merging these branches. Wait for it, or stop it.`);
  const reruns = await tx.run.findMany({
    where: { projectId, status: { in: OPEN }, fromRunId: { not: null } },
    select: { id: true, fromRunId: true },
  });
  for (const rerun of reruns) {
    if ((await readLineage(tx, rerun.fromRunId ?? undefined)).some((earlier) => earlier.id === id))
      throw new MusterError(
        "conflict",
        `${rerun.id} may still take these branches. Finish or stop it first.`,
      );
  }
}

/** A taken answer keeps its branch's name. This gives, by branch, another run that still needs it. */
async function findSharers(tx: Tx, { id, projectId }: RunRow): Promise<Map<string, string>> {
  const own = await tx.agentCall.findMany({ where: { runId: id }, select: { branch: true } });
  const sharers = new Map<string, string>();
  for (const names of inBatches(own.flatMap(({ branch }) => branch ?? []))) {
    const calls = await tx.agentCall.findMany({
      where: { branch: { in: names }, run: { projectId, id: { not: id }, deletedAt: null, dryRun: false } },
      select: { branch: true, run: { select: { id: true, cleanedAt: true, endedAt: true } } },
    });
    for (const { branch, run } of calls) {
      const isCleaned = run.cleanedAt !== null && run.endedAt !== null && run.cleanedAt >= run.endedAt;
      if (branch !== null && !isCleaned) sharers.set(branch, run.id);
    }
  }
  return sharers;
}

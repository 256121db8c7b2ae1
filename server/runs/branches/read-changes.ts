import { isMusterError, MusterError } from "@/server/core/errors";
import type { ChangedFile, ChangeList } from "@/server/core/runs/change-view";
import { loadModelCatalog } from "@/server/models/catalog";
import { knownSecrets } from "@/server/models/known-secrets";
import {
  type BranchDiff,
  branchDiff,
  git,
  readLineCounts,
  resolveCommit,
  splitEntries,
} from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { findRun } from "@/server/runs/find-run";
import { readKeptDiff } from "@/server/runs/kept-diff";
import { type Branches, findChanges, findRepository, type FoundChange, readBranches } from "./find-changes";
import { listRunChanges } from "./run-changes";

/** Each branch as it is now, or as the run left it when it is gone. */
export async function readChanges(platform: Platform, { id }: { id: string }): Promise<ChangeList> {
  const { db } = platform;
  const project = await findProject(db, (await findRun(db, id, { evenDeleted: true })).projectId);
  let obstacle: string | null = null;
  const branches = await readBranches(platform, project).catch((error: unknown) => {
    if (!isMusterError(error)) throw error;
    obstacle = error.message;
    return null;
  });
  const found = await findChanges(db, id, branches);
  const present = branches && (await filesOf(branches, found));
  const changes: ChangeList["changes"] = [];
  for (const change of found) {
    const { label, branch, isUnfinished } = change;
    const isShared = change.agents.length > 1;
    changes.push({
      ...{ label, branch, isUnfinished, isGone: branches !== null && change.commit === null },
      agents: change.agents.map(({ id, label, from, to }) => ({
        ...{ id, label },
        hasOwnDiff: isShared && change.commit !== null && from !== to,
      })),
      files: present?.get(change) ?? (await readKeptDiff(db, { runId: id, branch }))?.files ?? [],
    });
  }
  return { changes, isGitUrl: project.gitUrl !== null, obstacle };
}

/** The files of every branch that still exists, from one git process. */
async function filesOf(
  { repository }: Branches,
  changes: FoundChange[],
): Promise<Map<FoundChange, ChangedFile[]>> {
  const present = changes.filter(({ commit }) => commit !== null);
  const input = present.map(({ commit, baseCommit }) => `${commit ?? ""} ${baseCommit}\n`).join("");
  const options = ["--stdin", "--always", "-r", "--numstat", "-z", "--no-renames"];
  const lists: ChangedFile[][] = [];
  for (const entry of splitEntries(await git(repository, ["diff-tree", ...options], { input }))) {
    // A commit's id opens its list.
    if (entry.includes("\t")) lists.at(-1)?.push(readLineCounts(entry));
    else lists.push([]);
  }
  return new Map(present.map((change, index) => [change, lists[index] ?? []]));
}

interface DiffWanted {
  id: string;
  branch: string;
  /** One file, which has the whole limit on a diff's size to itself. */
  path?: string;
  /** One of the agents that shared the worktree. */
  agentId?: string;
}

export async function readChangeDiff(platform: Platform, wanted: DiffWanted): Promise<BranchDiff> {
  const { db } = platform;
  const { id: runId, branch, path, agentId } = wanted;
  const project = await findProject(db, (await findRun(db, runId, { evenDeleted: true })).projectId);
  const change = (await listRunChanges(db, runId)).find((candidate) => candidate.branch === branch);
  if (!change) throw new MusterError("not-found", "This run has no such branch.");
  const step = change.agents.find(({ id }) => id === agentId);
  const repository = await findRepository(platform, project).catch(() => null);
  const refs = [step?.to ?? `refs/heads/${branch}`, `refs/remotes/origin/${branch}`];
  for (const ref of refs.slice(0, step || project.gitUrl === null ? 1 : 2)) {
    const commit = repository && (await resolveCommit(repository, ref));
    if (commit)
      return maskedDiff(platform, repository, { base: step?.from ?? change.baseCommit, commit }, path);
  }
  const kept = step ? null : await readKeptDiff(db, { runId, branch });
  if (!kept) throw new MusterError("not-found", `The branch ${branch} was deleted, and this diff with it.`);
  return path === undefined ? kept : oneFileOf(kept, path);
}

export async function maskedDiff(
  platform: Platform,
  repository: string,
  { base, commit }: { base: string; commit: string },
  path?: string,
): Promise<BranchDiff> {
  const diff = await branchDiff(repository, base, commit, path === undefined ? [] : [`:(literal)${path}`]);
  const mask = await knownSecrets(platform, await loadModelCatalog(platform));
  return { ...diff, patch: mask.text(diff.patch) };
}

/** A patch has a part for each file in the order of `files`, and two with one heading if the file's type changed. */
function oneFileOf({ files, patch, isTruncated }: BranchDiff, path: string): BranchDiff {
  const parts = new Map<string, string>();
  for (const part of patch.split(/^(?=diff --git )/m)) {
    const [heading = ""] = part.split("\n", 1);
    parts.set(heading, (parts.get(heading) ?? "") + part);
  }
  const index = files.findIndex((file) => file.path === path);
  return {
    files: files.filter((file) => file.path === path),
    patch: [...parts.values()][index] ?? "",
    isTruncated: isTruncated && index >= parts.size - 1,
  };
}

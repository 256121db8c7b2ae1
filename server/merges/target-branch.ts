import { errorMessage, MusterError } from "@/server/core/errors";
import { withLock } from "@/server/platform/file-lock";
import { git, resolveCommit, tryGit } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { pushCommit } from "@/server/projects/clone";
import { type Branches, checkedOutBranches } from "@/server/runs/branches/find-changes";
import { type MergeRow, requestOf } from "./find-merge";

export interface Published {
  branch: string;
  pushedTo: string | null;
  /** Why the result is not where it was meant to go. */
  problem: string | null;
}

export async function checkBranchName(repository: string, name: string): Promise<void> {
  // Git spells out a shorthand such as @{-1}, which is no name either.
  const isPlain = (await tryGit(repository, ["check-ref-format", "--branch", name])) === name;
  if (!isPlain || name === "@" || name.startsWith("refs/"))
    throw new MusterError(
      "invalid-input",
      `"${name}" cannot be the name of a git branch. Try one like fix/imports.`,
    );
}

/** The commit to build on for `into`, or null if that branch is new. */
export async function findTarget(
  branches: Branches,
  into: string,
  isGitUrl: boolean,
): Promise<string | null> {
  const { repository } = branches;
  await checkBranchName(repository, into);
  const existing = isGitUrl ? branches.atOrigin : branches.local;
  const blocker = [...existing.keys()].find(
    (name) => name.startsWith(`${into}/`) || into.startsWith(`${name}/`),
  );
  if (blocker !== undefined)
    throw new MusterError(
      "invalid-input",
      `Git cannot have a branch ${into} beside ${blocker}. Choose another name.`,
    );
  if (!isGitUrl && (await checkedOutBranches(repository)).includes(into)) {
    throw new MusterError(
      "conflict",
      `${into} is checked out, and a merge never touches a checkout. Merge into a new branch, and then adopt or merge that.`,
    );
  }
  return existing.get(into) ?? null;
}

/** Puts the result on its branch, or on one of its own if that cannot be moved. It can be repeated. */
export async function publish(
  platform: Platform,
  repository: string,
  row: MergeRow,
  commit: string,
): Promise<Published> {
  const { into, onto, isGitUrl } = requestOf(row);
  const move = (branch: string): Promise<boolean> =>
    withLock(platform.env, repository, () => moveBranch(repository, branch, { from: onto, to: commit }));
  if (into !== null && !isGitUrl && (await move(into)))
    return { branch: into, pushedTo: null, problem: null };

  const words = row.workflow.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  let own = `muster/merged/${[...words.slice(0, 5), row.id.slice(-6)].join("-").slice(-60).replace(/^-/, "")}`;
  if (!(await move(own))) {
    own = `${own.replaceAll("/", "-")}-${commit.slice(0, 8)}`;
    await git(repository, ["update-ref", `refs/heads/${own}`, commit]);
  }
  if (!isGitUrl) {
    const problem = into && `${into} was moved or checked out meanwhile, so the result is on ${own}.`;
    return { branch: own, pushedTo: null, problem };
  }
  const branch = into ?? own;
  try {
    await pushCommit(platform, repository, commit, branch);
    return { branch, pushedTo: branch, problem: null };
  } catch (error) {
    const problem = `The result was not pushed. Push it again or download its patch. ${errorMessage(error)}`;
    return { branch: own, pushedTo: null, problem };
  }
}

async function moveBranch(
  repository: string,
  branch: string,
  { from, to }: { from: string; to: string },
): Promise<boolean> {
  const tip = await resolveCommit(repository, `refs/heads/${branch}`);
  if (tip === to) return true;
  // Unlike update-ref, this refuses a branch that any worktree has checked out, or is rebasing or bisecting.
  const move = ["branch", "--force", "--no-track", branch, to];
  return (tip === null || tip === from) && (await tryGit(repository, move)) !== null;
}

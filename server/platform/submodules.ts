import path from "node:path";
import { git, resolveCommit, splitEntries, tryGit } from "./git";
import { entryAt } from "./paths";

/** A submodule as its parent records it. */
export interface Gitlink {
  /** From the parent's root. */
  folder: string;
  commit: string;
}

export async function gitlinksIn(repository: string, treeish: string): Promise<Gitlink[]> {
  return parseGitlinks(await git(repository, ["ls-tree", "-r", "-d", "-z", "--full-tree", treeish]));
}

export async function stagedGitlinks(checkout: string): Promise<Gitlink[]> {
  return parseGitlinks(await git(checkout, ["ls-files", "--stage", "-z"]));
}

/** The git folder of the submodule that is checked out at `directory`, if it has the commit. */
export async function submoduleStore(directory: string, commit: string): Promise<string | null> {
  if (!(await entryAt(path.join(directory, ".git")))) return null;
  const store = await tryGit(directory, ["rev-parse", "--git-common-dir"]);
  return store !== null && (await resolveCommit(directory, commit)) ? path.resolve(directory, store) : null;
}

/** The submodules of a commit that a worktree cannot get from the checkout at `root`. */
export async function missingSubmodules(root: string, commit: string): Promise<string[]> {
  const missing: string[] = [];
  for (const link of await gitlinksIn(root, commit)) {
    const directory = path.join(root, link.folder);
    const inner = (await submoduleStore(directory, link.commit))
      ? await missingSubmodules(directory, link.commit)
      : [""];
    missing.push(...inner.map((folder) => path.join(link.folder, folder)));
  }
  return missing;
}

export function missingSubmoduleWarning(folder: string): string {
  return `The submodule ${folder} is empty in worktrees, because its commit could not be taken from the project's checkout. Run "git submodule update --init --recursive" there.`;
}

function parseGitlinks(listing: string): Gitlink[] {
  return splitEntries(listing).flatMap((entry) => {
    const [, commit, folder] = /^160000 (?:commit )?(\w+)[^\t]*\t(.+)$/s.exec(entry) ?? [];
    return commit && folder ? [{ folder, commit }] : [];
  });
}

import { errorMessage, MusterError } from "@/server/core/errors";
import { commitTree, git, splitEntries } from "@/server/platform/git";

/** What `commit` changes against `base`. */
export interface PinnedChange {
  base: string;
  commit: string;
}

export interface Applied {
  /** With conflict markers in it, if there are conflicts. */
  tree: string;
  conflict: { files: string[]; isBinary: boolean } | null;
}

/** Where a file and a folder have one name, git sets the file aside with a commit's id after its name. */
export const SET_ASIDE = /~[0-9a-f]{40,}$/;

export function treeOf(repository: string, commit: string): Promise<string> {
  return git(repository, ["rev-parse", `${commit}^{tree}`]);
}

/** Merges a change into a tree. It reads and writes git's objects alone: no file, index or branch. */
export async function applyChange(repository: string, tree: string, change: PinnedChange): Promise<Applied> {
  // Set on the change's own base, the tree takes that change and nothing else from its history.
  const ours = await commitTree(repository, tree, change.base, "The changes so far");
  const options = ["--write-tree", "-z", "--name-only", "--allow-unrelated-histories"];
  const output = await git(repository, ["merge-tree", ...options, ours, change.commit], {
    acceptedStatus: 1,
  }).catch(explainOldGit);
  const [head = "", ...messages] = output.split("\0\0");
  const [merged = "", ...files] = splitEntries(head);
  if (!/^[0-9a-f]+$/.test(merged))
    throw new MusterError("not-found", `The commit ${change.commit} is no longer in ${repository}.`);
  const isClean = files.length === 0 && messages.length === 0;
  const isBinary = messages.some((text) => text.includes("Cannot merge binary files"));
  return {
    tree: merged,
    conflict: isClean ? null : { files: files.map((file) => file.replace(SET_ASIDE, "")), isBinary },
  };
}

function explainOldGit(error: unknown): never {
  if (!/usage: git merge-tree|unknown rev --write-tree/.test(errorMessage(error))) throw error;
  throw new MusterError("unavailable", "Merging needs git 2.38 or later. Update git on this machine.");
}

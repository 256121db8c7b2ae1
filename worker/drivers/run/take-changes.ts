import { commitTree, git, resolveCommit, tryGit } from "@/server/platform/git";
import type { WorktreeMark } from "@/server/runs/branches/worktree-mark";
import { changesBetween, withEntries } from "@/worker/agents/worktree-work";

interface Target {
  /** The commit that this run's worktree is cut from, which may be later than the earlier run's. */
  base: string;
  branch: string;
  /** Null while the branch does not exist. */
  tip: string | null;
  message: string;
}

/**
 * Repeats an earlier step's changes on a named worktree's branch, if the worktree holds the same work as when that
 * step began. A review is thus asked again after a fix that came out differently.
 */
export async function takeChanges(
  repository: string,
  mark: WorktreeMark,
  { base, branch, tip, message }: Target,
): Promise<WorktreeMark | { whyRan: string }> {
  const before = tip ?? base;
  if (
    (await resolveCommit(repository, mark.after)) === null ||
    (await resolveCommit(repository, mark.before)) === null
  )
    return { whyRan: `Its earlier work in the worktree ${mark.name} is no longer in the repository.` };
  const moved = await filesOf(repository, mark.base, base);
  // What the new base holds already, since it was merged, is no change any more.
  const workUpTo = async (commit: string): Promise<Map<string, string>> =>
    new Map(
      [...(await filesOf(repository, mark.base, commit))].filter(
        ([file, entry]) => moved.get(file) !== entry,
      ),
    );
  const [mine, began, ended] = await Promise.all([
    filesOf(repository, base, before),
    workUpTo(mark.before),
    workUpTo(mark.after),
  ]);
  // A crash may have come between moving the branch and storing the outcome.
  if (isSame(mine, ended) && !isSame(began, ended)) {
    const parent = before === mark.after ? mark.before : await resolveCommit(repository, `${before}^`);
    return { ...mark, base, before: parent ?? base, after: before };
  }
  const overtaken = [...began.keys(), ...ended.keys()].find((file) => moved.has(file));
  if (overtaken !== undefined)
    return { whyRan: `${overtaken} was changed by a commit since the earlier run.` };
  if (!isSame(mine, began)) return { whyRan: `The worktree ${mark.name} holds other work than it did then.` };
  if (isSame(began, ended)) return { ...mark, base, before, after: before };

  const entries = Array.from(ended, ([file, entry]) => `${entry}\t${file}`);
  const tree = await withEntries(repository, await git(repository, ["rev-parse", `${base}^{tree}`]), entries);
  const after = before === mark.before ? mark.after : await commitTree(repository, tree, before, message);
  if ((await tryGit(repository, ["update-ref", `refs/heads/${branch}`, after, tip ?? ""])) === null)
    return { whyRan: `Its changes could not be put on ${branch}.` };
  return { ...mark, base, before, after };
}

/** The mode and object of each file that differs. */
async function filesOf(repository: string, from: string, to: string): Promise<Map<string, string>> {
  const changes = from === to ? [] : await changesBetween(repository, from, to);
  return new Map(changes.map(({ file, after }) => [file, after]));
}

function isSame(first: Map<string, string>, second: Map<string, string>): boolean {
  return first.size === second.size && [...first].every(([file, entry]) => second.get(file) === entry);
}

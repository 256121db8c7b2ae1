import { contentHash } from "@/server/core/runs/replay-key";
import {
  branchDiff,
  type BranchDiff,
  git,
  resolveCommit,
  snapshotCheckout,
  splitEntries,
  tryGit,
} from "@/server/platform/git";
import { RESULTS } from "./result-files";

export interface Snapshot {
  snapshot: string;
  filesHash: string;
}

/** Records the files in `directory` as a commit on no branch, or describes `commit`. Null without git. */
export async function takeSnapshot(directory: string, commit: string | null): Promise<Snapshot | null> {
  if (!(await resolveCommit(directory, commit ?? "HEAD"))) return null;
  const snapshot = commit ?? (await snapshotCheckout(directory));
  const entries = splitEntries(await git(directory, ["ls-tree", "-z", snapshot]));
  return { snapshot, filesHash: contentHash(entries.filter((entry) => !entry.endsWith(`\t${RESULTS}`))) };
}

export async function filesChangedBetween(
  directory: string,
  before: string,
  after: string,
): Promise<string[]> {
  const compare = ["diff-tree", "-r", "-z", "--name-only", "--relative", before, after];
  return splitEntries((await tryGit(directory, [...compare, "--", ".", `:!${RESULTS}`])) ?? "");
}

export function diffBetween(directory: string, before: string, after: string): Promise<BranchDiff> {
  return branchDiff(directory, before, after, [".", `:!${RESULTS}`]);
}

/** Git prunes a commit that nothing refers to after two weeks, and a baseline is kept for longer. */
export async function keepSnapshot(directory: string, id: string, snapshot: string): Promise<void> {
  await tryGit(directory, ["update-ref", `refs/muster/baselines/${id}`, snapshot]);
}

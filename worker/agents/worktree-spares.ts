/**
 * Writing a large repository's files is most of what a worktree costs. A closed worktree's files are therefore put
 * back as they were checked out and kept with their index, so that the next one writes only those that differ.
 */
import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { MINUTE_MS } from "@/server/core/time";
import type { Environment } from "@/server/platform/environment";
import { git, splitEntries } from "@/server/platform/git";
import { entryAt, readFolder, removeFolder } from "@/server/platform/paths";
import { checkoutIn, type WorktreeRecord } from "./worktree-record";

const MAX_SPARES = 16;
const KEPT_FOR_MS = 60 * MINUTE_MS;
/** About 400 files. Fewer are written anew in less time than it takes to clean them. */
const MIN_INDEX_BYTES = 32 * 1024;
const RESET = ["reset", "--hard", "--quiet", "--no-recurse-submodules"];

/** Fills a worktree that git has added without files. */
export async function writeFiles(
  env: Environment,
  folder: string,
  record: WorktreeRecord,
  signal: AbortSignal,
): Promise<void> {
  const checkout = checkoutIn(folder);
  const index = path.join(await git(checkout, ["rev-parse", "--absolute-git-dir"]), "index");
  const spare = await claimSpare(env, folder, record);
  if (spare) {
    await fs.rename(path.join(checkout, ".git"), path.join(checkoutIn(spare), ".git"));
    await fs.rename(checkoutIn(spare), checkout);
    await copyIndex(indexIn(spare), index);
  }
  await git(checkout, RESET, { signal }).catch(async (error: unknown) => {
    if (!spare || signal.aborted) throw error;
    // Without an index, git writes every file.
    await fs.rm(index, { force: true });
    await git(checkout, RESET, { signal });
    await git(checkout, ["clean", "-xdffq"], { signal });
  });
  // An agent can make the real index overlook a changed file, and cannot reach this copy.
  if (((await entryAt(index))?.size ?? 0) >= MIN_INDEX_BYTES) await copyIndex(index, indexIn(folder));
}

/** Takes the files of a worktree whose work is saved. Where that cannot be done, it leaves them to be removed. */
export async function keepAsSpare(env: Environment, folder: string, record: WorktreeRecord): Promise<void> {
  const { prepared, repository, startCommit } = record;
  const checkout = checkoutIn(folder);
  const { filled = [], empty = [] } = prepared?.submodules ?? {};
  const spares = sparesOf(env, repository);
  if (!prepared || filled.length + empty.length > 0 || !(await entryAt(indexIn(folder)))) return;
  if (!(await entryAt(checkout))?.isDirectory() || (await readFolder(spares)).length >= MAX_SPARES) return;

  const variables = { GIT_DIR: prepared.gitFolder, GIT_WORK_TREE: checkout, GIT_INDEX_FILE: indexIn(folder) };
  await git(checkout, ["clean", "-xdffq"], { variables });
  await git(checkout, ["read-tree", "--reset", "-u", "--no-recurse-submodules", startCommit], { variables });
  // Git never looks at an entry of this name, so it would outlast the cleaning.
  const folders = await git(repository, ["ls-tree", "-r", "-d", "-z", "--name-only", startCommit]);
  await Promise.all(
    ["", ...splitEntries(folders)].map((name) => removeFolder(path.join(checkout, name, ".git"))),
  );

  const draft = path.join(folder, "retired");
  await fs.mkdir(draft);
  await fs.rename(indexIn(folder), indexIn(draft));
  await fs.rename(checkout, checkoutIn(draft));
  await fs.mkdir(spares, { recursive: true });
  await fs.rename(draft, path.join(spares, `${Date.now()}_${startCommit}_${randomUUID()}`));
}

/** Removes the spares that nobody has wanted for an hour, and those beyond `keep` for each repository. */
export async function trimSpares(env: Environment, keep = MAX_SPARES): Promise<void> {
  const root = path.join(env.home, "spare-checkouts");
  for (const repository of await readFolder(root)) {
    for (const [index, name] of (await newestFirst(path.join(root, repository))).entries()) {
      if (index < keep && isFresh(name)) continue;
      // Under this name nobody claims it half removed, and the next trimming finishes what a crash cut off.
      const doomed = path.join(root, repository, `0_${randomUUID()}`);
      if (await tryRename(path.join(root, repository, name), doomed)) await removeFolder(doomed);
    }
  }
}

async function claimSpare(env: Environment, folder: string, record: WorktreeRecord): Promise<string | null> {
  const spares = sparesOf(env, record.repository);
  const claimed = path.join(folder, "spare");
  for (const name of (await newestFirst(spares)).filter(isFresh)) {
    if (!(await hasSameAttributes(record, name.split("_")[1] ?? ""))) continue;
    if (await tryRename(path.join(spares, name), claimed)) return claimed;
  }
  return null;
}

/** Other attributes, such as line endings, can change a file whose content git takes for the same. */
async function hasSameAttributes(
  { repository, startCommit }: WorktreeRecord,
  commit: string,
): Promise<boolean> {
  if (commit === startCommit) return true;
  const compare = ["diff-tree", "-r", "--quiet", commit, startCommit, "--", ":(glob)**/.gitattributes"];
  return git(repository, compare).then(
    () => true,
    () => false,
  );
}

function sparesOf(env: Environment, repository: string): string {
  const hash = createHash("sha256").update(repository).digest("hex").slice(0, 16);
  return path.join(env.home, "spare-checkouts", hash);
}

async function newestFirst(spares: string): Promise<string[]> {
  return (await readFolder(spares)).sort().reverse();
}

function isFresh(name: string): boolean {
  return Date.now() - Number.parseInt(name) < KEPT_FOR_MS;
}

function indexIn(folder: string): string {
  return path.join(folder, "index");
}

/** The timestamp tells git which entries were written too recently to trust. */
function copyIndex(from: string, to: string): Promise<void> {
  return fs.cp(from, to, { preserveTimestamps: true });
}

/** Of the processes that want one spare, only one succeeds. */
function tryRename(from: string, to: string): Promise<boolean> {
  return fs.rename(from, to).then(
    () => true,
    () => false,
  );
}

/**
 * A lasting worktree is closed while its run is paused, or to make room for another. Its branch holds the work, and
 * what no commit holds, such as installed packages and build output, is parked until it is opened again.
 */
import fs from "node:fs/promises";
import path from "node:path";
import type { Environment } from "@/server/platform/environment";
import { git, splitEntries, tryGit, withSpareIndex } from "@/server/platform/git";
import { entryAt, readFolder, removeFolder, unlessMissing } from "@/server/platform/paths";
import {
  checkoutIn,
  jobFolder,
  type Prepared,
  readRecord,
  type WorktreeRecord,
  writeRecord,
} from "./worktree-record";

/** Call it once the work is saved. A crash in the middle loses only what the set-up can make again. */
export async function parkFiles(env: Environment, folder: string, record: WorktreeRecord): Promise<void> {
  const { prepared, saved } = record;
  const [checkout, draft] = [checkoutIn(folder), path.join(folder, "parking")];
  const { filled = [], empty = [] } = prepared?.submodules ?? {};
  if (!prepared || !saved || filled.length + empty.length > 0) return;
  if (!(await entryAt(checkout)) || (await entryAt(draft))) return;
  const untracked = await withSpareIndex(async (variables) => {
    await git(checkout, ["read-tree", saved.commit], { variables });
    return splitEntries(await git(checkout, ["ls-files", "--others", "--directory", "-z"], { variables }));
  });
  const entries = [
    ...untracked.map((entry) => entry.replace(/\/$/, "")),
    ...prepared.byProducts.map(([file]) => file),
  ];
  const headBranch = (await tryGit(checkout, ["branch", "--show-current"])) || undefined;
  if (entries.length === 0 && headBranch === undefined) return;

  await fs.mkdir(checkoutIn(draft), { recursive: true });
  const parked: string[] = [];
  for (const entry of entries) if (await move(entry, checkout, checkoutIn(draft))) parked.push(entry);
  await writeRecord(draft, { ...record, parked, headBranch });
  const place = parkingOf(env, folder);
  await removeFolder(place);
  await fs.mkdir(path.dirname(place), { recursive: true });
  await fs.rename(draft, place);
}

/** Puts parked files into a fresh checkout, and gives the set-up that they hold. Null if it must be set up anew. */
export async function unparkFiles(
  env: Environment,
  folder: string,
  { startCommit }: WorktreeRecord,
): Promise<(Pick<Prepared, "copied" | "byProducts"> & { headBranch?: string }) | null> {
  const claimed = path.join(folder, "unparking");
  await unlessMissing(fs.rename(parkingOf(env, folder), claimed));
  const { prepared, saved, headBranch, parked = [] } = (await readRecord(claimed)) ?? {};
  // The branch has moved if another host, or a person, went on with it.
  if (!prepared || saved?.commit !== startCommit) return null;
  for (const entry of parked) await move(entry, checkoutIn(claimed), checkoutIn(folder));
  return { copied: prepared.copied, byProducts: prepared.byProducts, headBranch };
}

export async function jobsWithParkedFiles(env: Environment): Promise<string[]> {
  return (await readFolder(path.join(env.home, "parked"))).map(decodeURIComponent);
}

export function dropParkedFiles(env: Environment, jobId: string): Promise<void> {
  return removeFolder(parkingOf(env, jobFolder(env, jobId)));
}

function parkingOf(env: Environment, folder: string): string {
  return path.join(env.home, "parked", path.relative(path.join(env.home, "worktrees"), folder));
}

/** False if there is no such entry. One behind a symlink, which a command may have left, does not count. */
async function move(entry: string, from: string, to: string): Promise<boolean> {
  const [source, target] = [path.join(await fs.realpath(from), entry), path.join(to, entry)];
  const parent = path.dirname(source);
  if ((await unlessMissing(fs.realpath(parent))) !== parent || !(await entryAt(source))) return false;
  await fs.mkdir(path.dirname(target), { recursive: true });
  await removeFolder(target);
  await fs.rename(source, target);
  return true;
}

import fs from "node:fs/promises";
import path from "node:path";
import { git } from "@/server/platform/git";
import { entryAt, readFolder, unlessMissing } from "@/server/platform/paths";
import { gitlinksIn, submoduleStore } from "@/server/platform/submodules";
import type { Submodules } from "./worktree-record";

/**
 * Checks out the submodules that the user's checkout has, without the network. Each is a repository of its own that
 * borrows the user's objects. As a linked worktree, `git submodule update` would point the user's submodule at it.
 */
export async function checkOutSubmodules(
  roots: { repository: string; checkout: string },
  commit: string,
  signal: AbortSignal,
): Promise<Submodules> {
  const found: Submodules = { filled: [], empty: [] };
  async function fillAll(parent: string, parentCommit: string): Promise<void> {
    for (const link of await gitlinksIn(path.join(roots.checkout, parent), parentCommit)) {
      const folder = path.join(parent, link.folder);
      const directory = path.join(roots.checkout, folder);
      // A sparse checkout leaves it out.
      if (!(await entryAt(directory))?.isDirectory()) continue;
      const store = await submoduleStore(path.join(roots.repository, folder), link.commit);
      const isFilled = store !== null && (await fill(directory, store, link.commit, signal));
      (isFilled ? found.filled : found.empty).push(folder);
      if (isFilled) await fillAll(folder, link.commit);
    }
  }
  await fillAll("", commit);
  return found;
}

export function initRepository(directory: string, commit: string, ...options: string[]): Promise<string> {
  const format = commit.length === 64 ? ["--object-format=sha256"] : [];
  return git(directory, ["init", "--quiet", "--template=", ...format, ...options]);
}

async function fill(directory: string, store: string, commit: string, signal: AbortSignal): Promise<boolean> {
  const own = path.join(directory, ".git");
  try {
    await initRepository(directory, commit);
    await fs.writeFile(path.join(own, "objects/info/alternates"), `${path.join(store, "objects")}\n`);
    await unlessMissing(fs.copyFile(path.join(store, "shallow"), path.join(own, "shallow")));
    await git(directory, ["config", "include.path", path.join(store, "config")]);
    await git(directory, ["checkout", "--quiet", "--detach", "--no-recurse-submodules", commit], { signal });
    return true;
  } catch {
    signal.throwIfAborted();
    // Such as an LFS file that cannot be downloaded. The agent may not need this submodule at all.
    for (const name of await readFolder(directory))
      await fs.rm(path.join(directory, name), { recursive: true, force: true });
    return false;
  }
}

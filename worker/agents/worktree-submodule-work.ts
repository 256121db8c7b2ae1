import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import {
  git,
  nestedRepositories,
  resolveCommit,
  splitEntries,
  tryGit,
  withSpareIndex,
} from "@/server/platform/git";
import { entryAt, readFolder, unlessMissing } from "@/server/platform/paths";
import { type Gitlink, gitlinksIn, stagedGitlinks, submoduleStore } from "@/server/platform/submodules";
import type { Prepared, WorktreeRecord } from "./worktree-record";
import { initRepository } from "./worktree-submodules";
import { changesBetween, commitWork, isForeign, publishWork, withGitlinks } from "./worktree-work";

interface Place {
  repository: string;
  checkout: string;
  /** The submodules that were checked out from the user's. */
  filled: string[];
  /** Whether a repository that was made inside a submodule may be turned into plain files. */
  mayFlatten: (folder: string) => boolean;
}

/** A submodule's folder as it is now, stored in `store`. */
interface Snapshot {
  /** From the worktree's root. */
  folder: string;
  pinned: string;
  store: string;
  /** False when the user's checkout lacks the submodule, and `store` is only a temporary one. */
  isUsersStore: boolean;
  /** What the files are compared with: the pinned commit, or else the commit that the folder is at. */
  base: string | null;
  head: string | null;
  tree: string;
}

/** Gives the commit that the parent should point to. */
type Visit = (snapshot: Snapshot) => Promise<string>;

const SCRATCH_IDENTITY = ["-c", "user.name=Muster", "-c", "user.email=muster@localhost"];

/** Each path inside a submodule that the set-up changed, with what it left there. */
export async function submoduleByProducts(
  place: Omit<Place, "mayFlatten">,
  startCommit: string,
): Promise<Prepared["byProducts"]> {
  const byProducts: Prepared["byProducts"] = [];
  const links = await gitlinksIn(place.checkout, startCommit);
  await visitAll({ ...place, mayFlatten: () => false }, links, "", async (snapshot) => {
    const { folder, store, base, tree, pinned } = snapshot;
    for (const { file, after } of await changesBetween(store, base ?? (await emptyCommit(store)), tree))
      byProducts.push([path.join(folder, file), after]);
    return pinned;
  });
  return byProducts;
}

/**
 * Commits an agent's work in submodules to the user's copies of them, and gives the gitlinks that moved. Work in
 * one that the user's checkout lacks has no repository to go to, so its folder is copied to `keptFolder`.
 */
export async function saveSubmoduleWork(
  { checkout, keptFolder }: { checkout: string; keptFolder: string },
  record: WorktreeRecord,
  prepared: Prepared,
  message: string,
): Promise<{ moved: Gitlink[]; warnings: string[] }> {
  const warnings: string[] = [];
  const mayFlatten = (folder: string): boolean => !isForeign(prepared, folder);
  const place = {
    repository: record.repository,
    checkout,
    filled: prepared.submodules?.filled ?? [],
    mayFlatten,
  };

  async function keepWork({
    folder,
    pinned,
    store,
    isUsersStore,
    base,
    head,
    tree,
  }: Snapshot): Promise<string> {
    const start = base ?? (await emptyCommit(store));
    const commit = await commitWork(store, prepared, {
      folder,
      start,
      head: head ?? start,
      files: tree,
      message,
    });
    if (!isUsersStore) {
      if (commit === start && (head ?? pinned) === pinned) return pinned;
      const copy = path.join(keptFolder, folder);
      await fs.cp(path.join(checkout, folder), copy, { recursive: true, verbatimSymlinks: true });
      warnings.push(
        `The submodule ${folder} is not checked out in the project, so the changes in it are on no branch. Its files are kept in ${copy}.`,
      );
      return head ?? pinned;
    }
    const isKept =
      commit === pinned || (await git(store, ["for-each-ref", "--count=1", "--contains", commit]));
    if (isKept) return commit;
    const own = { ...record, repository: store, startCommit: pinned, isContinued: false };
    const branch = await publishWork(own, { commit, spareBranches: [] });
    warnings.push(
      `The changes in the submodule ${folder} are on its own branch ${branch ?? commit}. Push that before a commit that points to it.`,
    );
    return commit;
  }

  const moved = await visitAll(place, await ownGitlinks(place, record.startCommit), "", async (snapshot) => {
    const commit = await keepWork(snapshot);
    // Git would otherwise run in it, with settings that the agent wrote.
    await fs.rm(path.join(checkout, snapshot.folder, ".git"), { recursive: true, force: true });
    return commit;
  });
  return { moved, warnings };
}

/** The worktree's submodules. A repository that `git add` took for one becomes plain files, which a pointer would lose. */
async function ownGitlinks({ checkout, mayFlatten }: Place, startCommit: string): Promise<Gitlink[]> {
  const staged = await stagedGitlinks(checkout);
  if (staged.length === 0) return [];
  const pinned = await gitlinksIn(checkout, startCommit);
  const paths = await tryGit(checkout, ["config", "--file", ".gitmodules", "-z", "--get-regexp", "\\.path$"]);
  const declared = splitEntries(paths ?? "").map((entry) => entry.slice(entry.indexOf("\n") + 1));
  const links: Gitlink[] = [];
  for (const link of staged) {
    const known = pinned.find(({ folder }) => folder === link.folder);
    if (known || declared.includes(link.folder)) {
      links.push(known ?? link);
    } else if (mayFlatten(link.folder) && (await hasFiles(checkout, link.folder))) {
      await fs.rm(path.join(checkout, link.folder, ".git"), { recursive: true, force: true });
      await git(checkout, ["update-index", "--force-remove", "--", link.folder]);
    }
  }
  return links;
}

/** Innermost first. Gives the gitlinks that `visit` moved. */
async function visitAll(place: Place, links: Gitlink[], parent: string, visit: Visit): Promise<Gitlink[]> {
  const moved: Gitlink[] = [];
  for (const link of links) {
    const folder = path.join(parent, link.folder);
    if (!(await hasFiles(place.checkout, folder))) continue;
    const commit = await visitOne(place, folder, link.commit, visit);
    if (commit !== link.commit) moved.push({ folder: link.folder, commit });
  }
  return moved;
}

async function visitOne(place: Place, folder: string, pinned: string, visit: Visit): Promise<string> {
  const directory = path.join(place.checkout, folder);
  const hasRepository = (await entryAt(path.join(directory, ".git"))) !== null;
  const isCheckedOut = hasRepository || place.filled.includes(folder);
  const users = isCheckedOut ? await submoduleStore(path.join(place.repository, folder), pinned) : null;
  const store = users ?? (await fs.mkdtemp(path.join(os.tmpdir(), "muster-submodule-")));
  try {
    if (!users) await initRepository(store, pinned, "--bare");
    const head = hasRepository ? await fetchHead(store, directory) : null;
    const base = users ? pinned : head;
    const start = head ?? base;
    const moved = start ? await visitAll(place, await gitlinksIn(store, start), folder, visit) : [];
    const tree = await withGitlinks(store, await treeOfFolder(place, folder, store, start), moved);
    return await visit({ folder, pinned, store, isUsersStore: users !== null, base, head, tree });
  } finally {
    if (!users) await fs.rm(store, { recursive: true, force: true });
  }
}

/** Fetching is the one way to read a repository that runs nothing which its settings name. */
async function fetchHead(store: string, directory: string): Promise<string | null> {
  const head = /^(\w+)\tHEAD$/m.exec((await tryGit(store, ["ls-remote", directory, "HEAD"])) ?? "")?.[1];
  if (head === undefined || (await resolveCommit(store, head))) return head ?? null;
  const options = [
    "--quiet",
    "--no-tags",
    "--no-recurse-submodules",
    "--no-write-fetch-head",
    "--update-shallow",
  ];
  await git(store, ["fetch", ...options, directory, "HEAD"]);
  return head;
}

function treeOfFolder(place: Place, folder: string, store: string, start: string | null): Promise<string> {
  const directory = path.join(place.checkout, folder);
  return withSpareIndex(async (index) => {
    const options = { variables: { ...index, GIT_DIR: store, GIT_WORK_TREE: directory } };
    await git(directory, ["read-tree", start ?? "--empty"], options);
    const spared: string[] = [];
    for (const nested of await nestedRepositories(directory, options)) {
      if (!place.mayFlatten(path.join(folder, nested))) spared.push(`:(literal,exclude)${nested}`);
      else await fs.rm(path.join(directory, nested, ".git"), { recursive: true, force: true });
    }
    await git(directory, ["-c", "core.safecrlf=false", "add", "--all", "--", ".", ...spared], options);
    return git(directory, ["write-tree"], options);
  });
}

async function emptyCommit(store: string): Promise<string> {
  const tree = await git(store, ["mktree"]);
  return git(store, [...SCRATCH_IDENTITY, "commit-tree", "--no-gpg-sign", "-m", "Empty", tree]);
}

/** False for a symlink too, which could lead out of the worktree. */
async function hasFiles(checkout: string, folder: string): Promise<boolean> {
  const directory = path.join(await fs.realpath(checkout), folder);
  return (
    (await unlessMissing(fs.realpath(directory))) === directory && (await readFolder(directory)).length > 0
  );
}

import fs from "node:fs/promises";
import path from "node:path";
import {
  commitTree,
  git,
  IDENTITY,
  nestedRepositories,
  resolveCommit,
  splitEntries,
  treeOfFiles,
  tryGit,
  withSpareIndex,
} from "@/server/platform/git";
import { entryAt, removeFolder, unlessMissing } from "@/server/platform/paths";
import type { Gitlink } from "@/server/platform/submodules";
import type { Prepared, SavedWork, WorktreeRecord } from "./worktree-record";

interface Change {
  file: string;
  /** Each is a mode and an object id, which are all zeros where there is no file. */
  before: string;
  after: string;
}

export async function changesBetween(directory: string, from: string, to: string): Promise<Change[]> {
  const raw = await git(directory, ["diff-tree", "-r", "-z", "--no-renames", from, to]);
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map((match) => {
    const [, oldMode = "", newMode = "", oldId = "", newId = "", file = ""] = match;
    return { file, before: `${oldMode} ${oldId}`, after: `${newMode} ${newId}` };
  });
}

export async function listBranches(directory: string, ...filters: string[]): Promise<string[]> {
  const names = await git(directory, [
    "for-each-ref",
    "--format=%(refname:strip=2)",
    ...filters,
    "refs/heads",
  ]);
  return names.split("\n").filter(Boolean);
}

/** Commits what the agent did, and nothing else that is in its checkout. Moves no branch. */
export async function saveWork(
  checkout: string,
  record: WorktreeRecord,
  prepared: Prepared,
  { message, movedGitlinks }: { message: string; movedGitlinks: Gitlink[] },
): Promise<SavedWork> {
  const { startCommit, tip } = record;
  const commitFiles = (files: string, head: string): Promise<string> =>
    commitWork(checkout, prepared, { folder: "", start: startCommit, tip, head, files, message });

  // Project generators run `git init`. Git would store only a pointer to such a folder, and lose its files.
  for (const folder of await nestedRepositories(checkout)) {
    if (!isForeign(prepared, folder))
      await fs.rm(path.join(checkout, folder, ".git"), { recursive: true, force: true });
  }
  let head = (await resolveCommit(checkout, "HEAD")) ?? startCommit;
  let commit = await commitFiles(
    await withGitlinks(checkout, await treeOfFiles(checkout), movedGitlinks),
    head,
  );
  const made = await branchesMade(checkout, record, prepared.gitFolder);
  const latest = made.at(-1);
  if (latest === undefined) return { commit, spareBranches: [] };

  // The agent may have committed on a branch of its own and then switched back.
  if (commit === startCommit && tip === undefined) {
    head = await git(checkout, ["rev-parse", `refs/heads/${latest}`]);
    commit = await commitFiles(await git(checkout, ["rev-parse", `${head}^{tree}`]), head);
  }
  if (record.keepsOwnBranches) return { commit, spareBranches: [], ownBranches: made };
  const contained = await listBranches(checkout, `--merged=${head}`);
  return { commit, spareBranches: made.filter((branch) => contained.includes(branch)) };
}

/** Commits a lasting worktree's files as they are now. It changes nothing there, so other steps can go on working. */
export async function saveProgress(
  checkout: string,
  record: WorktreeRecord,
  prepared: Prepared,
  message: string,
): Promise<SavedWork> {
  const { startCommit: start, tip } = record;
  await relink(checkout, prepared.gitFolder);
  const head = (await resolveCommit(checkout, "HEAD")) ?? start;
  // Git fails on a file that another step removes while it is being read.
  const files = await treeOfFiles(checkout).catch(() => treeOfFiles(checkout));
  const commit = await commitWork(checkout, prepared, { folder: "", start, tip, head, files, message });
  return { commit, spareBranches: [], ownBranches: await branchesMade(checkout, record, prepared.gitFolder) };
}

/** Takes HEAD back to the last commit that an agent made, so that `git diff` shows what it showed before. */
export async function restoreHead(checkout: string, base: string, tip: string): Promise<void> {
  if (base === tip) return;
  const log = await git(checkout, [
    "log",
    "--topo-order",
    "--no-show-signature",
    "--format=%H %ce",
    `${base}..${tip}`,
  ]);
  const own = log.split("\n").find((line) => !line.endsWith(` ${IDENTITY.GIT_COMMITTER_EMAIL}`));
  await git(checkout, ["reset", "--mixed", "--quiet", own?.split(" ")[0] || base, "--"]);
}

/** Goes back onto an agent's branch, unless that has moved or someone else has checked it out since. */
export async function returnToBranch(checkout: string, branch: string): Promise<void> {
  const isAtHead = (await listBranches(checkout, "--points-at=HEAD")).includes(branch);
  if (isAtHead) await tryGit(checkout, ["switch", "--quiet", "--no-guess", "--", branch]);
}

/** Commits the tree `files` without what the set-up put there. `folder` is the repository's place in the worktree. */
export async function commitWork(
  repository: string,
  prepared: Prepared,
  work: { folder: string; start: string; tip?: string; head: string; files: string; message: string },
): Promise<string> {
  const { folder, start, tip, head, files, message } = work;
  const byProducts = new Map(prepared.byProducts);
  const unwanted = (await changesBetween(repository, start, files)).filter(({ file, after }) => {
    const whole = path.join(folder, file);
    return isCopied(prepared, whole) || byProducts.get(whole) === after;
  });
  const tree = await withEntries(
    repository,
    files,
    unwanted.map(({ file, before }) => `${before}\t${file}`),
  );
  // The agent's own commits are kept, unless one holds a file such as .env: then they become a single commit.
  const committed = (await filesCommitted(repository, start, head)).map((file) => path.join(folder, file));
  const isHistoryClean = !committed.some((file) => isCopied(prepared, file) || byProducts.has(file));
  const own = isHistoryClean ? head : start;
  if (tip === undefined) return commitTree(repository, tree, own, message);
  if (await isAncestor(repository, own, tip)) return commitTree(repository, tree, tip, message);
  if (await isAncestor(repository, tip, own)) return commitTree(repository, tree, own, message);
  return commitTree(repository, tree, [tip, own], message);
}

async function isAncestor(repository: string, earlier: string, later: string): Promise<boolean> {
  return (
    earlier === later || (await tryGit(repository, ["merge-base", "--is-ancestor", earlier, later])) !== null
  );
}

/** Whether the set-up put it there. */
export function isForeign(prepared: Prepared, file: string): boolean {
  return isCopied(prepared, file) || prepared.byProducts.some(([changed]) => changed === file);
}

function isCopied({ copied }: Prepared, file: string): boolean {
  return copied.some((entry) => file === entry || file.startsWith(`${entry}/`));
}

export function withGitlinks(repository: string, tree: string, links: Gitlink[]): Promise<string> {
  return withEntries(
    repository,
    tree,
    links.map(({ folder, commit }) => `160000 ${commit}\t${folder}`),
  );
}

/** Without its `.git` file, git would take a repository around the data folder for this one. */
export async function relink(checkout: string, gitFolder: string): Promise<void> {
  const [file, link] = [path.join(checkout, ".git"), `gitdir: ${gitFolder}\n`];
  if ((await entryAt(file))?.isFile() && (await fs.readFile(file, "utf8")) === link) return;
  await removeFolder(file);
  await fs.writeFile(file, link);
}

/** Each entry is a mode, an object id and a path. */
export async function withEntries(repository: string, tree: string, entries: string[]): Promise<string> {
  if (entries.length === 0) return tree;
  return withSpareIndex(async (variables) => {
    const input = entries.map((entry) => `${entry}\0`).join("");
    await git(repository, ["read-tree", tree], { variables });
    await git(repository, ["update-index", "-z", "--index-info"], { variables, input });
    return git(repository, ["write-tree"], { variables });
  });
}

async function filesCommitted(checkout: string, start: string, head: string): Promise<string[]> {
  if (head === start) return [];
  const input = `${await git(checkout, ["rev-list", `${start}..${head}`])}\n`;
  const options = ["--stdin", "-r", "-m", "--root", "-z", "--name-only", "--no-commit-id"];
  return splitEntries(await git(checkout, ["diff-tree", ...options], { input }));
}

/** Branches that are new and that this very worktree was on, in the order it came to them. */
async function branchesMade(checkout: string, record: WorktreeRecord, gitFolder: string): Promise<string[]> {
  const log = (await unlessMissing(fs.readFile(path.join(gitFolder, "logs", "HEAD"), "utf8"))) ?? "";
  const made: string[] = [];
  for (const branch of new Set(log.match(/(?<=\tcheckout: moving from \S+ to )\S+/g))) {
    if (record.branchesBefore.includes(branch)) continue;
    const history = await tryGit(checkout, ["reflog", "show", "--format=%gs", `refs/heads/${branch}`, "--"]);
    // Another agent's finished work is new too, but Muster does not make branches this way.
    if (history?.includes("branch: Created from")) made.push(branch);
  }
  return made;
}

/** Puts saved work on its branch. Can be repeated after a crash. */
export async function publishWork(record: WorktreeRecord, saved: SavedWork): Promise<string | null> {
  const { repository, branch, startCommit, isContinued } = record;
  const worktrees = (await git(repository, ["worktree", "list", "--porcelain"])).split("\n");
  const isInUse = (name: string): boolean => worktrees.includes(`branch refs/heads/${name}`);
  for (const spare of saved.spareBranches) {
    if (!isInUse(spare)) await git(repository, ["update-ref", "-d", `refs/heads/${spare}`]);
  }
  if (saved.commit === startCommit) return isContinued ? branch : null;

  const tip = await resolveCommit(repository, `refs/heads/${branch}`);
  if (tip === saved.commit) return branch;
  const isFree =
    !isInUse(branch) &&
    (tip === null || (await isAncestor(repository, tip, saved.commit)) || tip === startCommit);
  const move = ["update-ref", `refs/heads/${branch}`, saved.commit, tip ?? ""];
  if (isFree && (await tryGit(repository, move)) !== null) return branch;

  // Someone has checked the branch out, committed to it, or has a branch whose name is in its way.
  const other = `${branch.replaceAll("/", "-")}-${saved.commit.slice(0, 8)}`;
  await git(repository, ["update-ref", `refs/heads/${other}`, saved.commit]);
  return other;
}

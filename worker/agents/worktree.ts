import fs from "node:fs/promises";
import path from "node:path";
import { MusterError } from "@/server/core/errors";
import type { Grants, WorktreeSetup } from "@/server/core/project-settings";
import { removeLeftDrafts } from "@/server/platform/drafts";
import type { Environment } from "@/server/platform/environment";
import { withLock } from "@/server/platform/file-lock";
import { git, gitRoot, resolveCommit, tryGit } from "@/server/platform/git";
import { entryAt, readFolder, removeFolder } from "@/server/platform/paths";
import type { Platform } from "@/server/platform/platform";
import { missingSubmoduleWarning } from "@/server/platform/submodules";
import {
  checkoutIn,
  jobFolder,
  keptFolder,
  type Prepared,
  type SavedWork,
  readRecord,
  recordedJobs,
  type WorktreeRecord,
  worktreeFolder,
  writeRecord,
} from "./worktree-record";
import { parkFiles, unparkFiles } from "./worktree-parking";
import { prepareCheckout } from "./worktree-setup";
import { keepAsSpare, writeFiles } from "./worktree-spares";
import { keepOwnStash, prepareOwnStash } from "./worktree-stash";
import { saveSubmoduleWork } from "./worktree-submodule-work";
import {
  listBranches,
  publishWork,
  relink,
  restoreHead,
  returnToBranch,
  saveProgress,
  saveWork,
} from "./worktree-work";

const RECOVERED = "Keep the work of an interrupted agent";

export interface WorktreeOptions {
  /** The project's folder: a repository's root, or a folder in one. */
  repository: string;
  baseCommit: string;
  jobId: string;
  /** Tells the job's worktrees apart. */
  name: string;
  /** Where changed work goes. If it exists already, the worktree continues from it. */
  branch: string;
  /** Several steps use it. Its branch gets a commit for each, and closing it parks the files that git ignores. */
  isLasting?: boolean;
  /** What a new branch starts from, if that is the work of an earlier run on `baseCommit`. */
  seedCommit?: string;
  /** Otherwise a branch that an agent makes is deleted once its work is saved, so that the next can use the name. */
  keepsOwnBranches?: boolean;
  setup: WorktreeSetup;
  grants: Grants;
  signal: AbortSignal;
}

export interface ClosedWorktree {
  /** Holds the work. It has another name if the one asked for was not free. */
  branch: string | null;
  /** Where work is that the branch does not hold, if there is any. */
  warnings?: string[];
  /** Branches that an agent made itself, if they are kept. */
  ownBranches?: string[];
}

interface Progress {
  branch: string | null;
  before: string;
  after: string;
  ownBranches: string[];
}

export interface Worktree {
  /** The project's folder in the worktree. */
  directory: string;
  /** What the worktree lacks. */
  warnings: string[];
  /** The latest commit of a lasting worktree's work. */
  tip(): Promise<string>;
  /** Puts a lasting worktree's work so far on its branch. Its files, index and HEAD stay as they are. */
  commit(message: string): Promise<Progress>;
  /** Removes the worktree, and keeps the work in it. */
  close(message: string): Promise<ClosedWorktree>;
  /** Removes the worktree without looking for work in it. */
  discard(): Promise<void>;
}

/** Makes a worktree, or finds the one that the same call made before a crash, with its edits. */
export async function openWorktree(
  platform: Pick<Platform, "env">,
  options: WorktreeOptions,
): Promise<Worktree> {
  const { env } = platform;
  const repository = await gitRoot(options.repository);
  if (repository === null) {
    throw new MusterError(
      "invalid-input",
      `A worktree needs git, and ${options.repository} is not a git repository. Run git init and commit, or do without isolation.`,
    );
  }
  const subfolder = path.relative(repository, await fs.realpath(options.repository));
  const folder = worktreeFolder(env, options.jobId, options.name);
  const checkout = checkoutIn(folder);

  await withLock(env, folder, async () => {
    const earlier = await readRecord(folder);
    if (earlier?.prepared && !earlier.saved && (await entryAt(checkout))) {
      // A git command that was killed with its worker leaves this behind.
      return fs.rm(path.join(earlier.prepared.gitFolder, "index.lock"), { force: true });
    }
    if (earlier) await closeFolder(env, folder, RECOVERED);
    options.signal.throwIfAborted();
    const record = await newRecord(repository, options);
    try {
      await addCheckout(env, folder, record, options.signal);
      const parked = options.isLasting ? await unparkFiles(env, folder, record) : null;
      const prepared = await prepareCheckout(
        { ...options, platform, repository, checkout, subfolder },
        record.startCommit,
        parked,
      );
      if (options.isLasting) await restoreHead(checkout, options.baseCommit, record.startCommit);
      if (parked?.headBranch) await returnToBranch(checkout, parked.headBranch);
      await prepareOwnStash(record, prepared.gitFolder);
      await writeRecord(folder, { ...record, prepared });
    } catch (error) {
      await closeFolder(env, folder, RECOVERED);
      throw error;
    }
  });

  const emptySubmodules = (await readRecord(folder))?.prepared?.submodules?.empty ?? [];
  let closed: ClosedWorktree | undefined;
  return {
    directory: path.join(await fs.realpath(checkout), subfolder),
    // A set-up command may well have filled them.
    warnings: options.setup.command ? [] : emptySubmodules.map(missingSubmoduleWarning),
    tip: async () => (await readRecord(folder))?.tip ?? options.baseCommit,
    commit: (message) => withLock(env, folder, () => commitProgress(env, folder, message)),
    close: (message) =>
      withLock(env, folder, async () => (closed ??= await closeFolder(env, folder, message))),
    discard: () =>
      withLock(env, folder, async () => {
        const record = await readRecord(folder);
        // Without its set-up on record, nothing takes half-cleaned files for an agent's work.
        if (record) await writeRecord(folder, { ...record, prepared: undefined });
        if (record) await removeFiles(env, folder, record);
        await closeFolder(env, folder, RECOVERED);
      }),
  };
}

/** Closes every worktree that the job left, and gives those that had work in them. */
export async function sweepWorktrees(
  { env, log }: Pick<Platform, "env" | "log">,
  jobId: string,
  { sparedName, onWarning }: { sparedName?: string; onWarning?: (text: string) => void } = {},
): Promise<{ name: string; branch: string }[]> {
  const kept = [];
  for (const entry of await readFolder(jobFolder(env, jobId))) {
    const folder = path.join(jobFolder(env, jobId), entry);
    try {
      const record = await readRecord(folder);
      if (record && record.name === sparedName) continue;
      const { branch, warnings = [] } = await withLock(env, folder, () =>
        closeFolder(env, folder, RECOVERED),
      );
      for (const text of warnings) {
        if (onWarning) onWarning(text);
        else log.warn({ job: jobId }, text);
      }
      if (record && branch !== null) kept.push({ name: record.name, branch });
    } catch (error) {
      log.warn({ err: error, folder }, "A worktree could not be closed, so its files stay where they are");
    }
  }
  await removeIfEmpty(env, jobFolder(env, jobId));
  return kept;
}

export function jobsWithWorktrees(env: Environment): Promise<string[]> {
  return recordedJobs(env);
}

async function newRecord(repository: string, options: WorktreeOptions): Promise<WorktreeRecord> {
  const { name, branch, keepsOwnBranches, seedCommit } = options;
  const baseCommit = seedCommit ?? options.baseCommit;
  if ((await tryGit(repository, ["check-ref-format", `refs/heads/${branch}`])) === null) {
    throw new MusterError("invalid-input", `"${branch}" cannot be the name of a git branch.`);
  }
  const branchesBefore = await listBranches(repository);
  const exists = branchesBefore.includes(branch);
  const startCommit = await resolveCommit(repository, exists ? `refs/heads/${branch}` : baseCommit);
  if (startCommit === null) {
    throw new MusterError("not-found", `The commit ${baseCommit} is not in ${repository}. Start a new run.`);
  }
  if (!exists && seedCommit !== undefined)
    await git(repository, ["update-ref", `refs/heads/${branch}`, startCommit]);
  const isContinued = exists || seedCommit !== undefined;
  const tip = options.isLasting ? startCommit : undefined;
  return { name, repository, branch, startCommit, isContinued, branchesBefore, keepsOwnBranches, tip };
}

async function commitProgress(env: Environment, folder: string, message: string): Promise<Progress> {
  const record = await readRecord(folder);
  if (!record?.prepared || record.tip === undefined)
    throw new MusterError("not-found", `The worktree in ${folder} was removed while a step worked in it.`);
  const { prepared, tip: before } = record;
  const saved = await saveProgress(checkoutIn(await fs.realpath(folder)), record, prepared, message);
  const { commit: after, ownBranches = [] } = saved;
  const hasBranch = record.isContinued || before !== record.startCommit;
  if (after === before) return { branch: hasBranch ? record.branch : null, before, after, ownBranches };
  await writeRecord(folder, { ...record, tip: after });
  const branch = await withLock(env, record.repository, () => publishWork(record, saved));
  if (branch !== null && branch !== record.branch)
    await writeRecord(folder, { ...record, tip: after, branch });
  return { branch, before, after, ownBranches };
}

async function addCheckout(
  env: Environment,
  folder: string,
  record: WorktreeRecord,
  signal: AbortSignal,
): Promise<void> {
  const { repository, startCommit } = record;
  await withLock(env, path.dirname(folder), () => fs.mkdir(folder, { recursive: true }));
  await writeRecord(folder, record);
  await fs.rm(checkoutIn(folder), { recursive: true, force: true });
  // Git trips over another worktree that is half made. The slow part, writing the files, needs no lock.
  const add = ["worktree", "add", "--force", "--force", "--detach", "--no-checkout"];
  await withLock(env, repository, () => git(repository, [...add, checkoutIn(folder), startCommit]));
  await writeFiles(env, folder, record, signal);
}

/** Each step can be repeated after a crash, and no file goes before the work is committed. */
async function closeFolder(env: Environment, folder: string, message: string): Promise<ClosedWorktree> {
  const record = await readRecord(folder);
  const closed = record ? await closeCheckout(env, folder, record, message) : { branch: null };
  await fs.rm(folder, { recursive: true, force: true });
  await removeIfEmpty(env, path.dirname(folder));
  return closed;
}

async function closeCheckout(
  env: Environment,
  folder: string,
  record: WorktreeRecord,
  message: string,
): Promise<ClosedWorktree> {
  const checkout = checkoutIn(await fs.realpath(folder));
  let { saved } = record;
  if (!saved && record.prepared && (await entryAt(checkout))) {
    saved = await saveAll(env, checkout, { record, prepared: record.prepared, message });
    await writeRecord(folder, { ...record, saved });
    // The set-up can make these files again, so a failure here must not keep the work off its branch.
    if (record.tip !== undefined) await parkFiles(env, folder, { ...record, saved }).catch(() => undefined);
  }
  await removeFiles(env, folder, record);
  const branch = await withLock(env, record.repository, async () => {
    // Never `git worktree prune`, which would also forget the user's own worktrees on an unplugged disk.
    await tryGit(record.repository, ["worktree", "remove", "--force", "--force", checkout]);
    if (saved) return publishWork(record, saved);
    return record.isContinued ? record.branch : null;
  });
  const { warnings = [], ownBranches = [] } = saved ?? {};
  return { branch, ...(warnings.length > 0 && { warnings }), ...(ownBranches.length > 0 && { ownBranches }) };
}

async function removeFiles(env: Environment, folder: string, record: WorktreeRecord): Promise<void> {
  // Files that cannot be cleaned are simply not used again.
  await keepAsSpare(env, folder, record).catch(() => undefined);
  await removeFolder(checkoutIn(folder));
}

async function saveAll(
  env: Environment,
  checkout: string,
  { record, prepared, message }: { record: WorktreeRecord; prepared: Prepared; message: string },
): Promise<SavedWork> {
  await removeLeftDrafts(env);
  await relink(checkout, prepared.gitFolder);
  const places = { checkout, keptFolder: keptFolder(env, record) };
  const { moved, warnings } = await saveSubmoduleWork(places, record, prepared, message);
  const saved = await saveWork(checkout, record, prepared, { message, movedGitlinks: moved });
  return { ...saved, warnings: [...warnings, ...(await keepOwnStash(record, prepared.gitFolder))] };
}

/** Under the lock, so that it cannot take the folder from under a worktree that is just being made. */
async function removeIfEmpty(env: Environment, folder: string): Promise<void> {
  if (await entryAt(folder)) await withLock(env, folder, () => fs.rmdir(folder).catch(() => undefined));
}

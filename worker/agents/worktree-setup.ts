import fs from "node:fs/promises";
import path from "node:path";
import { MusterError } from "@/server/core/errors";
import type { Grants, WorktreeSetup } from "@/server/core/project-settings";
import { agentVariables } from "@/server/platform/command-variables";
import { git, treeOfFiles } from "@/server/platform/git";
import { entryAt, isInside, unlessMissing } from "@/server/platform/paths";
import type { Platform } from "@/server/platform/platform";
import { type CommandOptions, runCommand } from "@/server/platform/processes";
import type { Prepared } from "./worktree-record";
import { submoduleByProducts } from "./worktree-submodule-work";
import { checkOutSubmodules } from "./worktree-submodules";
import { changesBetween } from "./worktree-work";

const SETUP_TIMEOUT_MS = 30 * 60_000;

export interface SetupJob {
  platform: Pick<Platform, "env">;
  jobId: string;
  setup: WorktreeSetup;
  grants: Grants;
  signal: AbortSignal;
  /** The roots of the user's checkout and of the new one, and the project's place in both. */
  repository: string;
  checkout: string;
  subfolder: string;
}

/** Makes a fresh checkout able to build, and notes what that changed, which is not the agent's work. */
export async function prepareCheckout(
  job: SetupJob,
  start: string,
  /** Set when the files of an earlier set-up are back in their places. */
  earlier: Pick<Prepared, "copied" | "byProducts"> | null,
): Promise<Prepared> {
  const { checkout, setup } = job;
  const gitFolder = await git(checkout, ["rev-parse", "--absolute-git-dir"]);
  const submodules = await checkOutSubmodules(job, start, job.signal);
  const directory = path.join(checkout, job.subfolder);
  // The project's folder may be younger than the commit.
  await fs.mkdir(directory, { recursive: true });
  if (earlier) return { copied: earlier.copied, byProducts: earlier.byProducts, gitFolder, submodules };
  const copied: string[] = [];
  for (const entry of await entriesToCopy(job)) copied.push(...(await copyMissing(job, entry)));
  if (!setup.command) return { gitFolder, copied, byProducts: [], submodules };

  const variables = agentVariables(job.platform.env, job.grants);
  await run(job, "The set-up command", { command: setup.command, directory, variables, sandbox: job.grants });
  const changes = await changesBetween(checkout, start, await treeOfFiles(checkout));
  const byProducts: Prepared["byProducts"] = changes.map(({ file, after }) => [file, after]);
  const inSubmodules = await submoduleByProducts({ ...job, filled: submodules.filled }, start);
  return { gitFolder, copied, byProducts: [...byProducts, ...inSubmodules], submodules };
}

/** As paths from the repository's root. */
async function entriesToCopy({ setup, repository, subfolder }: SetupJob): Promise<string[]> {
  if (setup.copy.length === 0) return [];
  const { glob, isDynamicPattern } = await import("tinyglobby");
  const cwd = path.join(repository, subfolder);
  const options = { cwd, dot: true, onlyFiles: false, expandDirectories: false, followSymbolicLinks: false };
  const entries: string[] = [];
  for (const given of setup.copy) {
    if (!isInside(repository, path.resolve(cwd, given))) {
      throw new MusterError(
        "invalid-input",
        `${given} cannot be copied into a worktree, because it is outside the repository. Change the project's settings.`,
      );
    }
    const isPattern = isDynamicPattern(given) && !(await entryAt(path.resolve(cwd, given)));
    const found = isPattern ? await glob(given.replace(/\/$/, ""), options) : [given];
    entries.push(...found.map((entry) => path.relative(repository, path.resolve(cwd, entry))));
  }
  return entries.sort();
}

/** Copies what the checkout lacks at `entry`, and gives the paths that are new. */
async function copyMissing(job: SetupJob, entry: string): Promise<string[]> {
  const { repository, checkout, platform } = job;
  const source = await unlessMissing(fs.realpath(path.join(repository, entry)));
  const dataFolder = await fs.realpath(platform.env.home);
  if (source === null || (isInside(dataFolder, source) && !isInside(dataFolder, repository))) return [];
  if (await crossesSymlink(checkout, entry)) return [];

  const target = path.join(checkout, entry);
  const existing = await entryAt(target);
  if (existing && !existing.isDirectory()) return [];
  if (existing || isInside(source, dataFolder)) {
    const copied: string[] = [];
    for (const name of (await unlessMissing(fs.readdir(source))) ?? []) {
      copied.push(...(await copyMissing(job, path.join(entry, name))));
    }
    return copied;
  }
  await fs.mkdir(path.dirname(target), { recursive: true });
  // Far faster than fs.cp on a node_modules, and off the worker's event loop.
  const variables = { PATH: platform.env.variables.PATH, FROM: source, TO: target };
  await run(job, `Copying ${entry}`, { command: 'cp -RPp "$FROM" "$TO"', directory: checkout, variables });
  return [entry];
}

/** A committed symlink could lead the copy out of the worktree. */
async function crossesSymlink(checkout: string, entry: string): Promise<boolean> {
  const parent = path.dirname(entry);
  if (parent === ".") return false;
  return (await entryAt(path.join(checkout, parent)))?.isSymbolicLink() || crossesSymlink(checkout, parent);
}

async function run(
  { platform, jobId, signal }: SetupJob,
  what: string,
  command: Pick<CommandOptions, "command" | "directory" | "variables" | "sandbox">,
): Promise<void> {
  const limits = { timeoutMs: SETUP_TIMEOUT_MS, maxOutputLength: 3000 };
  const { ending, exitCode, output } = await runCommand(platform, { ...command, ...limits, jobId, signal });
  signal.throwIfAborted();
  if (exitCode === 0) return;
  const how = ending === "timed-out" ? "took over 30 minutes" : `failed with exit code ${exitCode ?? "none"}`;
  throw new MusterError(
    "unavailable",
    `${what} ${how}. Check the project's worktree settings.\n${output}`.trim(),
  );
}

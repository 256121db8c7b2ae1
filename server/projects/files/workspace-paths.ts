import { constants } from "node:fs";
import fs, { type FileHandle } from "node:fs/promises";
import path from "node:path";
import { MusterError } from "@/server/core/errors";
import { type CredentialGrants, hiddenCredentials } from "@/server/platform/credential-stores";
import type { Environment } from "@/server/platform/environment";
import { entryAt, isInside, unlessMissing } from "@/server/platform/paths";
import type { Platform } from "@/server/platform/platform";
import type { HiddenFiles } from "./hidden-files";
import { hiddenMatcher } from "./match-hidden.mjs";
import { ARTIFACTS_FOLDER } from "@/server/core/measurements/artifact-view";

/** As many as Linux follows. */
const MAX_SYMLINKS = 40;
const SKILL_TESTS = ["evals", "workflow.md"];

/** The folder that an agent's file tools are confined to. */
export interface FileScope {
  platform: Pick<Platform, "env">;
  workspace: {
    directory: string;
    grants?: CredentialGrants;
    hidden?: HiddenFiles;
    artifacts?: string;
    skillFolders?: string[];
  };
}

export interface WorkspacePath {
  /** Absolute, with no symlink in it. */
  real: string;
  /** As the agent gave it, for messages. */
  given: string;
  root: string;
  /** What paths from `root` begin with, when that is not the agent's own folder. */
  prefix: string;
  dataFolder: string;
  /** Its paths are real ones too. */
  hidden?: HiddenFiles;
}

/** Where a path really leads, provided that is inside the workspace. It need not exist. */
export async function resolvePath({ platform, workspace }: FileScope, given: string): Promise<WorkspacePath> {
  const { artifacts, skillFolders = [] } = workspace;
  const root = await fs.realpath(workspace.directory);
  const dataFolder = await fs.realpath(platform.env.home);
  const real = await followSymlinks(path.resolve(root, expandArtifacts(given, artifacts)));
  if (artifacts && isInside(artifacts, real))
    return { real, given, root: artifacts, prefix: `${ARTIFACTS_FOLDER}/`, dataFolder };
  const skill = isInside(root, real) ? undefined : skillFolders.find((folder) => isInside(folder, real));
  if (skill !== undefined) {
    const hidden = { paths: [], globs: SKILL_TESTS };
    if (hiddenMatcher(skill, hidden)(real)) throw closed(given);
    return { real, given, root: skill, prefix: `${skill}/`, dataFolder, hidden };
  }
  if (!isInside(root, real)) {
    throw new MusterError(
      "forbidden",
      `${given} leads outside the project. File tools work only inside ${root}; give a path relative to it.`,
    );
  }
  // A worktree lies inside the data folder, and that is the one part of it which its agent may reach.
  if (isInside(root, dataFolder) && isInside(dataFolder, real)) {
    throw new MusterError("forbidden", `${given} is in Muster's data folder, which is closed to agents.`);
  }
  const hidden = await hiddenIn(platform.env, root, workspace);
  if (hiddenMatcher(root, hidden)(real)) throw closed(given);
  return { real, given, root, prefix: "", dataFolder, hidden };
}

function closed(given: string): MusterError {
  return new MusterError("forbidden", `${given} is closed to this agent. Do the task without it.`);
}

function expandArtifacts(given: string, artifacts: string | undefined): string {
  return given.replace(/^\$(MUSTER_ARTIFACTS|\{MUSTER_ARTIFACTS\})(?=\/|$)/, () => {
    if (artifacts) return artifacts;
    throw new MusterError("not-found", `Only a trial has ${ARTIFACTS_FOLDER}. Give a path in the project.`);
  });
}

/** All that is hidden inside `root`, by its real paths. */
export async function hiddenIn(
  env: Environment,
  root: string,
  { hidden, grants }: Pick<FileScope["workspace"], "hidden" | "grants">,
): Promise<HiddenFiles | undefined> {
  const stores = hiddenCredentials(env, grants, root).filter((store) => isInside(root, store));
  if (!hidden && stores.length === 0) return undefined;
  return withRealPaths(root, { paths: [...(hidden?.paths ?? []), ...stores], globs: hidden?.globs ?? [] });
}

async function withRealPaths(root: string, { paths, globs }: HiddenFiles): Promise<HiddenFiles> {
  const named = paths.map((name) => path.resolve(root, name));
  return { globs, paths: await Promise.all(named.map((name) => followSymlinks(name).catch(() => name))) };
}

export async function resolveWritablePath(scope: FileScope, given: string): Promise<WorkspacePath> {
  const target = await resolvePath(scope, given);
  if (target.prefix !== "" && target.root !== scope.workspace.artifacts)
    throw new MusterError(
      "forbidden",
      `${given} is part of a skill outside your folder, which you can only read.`,
    );
  const segments = path.relative(target.root, target.real).toLowerCase().split(path.sep);
  if (segments.includes(".git")) {
    throw new MusterError("forbidden", `${given} is part of .git, which file tools cannot change.`);
  }
  return target;
}

/** Opens a regular file, or gives null when there is nothing at that path. */
export async function openFile({ real, given }: WorkspacePath): Promise<FileHandle | null> {
  // Opening a named pipe would otherwise wait forever.
  const handle = await unlessMissing(openExactly(real, constants.O_RDONLY | constants.O_NONBLOCK));
  if (!handle) return null;
  const entry = await handle.stat();
  if (entry.isFile()) return handle;
  await handle.close();
  const kind = entry.isDirectory() ? "a folder. Use list_files to see what is in it" : "not a regular file";
  throw new MusterError("invalid-input", `${given} is ${kind}.`);
}

export function missingFile({ given }: WorkspacePath): MusterError {
  return new MusterError("not-found", `${given} does not exist. Use list_files to find the right path.`);
}

/** Gives `use` a name for the folder that keeps its meaning even if a command swaps it for a symlink. */
export async function insideFolder(folder: string, use: (pinned: string) => Promise<void>): Promise<void> {
  const handle = await openExactly(folder, constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    await use(process.platform === "linux" ? descriptorPath(handle) : folder);
  } finally {
    await handle.close();
  }
}

/** Another agent's command can plant a symlink between the check of a path and its use. */
async function openExactly(real: string, flags: number): Promise<FileHandle> {
  const handle = await fs.open(real, flags | constants.O_NOFOLLOW);
  if (process.platform !== "linux") return handle;
  const opened = await fs.readlink(descriptorPath(handle));
  if (opened === real || opened === `${real} (deleted)`) return handle;
  await handle.close();
  throw new MusterError("conflict", `${real} moved while it was being opened. Try again.`);
}

function descriptorPath(handle: FileHandle): string {
  return `/proc/self/fd/${handle.fd}`;
}

/** Like realpath, but also for a file that does not exist yet, and for a symlink to one. */
async function followSymlinks(file: string, budget = { left: MAX_SYMLINKS }): Promise<string> {
  const real = await unlessMissing(fs.realpath(file));
  if (real !== null) return real;
  const parent = await followSymlinks(path.dirname(file), budget);
  const candidate = path.join(parent, path.basename(file));
  if (!(await entryAt(candidate))?.isSymbolicLink()) return candidate;
  if (budget.left-- === 0) throw new MusterError("invalid-input", `${file} is a loop of symlinks.`);
  return followSymlinks(path.resolve(parent, await fs.readlink(candidate)), budget);
}

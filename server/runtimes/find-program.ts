import { execFile } from "node:child_process";
import fs from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import { requireRole } from "@/server/core/team/actor";
import { errorMessage } from "@/server/core/errors";
import { OUTSIDE_RUNTIMES, type OutsideRuntime, PROGRAMS } from "@/server/core/agents/runtimes";
import { truncate } from "@/server/core/text/text";
import { agentVariables } from "@/server/platform/command-variables";
import type { Environment } from "@/server/platform/environment";
import type { Context } from "@/server/platform/platform";

const VERSION_TIMEOUT_MS = 60_000;

export type FoundProgram = { runtime: OutsideRuntime } & (
  | { file: string; version: string; problem: null }
  | { file: string | null; version: string | null; problem: string }
);

/** By file and time of change, so that an update shows without a restart. */
const versions = new Map<string, Promise<string>>();

export function listPrograms(ctx: Context): Promise<FoundProgram[]> {
  requireRole(ctx.actor, "viewer", "see the installed runtimes");
  return Promise.all(OUTSIDE_RUNTIMES.map((runtime) => findProgram(ctx.env, runtime)));
}

/** The person's installed program on this machine, or why it cannot be used. */
export async function findProgram(env: Environment, runtime: OutsideRuntime): Promise<FoundProgram> {
  const { label, setting, minVersion, npmPackage } = PROGRAMS[runtime];
  const install = `"npm install -g ${npmPackage}"`;
  const named = env.variables[setting]?.trim();
  const file = await firstExecutable(named ? [path.resolve(named)] : placesOnPath(env, runtime));
  if (file === null) {
    const problem = named
      ? `${setting} names ${named}, which is not a program. Correct it, or unset it to search PATH.`
      : `${label} is not installed: there is no "${runtime}" on PATH. Install it with ${install}, or set ${setting} to its file.`;
    return { runtime, file, version: null, problem };
  }
  try {
    const version = await readVersion(env, file);
    if (version.localeCompare(minVersion, "en", { numeric: true }) >= 0)
      return { runtime, file, version, problem: null };
    const problem = `${label} ${version} is too old: Muster needs ${minVersion} or later. Update it with ${install}.`;
    return { runtime, file, version, problem };
  } catch (error) {
    const cause = truncate(errorMessage(error).trim().split("\n").at(-1) ?? "", 300);
    const problem = `${file} does not tell its version (${cause}). Install ${label} again with ${install}.`;
    return { runtime, file, version: null, problem };
  }
}

/** A relative entry would find a file of the project, which an agent can write. */
function placesOnPath({ variables }: Environment, name: string): string[] {
  const folders = (variables.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return folders.map((folder) => path.join(folder, name));
}

async function firstExecutable(files: string[]): Promise<string | null> {
  for (const file of files) {
    const entry = await fs.stat(file).catch(() => null);
    if (entry?.isFile() && (entry.mode & 0o111) !== 0) return file;
  }
  return null;
}

async function readVersion(env: Environment, file: string): Promise<string> {
  const key = `${file}@${(await fs.stat(file)).ctimeMs}`;
  const version = versions.get(key) ?? askVersion(env, file);
  versions.set(key, version);
  version.catch(() => versions.delete(key));
  return version;
}

async function askVersion(env: Environment, file: string): Promise<string> {
  const { stdout } = await promisify(execFile)(file, ["--version"], {
    cwd: env.home,
    env: agentVariables(env, { variables: [] }) as NodeJS.ProcessEnv,
    timeout: VERSION_TIMEOUT_MS,
  });
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (!version) throw new Error(`it printed "${stdout.trim()}"`);
  return version;
}

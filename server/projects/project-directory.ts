import { existsSync } from "node:fs";
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { MusterError } from "@/server/core/errors";
import type { Platform } from "@/server/platform/platform";
import { cloneProject, fetchCommit, updateClone } from "./clone";
import type { Project } from "./project";

const UPDATE_PATIENCE_MS = 5000;

/** Where a project's files are on this machine. A git project is cloned on first use. */
export async function projectDirectory(platform: Platform, project: Project): Promise<string> {
  if (project.gitUrl !== null) return cloneProject(platform, project.id, project.gitUrl);
  if (project.path !== null && project.host === platform.env.host && existsSync(project.path))
    return project.path;
  throw new MusterError(
    "unavailable",
    `The folder of ${project.name} (${project.path ?? ""} on ${project.host ?? ""}) is not on this machine. If it has moved, set its new path in the project's settings.`,
  );
}

/** For what pins a commit or lists files: a clone first catches up with its origin. */
export async function latestDirectory(platform: Platform, project: Project): Promise<string> {
  const directory = await projectDirectory(platform, project);
  if (project.gitUrl !== null) await updateClone(platform, directory);
  return directory;
}

/** `latestDirectory` for what had better go on with old files than fail while the origin is away. */
export async function recentDirectory(platform: Platform, project: Project): Promise<string> {
  const directory = await projectDirectory(platform, project);
  if (project.gitUrl === null) return directory;
  const update = updateClone(platform, directory).catch((error: unknown) =>
    platform.log.debug({ err: error, project: project.id }, "A project's files could not be updated"),
  );
  await Promise.race([update, sleep(UPDATE_PATIENCE_MS, undefined, { ref: false })]);
  return directory;
}

/** A repository that has `commit`, which may have been pinned on another machine. */
export async function directoryWith(
  platform: Platform,
  project: Project,
  commit: string | null,
): Promise<string> {
  const directory = await projectDirectory(platform, project);
  if (project.gitUrl !== null && commit !== null) await fetchCommit(platform, directory, commit);
  return directory;
}

/** The person's own home, where their saved workflows and agent profiles are. */
export function personalDirectory({ env }: Platform): string {
  return env.variables.HOME ?? os.homedir();
}

import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { errorMessage, MusterError } from "@/server/core/errors";
import { git } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import type { Project } from "./project";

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

/** The person's own home, where their saved workflows and agent profiles are. */
export function personalDirectory({ env }: Platform): string {
  return env.variables.HOME ?? os.homedir();
}

export async function cloneProject({ env }: Platform, projectId: string, gitUrl: string): Promise<string> {
  const directory = path.join(env.home, "clones", projectId);
  if (existsSync(directory)) return directory;
  await fs.mkdir(path.dirname(directory), { recursive: true });
  // Cloning beside the target means that a crash never leaves half a clone in its place.
  const partial = await fs.mkdtemp(`${directory}-`);
  try {
    await git(partial, ["clone", "--quiet", "--", gitUrl, "."]);
    await fs.rename(partial, directory);
  } catch (error) {
    await fs.rm(partial, { recursive: true, force: true });
    if (existsSync(directory)) return directory;
    throw new MusterError("invalid-input", `${gitUrl} could not be cloned. ${errorMessage(error)}`);
  }
  return directory;
}

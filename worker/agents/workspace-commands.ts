import fs from "node:fs/promises";
import path from "node:path";
import type { SandboxGrants } from "@/server/platform/command-sandbox";
import { agentVariables } from "@/server/platform/command-variables";
import type { Environment } from "@/server/platform/environment";
import { tryGit } from "@/server/platform/git";
import { entryAt, isInside } from "@/server/platform/paths";
import type { Workspace } from "./agent-job";

type Place = Pick<Workspace, "directory" | "grants" | "artifacts" | "hidden">;

/** The whole environment of a command that runs in a workspace. */
export function variablesIn(env: Environment, { grants, artifacts }: Place): Record<string, string> {
  return { ...agentVariables(env, grants), ...(artifacts && { MUSTER_ARTIFACTS: artifacts }) };
}

export async function sandboxOf(place: Place): Promise<SandboxGrants> {
  return { ...place.grants, artifacts: place.artifacts, hiddenFolders: await hiddenFolders(place) };
}

/**
 * What is hidden from file tools and can be from commands too: the folders in which git tracks nothing. Git would
 * take anything else for emptied or deleted, and a command could commit that.
 */
async function hiddenFolders({ directory, hidden }: Place): Promise<string[]> {
  if (!hidden) return [];
  const root = await fs.realpath(directory).catch(() => directory);
  const found = new Set<string>();
  for (const name of hidden.paths) {
    const folder = await fs.realpath(path.resolve(root, name)).catch(() => root);
    if (folder === root || !isInside(root, folder) || !(await entryAt(folder))?.isDirectory()) continue;
    const list = ["ls-files", "--", `:(literal)${path.basename(folder)}`];
    if (!(await tryGit(path.dirname(folder), list))) found.add(folder);
  }
  return [...found].filter((folder, _, all) => !all.some((outer) => folder.startsWith(outer + path.sep)));
}

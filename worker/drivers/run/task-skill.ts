import fs from "node:fs/promises";
import path from "node:path";
import { SKILL_FOLDER } from "@/server/measurements/skill-task";
import { entryAt } from "@/server/platform/paths";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import type { DriveState } from "./drive-state";

/**
 * A task's own instructions, with the place of the skill that it measures. The trial's checkout may be of an older
 * commit, or lack a skill that git ignores, and then the files are those of the project's own folder.
 */
export async function briefTask({
  platform,
  run,
  settings: { task },
  directory,
}: DriveState): Promise<{ instructions?: string; skillFolders: string[] }> {
  if (task?.kind !== "agent" || !task.systemPrompt) return { skillFolders: [] };
  const { systemPrompt, skill } = task;
  if (!skill?.folder) return { instructions: systemPrompt, skillFolders: [] };
  const isHere = !skill.isAtOtherCommit && (await entryAt(path.join(directory, skill.folder))) !== null;
  const own = isHere ? null : await projectDirectory(platform, await findProject(platform.db, run.projectId));
  const folder = own === null ? skill.folder : path.join(await fs.realpath(own), skill.folder);
  return {
    instructions: systemPrompt.replaceAll(SKILL_FOLDER, () => folder),
    skillFolders: own === null ? [] : [folder],
  };
}

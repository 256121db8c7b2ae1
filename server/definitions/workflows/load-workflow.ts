import path from "node:path";
import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import type { Script } from "@/server/core/runs/script-protocol";
import type { Platform } from "@/server/platform/platform";
import type { Project } from "@/server/projects/project";
import { personalDirectory, projectDirectory } from "@/server/projects/project-directory";
import { readScript } from "@/server/definitions/scripts/read-script";
import { fromStored, storedText } from "@/server/core/stored";
import { findWorkflow } from "./saved-workflows";

export const filePathSchema = z.string().regex(/^[^\0]{1,4000}$/, "Give the path of a file.");

/** A script's own text, a saved workflow's name, a file of the project, or a version that is already pinned. */
export const workflowSourceSchema = z.union([
  z.object({ script: z.string(), path: filePathSchema.optional() }),
  z.object({ name: z.string().min(1).max(500) }),
  z.object({ scriptPath: filePathSchema }),
  z.object({ versionId: z.string().max(200) }),
]);
export type WorkflowSource = z.infer<typeof workflowSourceSchema>;

export interface LoadedWorkflow {
  script: Script;
  /** Relative to the project when it is inside it. */
  path: string | null;
}

export async function loadWorkflow(
  platform: Platform,
  project: Project,
  source: WorkflowSource,
): Promise<LoadedWorkflow> {
  if ("versionId" in source) return loadVersion(platform, project, source.versionId);
  const directory = await projectDirectory(platform, project);
  const found =
    "script" in source
      ? { script: readScript(source.script, { path: source.path }), path: source.path }
      : await findWorkflow(directory, personalDirectory(platform), source);
  return { script: found.script, path: found.path === undefined ? null : projectPath(directory, found.path) };
}

async function loadVersion({ db }: Platform, project: Project, id: string): Promise<LoadedWorkflow> {
  const version = await db.workflowVersion.findFirst({
    where: { id, projectId: project.id, format: "script" },
  });
  if (!version) throw new MusterError("not-found", `${project.name} has no script version "${id}".`);
  return { script: readStoredScript(version), path: version.path };
}

export function readStoredScript(stored: { sourceJson: string; path: string | null }): Script {
  return readScript(fromStored(storedText, stored.sourceJson), { path: stored.path ?? undefined });
}

export function projectPath(directory: string, file: string): string {
  const relative = path.relative(directory, path.resolve(directory, file));
  return relative.startsWith(`..${path.sep}`) ? file : relative;
}

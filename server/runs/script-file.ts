import { loadWorkflow } from "@/server/definitions/workflows/load-workflow";
import type { Platform } from "@/server/platform/platform";
import type { Project } from "@/server/projects/project";
import type { RunSettings } from "./run-settings";

/** Why a run's text is not what its file holds: it never was, or the file has changed since. */
export type FileDifference = "unsaved" | "changed";

/** False too when there is no such file, or it does not load. */
export async function differsFromFile(
  platform: Platform,
  project: Project,
  { path, hash }: { path: string | null; hash: string },
): Promise<boolean> {
  if (path === null) return false;
  const current = await loadWorkflow(platform, project, { scriptPath: path }).catch(() => null);
  return current !== null && current.script.hash !== hash;
}

export async function readFileDifference(
  platform: Platform,
  project: Project,
  { scriptPath, wasUnsaved }: RunSettings,
  hash: string,
): Promise<FileDifference | null> {
  if (!(await differsFromFile(platform, project, { path: scriptPath, hash }))) return null;
  return wasUnsaved ? "unsaved" : "changed";
}

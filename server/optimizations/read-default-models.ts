import { isAbsolute } from "node:path";
import { isMusterError } from "@/server/core/errors";
import type { AdoptedModels, ProvenModels } from "@/server/core/tuning/search-view";
import { loadMeasured } from "@/server/definitions/workflows/workflow-files";
import type { Platform } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { provenOf, scriptSubject, whyStale } from "@/server/runs/adopted-models";
import { readChildren } from "@/server/runs/pinned-script";

/** The default models of a project's workflows. */
export async function listDefaultModels(
  platform: Platform,
  { projectId }: { projectId: string },
): Promise<AdoptedModels[]> {
  const rows = await platform.db.optimization.findMany({
    where: { projectId, defaultFor: { not: null } },
    orderBy: { adoptedAt: "desc" },
    select: { id: true, workflow: true, provenJson: true },
  });
  const list: AdoptedModels[] = [];
  for (const { id: searchId, workflow, ...row } of rows) {
    const proven = provenOf(row);
    if (!proven) continue;
    const stale = await readStaleness(platform, projectId, proven);
    list.push({ searchId, workflow, subject: proven.subject.name, phaseModels: proven.phaseModels, stale });
  }
  return list;
}

/** Why a proof may no longer hold, going by the workflow's file and the prices as they are now. */
export async function readStaleness(
  platform: Platform,
  projectId: string,
  proven: ProvenModels,
): Promise<string | null> {
  const { name, path, hash } = proven.subject;
  const project = await findProject(platform.db, projectId);
  const directory = await projectDirectory(platform, project).catch(() => null);
  // Files that are on another machine are judged there, when work is proposed.
  if (directory === null) return whyStale(platform, proven, hash);
  try {
    const { script, markdown } = await loadMeasured(
      platform,
      { project, directory },
      // A whole path may be that of a teammate's checkout.
      path === null || isAbsolute(path) ? { name } : { scriptPath: path },
    );
    const now = markdown ?? scriptSubject(script, await readChildren(platform, directory, script));
    return await whyStale(platform, proven, now.hash);
  } catch (error) {
    if (isMusterError(error)) return `${path ?? name} no longer loads.`;
    throw error;
  }
}

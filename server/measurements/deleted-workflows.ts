import path from "node:path";
import { listSavedWorkflows } from "@/server/definitions/workflows/saved-workflows";
import { listWorkflowFiles } from "@/server/definitions/workflows/workflow-files";
import { tryGit } from "@/server/platform/git";
import type { Rows } from "@/server/platform/database";
import { entryAt, isInside } from "@/server/platform/paths";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { personalDirectory, projectDirectory } from "@/server/projects/project-directory";

type Measured = Pick<Rows.Measurement, "id" | "projectId" | "workflow" | "versionId" | "snapshot">;

/** The ids of those whose workflow's file has been deleted. One that was moved, or that this machine cannot see, has not. */
export async function findDeletedWorkflows(ctx: Context, measurements: Measured[]): Promise<string[]> {
  const projectIds = [...new Set(measurements.map(({ projectId }) => projectId))];
  const deleted = projectIds.map((id) =>
    findDeletedIn(
      ctx,
      id,
      measurements.filter(({ projectId }) => projectId === id),
    ),
  );
  return (await Promise.all(deleted)).flat();
}

async function findDeletedIn(ctx: Context, projectId: string, measurements: Measured[]): Promise<string[]> {
  const project = await findProject(ctx.db, projectId);
  const directory = await projectDirectory(ctx, project).catch(() => null);
  if (directory === null) return [];
  const home = personalDirectory(ctx);
  const versions = await ctx.db.workflowVersion.findMany({
    where: { id: { in: measurements.flatMap(({ versionId }) => versionId ?? []) } },
    select: { id: true, path: true },
  });
  const missing: Measured[] = [];
  for (const measurement of measurements) {
    const file = versions.find(({ id }) => id === measurement.versionId)?.path;
    if (!file || (await entryAt(path.resolve(directory, file)))) continue;
    // Text can also come from a file on someone else's machine, or from one that was never pushed.
    const wasHere = path.isAbsolute(file)
      ? isInside(home, file)
      : project.gitUrl === null || (await isInSnapshot(directory, measurement, file));
    if (wasHere) missing.push(measurement);
  }
  if (missing.length === 0) return [];
  const present = [
    ...(await listWorkflowFiles(ctx, { projectId })).map(({ name }) => name),
    ...(await listSavedWorkflows(directory, home)).map(({ name, script }) => script?.meta.name ?? name),
  ];
  return missing.filter(({ workflow }) => !present.includes(workflow)).map(({ id }) => id);
}

async function isInSnapshot(directory: string, { snapshot }: Measured, file: string): Promise<boolean> {
  return snapshot !== null && (await tryGit(directory, ["cat-file", "-e", `${snapshot}:./${file}`])) !== null;
}

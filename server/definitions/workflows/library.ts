import type { RunStatus } from "@/server/core/runs/run-status";
import type { ScriptProblem } from "@/server/core/runs/script-protocol";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { personalDirectory, recentDirectory } from "@/server/projects/project-directory";
import { projectPath } from "./load-workflow";
import { listSavedWorkflows, type SavedWorkflow, type WorkflowOrigin } from "./saved-workflows";

export interface LibraryEntry {
  name: string;
  description: string | null;
  whenToUse: string | null;
  origin: WorkflowOrigin;
  /** From the project's root when it is inside it. */
  path: string;
  error: ScriptProblem | null;
  /** The path of the earlier workflow that this one's name leads to. */
  hiddenBy: string | null;
}

export interface ListedWorkflow extends LibraryEntry {
  lastRun: { id: string; status: RunStatus; createdAt: string } | null;
}

/** Every workflow that the project can run by name, in order of precedence, and those that do not load. */
export async function listWorkflows(ctx: Context, input: { projectId: string }): Promise<ListedWorkflow[]> {
  const project = await findProject(ctx.db, input.projectId);
  const directory = await recentDirectory(ctx, project);
  const saved = await listSavedWorkflows(directory, personalDirectory(ctx));
  return Promise.all(
    saved.map(async (workflow) => {
      const entry = toLibraryEntry(directory, workflow, saved);
      const ranAs = entry.hiddenBy === null ? workflow.script?.meta.name : undefined;
      return { ...entry, lastRun: ranAs === undefined ? null : await readLastRun(ctx, project.id, ranAs) };
    }),
  );
}

export function toLibraryEntry(
  directory: string,
  workflow: SavedWorkflow,
  all: SavedWorkflow[],
): LibraryEntry {
  const { name, origin, script, error } = workflow;
  const first = all.find((other) => other.name === name) ?? workflow;
  return {
    name,
    description: script?.meta.description ?? null,
    whenToUse: script?.meta.whenToUse ?? null,
    origin,
    path: projectPath(directory, workflow.path),
    error: error ?? null,
    hiddenBy: first === workflow ? null : projectPath(directory, first.path),
  };
}

async function readLastRun(
  { db }: Context,
  projectId: string,
  workflow: string,
): Promise<ListedWorkflow["lastRun"]> {
  const run = await db.run.findFirst({
    where: { projectId, workflow, parentId: null, dryRun: false, deletedAt: null },
    orderBy: { createdAt: "desc" },
    select: { id: true, status: true, createdAt: true },
  });
  return run && { id: run.id, status: run.status as RunStatus, createdAt: run.createdAt.toISOString() };
}

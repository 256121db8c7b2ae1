import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { personalDirectory, recentDirectory } from "@/server/projects/project-directory";
import { listSavedWorkflows, type WorkflowOrigin } from "@/server/definitions/workflows/saved-workflows";

export interface StartableWorkflow {
  name: string;
  origin: WorkflowOrigin;
  description: string;
  /** What a comment that begins with "args" says about its input. */
  argsHint: string | null;
  /** Why it does not load. */
  error: string | null;
}

/** The saved and example workflows, each name once, as a run by that name would find it. */
export async function listStartable(
  ctx: Context,
  input: { projectId: string },
): Promise<StartableWorkflow[]> {
  const directory = await recentDirectory(ctx, await findProject(ctx.db, input.projectId));
  const saved = await listSavedWorkflows(directory, personalDirectory(ctx));
  return saved
    .filter(({ name }, index) => saved.findIndex((other) => other.name === name) === index)
    .map(({ name, origin, script, error }) => ({
      name,
      origin,
      description: script?.meta.description ?? "",
      argsHint: /^\/\/ *(args\b.{1,400})/im.exec(script?.source ?? "")?.[1] ?? null,
      error: error?.message ?? null,
    }));
}

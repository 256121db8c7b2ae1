import fs from "node:fs/promises";
import path from "node:path";
import { requireRole } from "@/server/core/team/actor";
import { errorMessage, MusterError } from "@/server/core/errors";
import { packagePath } from "@/server/platform/package-root";
import { entryAt } from "@/server/platform/paths";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { recordAudit } from "@/server/team/audit";

export const EXAMPLE_NAMES = ["flaky-post", "browser-post"] as const;

/** Copies an example into a project. Files that are already there, and may be fixed, stay. */
export async function addExample(
  ctx: Context,
  {
    projectId,
    example: name = "flaky-post",
  }: { projectId: string; example?: (typeof EXAMPLE_NAMES)[number] },
): Promise<{ name: string; path: string; isNew: boolean }> {
  requireRole(ctx.actor, "member", "add the example");
  const project = await findProject(ctx.db, projectId);
  // Its commands name this folder, from the project's root.
  const folder = `examples/${name}`;
  if (project.gitUrl !== null) {
    throw new MusterError(
      "conflict",
      `Trials of ${project.name} see only what is pushed to its origin. Commit Muster's ${folder} there, or add a folder as a project.`,
    );
  }
  const target = path.join(await projectDirectory(ctx, project), folder);
  const example = { name, path: `${folder}/workflow.md` };
  if (await entryAt(path.join(target, "workflow.md"))) return { ...example, isNew: false };
  await fs
    .cp(packagePath("examples", name), target, { recursive: true, force: false })
    .catch((error: unknown) => {
      throw new MusterError(
        "unavailable",
        `The example could not be copied to ${target}: ${errorMessage(error)}`,
      );
    });
  const detail = `added ${folder} to ${project.name}`;
  await recordAudit(ctx.db, ctx.actor, { action: "project.add-example", detail, projectId: project.id });
  return { ...example, isNew: true };
}

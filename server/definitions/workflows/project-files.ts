import path from "node:path";
import { MusterError } from "@/server/core/errors";
import { withLock } from "@/server/platform/file-lock";
import { entryAt } from "@/server/platform/paths";
import type { Context } from "@/server/platform/platform";
import { findProject, type Project } from "@/server/projects/project";
import { personalDirectory, projectDirectory } from "@/server/projects/project-directory";
import { readDefinitionFile } from "./definition-files";
import { listSavedWorkflows } from "./saved-workflows";
import { refuseLinks } from "./workflow-file";

export interface OwnFile {
  name: string;
  /** From the project's root. */
  path: string;
}

export interface Place {
  project: Project;
  directory: string;
  /** The project's own workflow files, in order of precedence. */
  files: OwnFile[];
}

/** Changes to a project's workflow files take turns, so that each sees what the one before it left. */
export async function changeFiles<Result>(
  ctx: Context,
  projectId: string,
  change: (place: Place) => Promise<Result>,
): Promise<Result> {
  const project = await findProject(ctx.db, projectId);
  const directory = await projectDirectory(ctx, project);
  return withLock(ctx.env, `workflows:${directory}`, async () => {
    const files = (await listSavedWorkflows(directory, personalDirectory(ctx)))
      .filter(({ origin }) => origin === "project")
      .map(({ name, path: file }) => ({ name, path: path.relative(directory, file) }));
    return change({ project, directory, files });
  });
}

export async function readExisting({ directory }: Place, file: string): Promise<string | null> {
  await refuseLinks(directory, file);
  const target = path.join(directory, file);
  return (await entryAt(target)) && readDefinitionFile(target);
}

/** `remedy` says what to do when it is none of the project's. */
export async function readOwnFile(
  place: Place,
  file: string,
  remedy: string,
): Promise<OwnFile & { text: string }> {
  const own = place.files.find((candidate) => candidate.path === file);
  const text = own ? await readExisting(place, file) : null;
  if (own && text !== null) return { ...own, text };
  throw new MusterError("not-found", `${file} is not among the project's workflows. ${remedy}`);
}

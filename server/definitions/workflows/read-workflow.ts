import path from "node:path";
import { isMusterError, MusterError } from "@/server/core/errors";
import type { WorkflowFile } from "@/server/core/measurements/measurement-view";
import { listWorkflowFiles } from "./workflow-files";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { personalDirectory, projectDirectory } from "@/server/projects/project-directory";
import { fromStored, storedText } from "@/server/core/stored";
import { readDefinitionFile } from "./definition-files";
import { type LibraryEntry, toLibraryEntry } from "./library";
import { projectPath } from "./load-workflow";
import { workflowName } from "./pin-version";
import { hashText } from "./save-workflow";
import { listSavedWorkflows } from "./saved-workflows";

export interface WorkflowDetail extends Omit<LibraryEntry, "origin" | "path"> {
  /** "unsaved" is a workflow that is known only from its versions. */
  origin: LibraryEntry["origin"] | "unsaved";
  path: string | null;
  format: "script" | "markdown";
  /** What a workflow.md runs. Null for a script, and when it is not known. */
  kind: WorkflowFile["kind"];
  /** The name that its runs and versions carry, which for a plugin's lacks the prefix. */
  runName: string;
  /** Null when the file cannot be read as text. */
  source: string | null;
  hash: string | null;
}

/** A workflow by name, with its text. `path` picks among files that share a name. */
export async function readWorkflow(
  ctx: Context,
  input: { projectId: string; name: string; path?: string },
): Promise<WorkflowDetail> {
  const project = await findProject(ctx.db, input.projectId);
  const directory = await projectDirectory(ctx, project);
  const saved = await listSavedWorkflows(directory, personalDirectory(ctx));
  const atPath = saved.find((entry) => projectPath(directory, entry.path) === input.path);
  const named = saved.find((entry) => entry.name === input.name);
  if (!atPath && (!named || input.path !== undefined)) {
    const files = await listWorkflowFiles(ctx, input);
    const file =
      files.find((entry) => entry.path === input.path) ??
      files.find((entry) => !named && workflowName(entry.name) === input.name);
    if (file) return readMarkdownFile(directory, file);
  }
  // A renamed workflow keeps its file's name, and that must not cover the history of its old name.
  const hasHistory = async (): Promise<boolean> =>
    (await ctx.db.workflowVersion.count({
      where: { projectId: project.id, name: workflowName(input.name) },
    })) > 0;
  const byFileName = saved.find((entry) => path.parse(entry.path).name === input.name);
  const found = atPath ?? named ?? (byFileName && !(await hasHistory()) ? byFileName : undefined);
  if (!found) return readUnsaved(ctx, project.id, input.name);
  const source = found.script?.source ?? (await readText(found.path));
  return {
    ...toLibraryEntry(directory, found, saved),
    format: "script",
    kind: null,
    runName: found.script?.meta.name ?? found.name,
    source,
    hash: source === null ? null : hashText(source),
  };
}

async function readMarkdownFile(directory: string, file: WorkflowFile): Promise<WorkflowDetail> {
  const source = await readText(path.join(directory, file.path));
  return {
    ...{ ...file, source, description: null, whenToUse: null, hiddenBy: null },
    origin: "project",
    format: "markdown",
    runName: workflowName(file.name),
    hash: source === null ? null : hashText(source),
  };
}

async function readText(file: string): Promise<string | null> {
  try {
    return await readDefinitionFile(file);
  } catch (error) {
    if (isMusterError(error)) return null;
    throw error;
  }
}

async function readUnsaved({ db }: Context, projectId: string, asked: string): Promise<WorkflowDetail> {
  const name = workflowName(asked);
  const version = await db.workflowVersion.findFirst({
    where: { projectId, name },
    orderBy: { createdAt: "desc" },
  });
  if (!version) {
    throw new MusterError(
      "not-found",
      `There is no workflow "${name}". The Workflows page lists those that exist.`,
    );
  }
  const { description, hash } = version;
  return {
    ...{ name, runName: name, description, hash, whenToUse: null, error: null, hiddenBy: null },
    origin: "unsaved",
    kind: null,
    path: version.path,
    format: version.format as WorkflowDetail["format"],
    source: fromStored(storedText, version.sourceJson),
  };
}

import fs from "node:fs/promises";
import path from "node:path";
import { glob } from "tinyglobby";
import { z } from "zod";
import { isMusterError, MusterError } from "@/server/core/errors";
import type { WorkflowFile } from "@/server/core/measurements/measurement-view";
import type { Script } from "@/server/core/runs/script-protocol";
import { isInside } from "@/server/platform/paths";
import type { Context, Platform } from "@/server/platform/platform";
import { findProject, type Project } from "@/server/projects/project";
import { personalDirectory, projectDirectory } from "@/server/projects/project-directory";
import type { MarkdownWorkflow } from "@/server/definitions/workflow-md/markdown-workflow";
import { readWorkflowMd } from "@/server/definitions/workflow-md/read-workflow-md";
import { fromStored, storedText } from "@/server/core/stored";
import { PROJECT_WALK, readDefinitionFile } from "./definition-files";
import { loadWorkflow, workflowSourceSchema } from "./load-workflow";
import { findWorkflow } from "./saved-workflows";
import {
  casesFileIn,
  folderOfCases,
  isEvalsFile,
  withoutCases,
} from "@/server/definitions/skills/measured-skill";
import { listProjectSkills } from "@/server/definitions/skills/project-skills";
import { findEntry } from "@/server/definitions/skills/read-skill";

const MAX_LISTED_FILES = 500;

/** A workflow.md's own text, or what names a script. `name` also takes a workflow.md's title, path or folder. */
export const measuredSourceSchema = z.union([
  z.object({ markdown: z.string(), path: z.string().max(4000).optional() }),
  ...workflowSourceSchema.options,
]);
export type MeasuredSource = z.infer<typeof measuredSourceSchema>;

export type MeasuredWorkflow = { path: string | null } & (
  { markdown: MarkdownWorkflow; script?: undefined } | { markdown?: undefined; script: Script }
);

/** A file without a title is named by its folder. */
export function readMarkdownAt(text: string, file: string | undefined): MarkdownWorkflow {
  if (file === undefined) return readWorkflowMd(text);
  if (isEvalsFile(file)) return readWorkflowMd(text, path.basename(folderOfCases(file)).replace(/^\.$/, ""));
  const { name, dir } = path.parse(file);
  return readWorkflowMd(text, name.toLowerCase() === "workflow" ? path.basename(dir) : name);
}

/** The workflow.md or evals.json that a path means: itself, or that of the folder or the SKILL.md that it names. */
export async function markdownFileAt(target: string): Promise<string | null> {
  const stats = await fs.stat(target).catch(() => null);
  if (!stats) return null;
  const isSkillFile = path.basename(target).toLowerCase() === "skill.md";
  if (!stats.isDirectory() && !isSkillFile)
    return /\.(md|markdown)$/i.test(target) || isEvalsFile(target) ? target : null;
  const folder = isSkillFile ? path.dirname(target) : target;
  const file = await casesFileIn(folder);
  const isSkill = (await findEntry(folder, "skill.md")) !== null;
  if (file === null && isSkill) throw withoutCases(folder);
  // Skills are often installed as links, and git knows their files by the real path.
  const isLinked = isSkill && (await fs.lstat(folder)).isSymbolicLink();
  return file !== null && isLinked ? fs.realpath(file) : file;
}

/** `directory` holds the project's files: its own folder, or a worktree. */
export async function loadMeasured(
  platform: Platform,
  { project, directory }: { project: Project; directory: string },
  source: MeasuredSource,
): Promise<MeasuredWorkflow> {
  const relative = (file: string): string => {
    const whole = path.resolve(directory, file);
    return isInside(directory, whole) ? path.relative(directory, whole) : file;
  };
  const fromFile = async (file: string): Promise<MeasuredWorkflow> => ({
    markdown: readMarkdownAt(await readDefinitionFile(file), file),
    path: relative(file),
  });
  if ("markdown" in source) {
    const markdown = readMarkdownAt(source.markdown, source.path);
    return { markdown, path: source.path === undefined ? null : relative(source.path) };
  }
  if ("versionId" in source || "script" in source) {
    const where = { id: "versionId" in source ? source.versionId : "", projectId: project.id };
    const version = await platform.db.workflowVersion.findFirst({ where: { ...where, format: "markdown" } });
    if (!version) return loadWorkflow(platform, project, source);
    return {
      markdown: readWorkflowMd(fromStored(storedText, version.sourceJson), version.name),
      path: version.path,
    };
  }
  const name = "name" in source ? source.name : source.scriptPath;
  const file = await markdownFileAt(path.resolve(directory, name));
  if (file && isInside(await fs.realpath(directory), await fs.realpath(file))) return fromFile(file);
  try {
    return await loadScript(platform, directory, name, "scriptPath" in source).then((found) => ({
      script: found.script,
      path: relative(found.path),
    }));
  } catch (error) {
    if (!isMusterError(error) || error.code !== "not-found") throw error;
    return fromFile(await findByTitle(directory, name, error.message));
  }
}

/** By its path in the project, or else by its saved name. */
export async function loadScript(
  platform: Platform,
  directory: string,
  nameOrPath: string,
  isPath = false,
): Promise<{ script: Script; path: string }> {
  const stats = await fs.stat(path.resolve(directory, nameOrPath)).catch(() => null);
  const ref = isPath || stats?.isFile() ? { scriptPath: nameOrPath } : { name: nameOrPath };
  return findWorkflow(directory, personalDirectory(platform), ref);
}

export async function listWorkflowFiles(ctx: Context, input: { projectId: string }): Promise<WorkflowFile[]> {
  return filesIn(await projectDirectory(ctx, await findProject(ctx.db, input.projectId)));
}

async function findByTitle(directory: string, name: string, noScript: string): Promise<string> {
  const files = await filesIn(directory);
  const named = (nameOf: (file: WorkflowFile) => string): WorkflowFile[] =>
    files.filter((file) => nameOf(file).toLowerCase() === name.trim().toLowerCase());
  const titled = named((file) => file.name);
  const [match, ...others] = titled.length > 0 ? titled : named((file) => folderName(file.path));
  if (match && others.length === 0) return path.join(directory, match.path);
  if (match) {
    const paths = [match, ...others].map((file) => file.path).join(", ");
    throw new MusterError("invalid-input", `Several workflows are named "${name}". Give one of: ${paths}.`);
  }
  const { skills } = await listProjectSkills(await fs.realpath(directory));
  const skill = skills.find((it) => it.name.toLowerCase() === name.trim().toLowerCase());
  const ofSkill = skill && (await markdownFileAt(path.join(directory, skill.path)));
  if (ofSkill) return ofSkill;
  const titles =
    files.length === 0 ? "" : ` As workflow.md or skill: ${files.map((file) => file.name).join(", ")}.`;
  throw new MusterError("not-found", noScript + titles);
}

/** Every workflow.md, and the evals of each skill that has none. */
export async function filesIn(directory: string): Promise<WorkflowFile[]> {
  const found = await glob(["**/workflow.md", "**/*.workflow.md", "**/evals/evals.json", "**/skill.md"], {
    cwd: directory,
    ...PROJECT_WALK,
  });
  const foldersWith = (name: string): Set<string> =>
    new Set(found.filter((file) => path.basename(file).toLowerCase() === name).map(folderOfCases));
  const [skills, described] = [foldersWith("skill.md"), foldersWith("workflow.md")];
  const isListed = (file: string): boolean =>
    isEvalsFile(file)
      ? skills.has(folderOfCases(file)) && !described.has(folderOfCases(file))
      : /workflow\.md$/i.test(file);
  const files: WorkflowFile[] = [];
  for (const file of found.filter(isListed).sort().slice(0, MAX_LISTED_FILES))
    files.push(await describeFile(directory, file, { isBesideSkill: skills.has(folderOfCases(file)) }));
  return files;
}

async function describeFile(
  directory: string,
  file: string,
  { isBesideSkill }: { isBesideSkill: boolean },
): Promise<WorkflowFile> {
  const whole = path.join(directory, file);
  try {
    const { name, subject } = readMarkdownAt(await readDefinitionFile(whole), whole);
    const isSkill =
      subject.kind === "agent" &&
      (subject.skill !== undefined || (isBesideSkill && !/\.workflow\.md$/i.test(file)));
    return { name, path: file, kind: isSkill ? "skill" : subject.kind, error: null };
  } catch (error) {
    if (!isMusterError(error)) throw error;
    const problem = { message: error.message, line: error.line ?? null };
    return { name: folderName(whole), path: file, kind: null, error: problem };
  }
}

function folderName(file: string): string {
  return path.basename(folderOfCases(file));
}

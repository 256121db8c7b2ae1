import fs from "node:fs/promises";
import path from "node:path";
import { isMusterError, MusterError } from "@/server/core/errors";
import type { Script, ScriptProblem, WorkflowRef } from "@/server/core/runs/script-protocol";
import { packagePath } from "@/server/platform/package-root";
import { readScript } from "@/server/definitions/scripts/read-script";
import { listDefinitionFiles, readDefinitionFile } from "./definition-files";
import { listPlugins } from "./plugins";

const MAX_NAMES_LISTED = 50;

export type WorkflowOrigin = "project" | "home" | "plugin" | "example";

export type SavedWorkflow = {
  /** Its `meta.name`, or its file's name if it does not load. A plugin's is `plugin:name`. */
  name: string;
  path: string;
  origin: WorkflowOrigin;
} & ({ script: Script; error?: undefined } | { script?: undefined; error: ScriptProblem });

export interface FoundWorkflow {
  script: Script;
  path: string;
}

interface Folder {
  directory: string;
  origin: WorkflowOrigin;
  prefix: string;
}

/** In order of precedence. A name can occur twice, and `findWorkflow` then takes the first. */
export async function listSavedWorkflows(
  projectDirectory: string,
  homeDirectory: string,
): Promise<SavedWorkflow[]> {
  const folders = await listFolders(projectDirectory, homeDirectory);
  return (await Promise.all(folders.map(readFolder))).flat();
}

/** A `scriptPath` is relative to the project, and must lie in it or in a folder of saved workflows. */
export async function findWorkflow(
  projectDirectory: string,
  homeDirectory: string,
  ref: WorkflowRef,
): Promise<FoundWorkflow> {
  const folders = await listFolders(projectDirectory, homeDirectory);
  if ("name" in ref) return findByName(folders, ref.name.trim());
  const file = path.resolve(
    projectDirectory,
    ref.scriptPath.replace(/^~(?=\/)/, () => homeDirectory),
  );
  if (!(await liesWithin(file, [projectDirectory, ...folders.map(({ directory }) => directory)]))) {
    throw new MusterError(
      "not-found",
      `There is no script ${ref.scriptPath} in the project or among the saved workflows. Give a path from the project's root.`,
    );
  }
  return { script: await readScriptFile(file), path: file };
}

export async function readScriptFile(file: string): Promise<Script> {
  return readScript(await readDefinitionFile(file), { path: file });
}

async function findByName(folders: Folder[], name: string): Promise<FoundWorkflow> {
  const seen: SavedWorkflow[] = [];
  let match: SavedWorkflow | undefined;
  for (const origin of new Set(folders.map((folder) => folder.origin))) {
    const saved = (
      await Promise.all(folders.filter((folder) => folder.origin === origin).map(readFolder))
    ).flat();
    match =
      saved.find((entry) => entry.name === name) ?? saved.find((entry) => fileNames(entry).includes(name));
    if (match) break;
    seen.push(...saved);
  }
  match ??= seen.find((entry) => looseNames(entry).includes(name.toLowerCase()));
  if (!match) throw notFound(name, seen);
  if (match.script) return { script: match.script, path: match.path };
  throw new MusterError(
    "invalid-script",
    `${match.path}: ${match.error.message}`,
    match.error.line ?? undefined,
  );
}

function fileNames({ name, path: file, origin }: SavedWorkflow): string[] {
  const prefix = origin === "plugin" ? name.slice(0, name.indexOf(":") + 1) : "";
  return [prefix + path.parse(file).name, prefix + path.basename(file)];
}

/** As a last resort, letter case and a plugin's prefix do not matter. */
function looseNames(entry: SavedWorkflow): string[] {
  const names = [entry.name, ...fileNames(entry)].map((name) => name.toLowerCase());
  return entry.origin === "plugin" ? [...names, ...names.map((name) => name.replace(/^[^:]*:/, ""))] : names;
}

function notFound(name: string, saved: SavedWorkflow[]): MusterError {
  const names = [...new Set(saved.map((entry) => entry.name))];
  const more = names.length > MAX_NAMES_LISTED ? ` and ${names.length - MAX_NAMES_LISTED} more` : "";
  const listed = names.slice(0, MAX_NAMES_LISTED).join(", ");
  return new MusterError("not-found", `No saved workflow is named "${name}". These exist: ${listed}${more}.`);
}

async function listFolders(projectDirectory: string, homeDirectory: string): Promise<Folder[]> {
  const under = (root: string, origin: WorkflowOrigin): Folder[] =>
    [".openchamber", ".claude"].map((tool) => ({
      directory: path.join(root, tool, "workflows"),
      origin,
      prefix: "",
    }));
  const plugins = await listPlugins(projectDirectory, homeDirectory);
  return [
    ...under(projectDirectory, "project"),
    ...(path.relative(projectDirectory, homeDirectory) === "" ? [] : under(homeDirectory, "home")),
    ...plugins.map(({ name, directory }): Folder => ({
      directory: path.join(directory, "workflows"),
      origin: "plugin",
      prefix: `${name}:`,
    })),
    { directory: packagePath("examples"), origin: "example", prefix: "" },
  ];
}

async function readFolder({ directory, origin, prefix }: Folder): Promise<SavedWorkflow[]> {
  const saved: SavedWorkflow[] = [];
  for (const file of await listDefinitionFiles(directory, "*.{js,mjs}")) {
    try {
      const script = await readScriptFile(file);
      saved.push({ name: prefix + script.meta.name, path: file, origin, script });
    } catch (error) {
      if (!isMusterError(error)) throw error;
      const problem = { message: error.message, line: error.line ?? null };
      saved.push({ name: prefix + path.parse(file).name, path: file, origin, error: problem });
    }
  }
  return saved;
}

/** A plan's preview loads children before anyone approves, and a syntax error quotes the file. */
async function liesWithin(file: string, roots: string[]): Promise<boolean> {
  const [real, ...realRoots] = await Promise.all(
    [file, ...roots].map((entry) => fs.realpath(entry).catch(() => null)),
  );
  return realRoots.some((root) => root !== null && real?.startsWith(path.join(root, path.sep)));
}

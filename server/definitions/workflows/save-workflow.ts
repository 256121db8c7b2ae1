import { createHash } from "node:crypto";
import path from "node:path";
import { requireRole } from "@/server/core/team/actor";
import { isMusterError, MusterError } from "@/server/core/errors";
import type { Script } from "@/server/core/runs/script-protocol";
import type { Tx } from "@/server/platform/database";
import { withLock } from "@/server/platform/file-lock";
import { entryAt } from "@/server/platform/paths";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { personalDirectory, projectDirectory } from "@/server/projects/project-directory";
import { readScript } from "@/server/definitions/scripts/read-script";
import { recordAudit } from "@/server/team/audit";
import { readDefinitionFile } from "./definition-files";
import { keepStyleAt } from "./keep-style";
import { pinVersion } from "./pin-version";
import { listSavedWorkflows } from "./saved-workflows";
import { refuseLinks, SAVE_FOLDER, savePathFor, writeWorkflowFile } from "./workflow-file";

export interface SavedFile {
  name: string;
  /** From the project's root. */
  path: string;
  outcome: "created" | "replaced" | "unchanged";
  /** What the file now holds, and the hash of that. */
  source: string;
  hash: string;
}

interface Place {
  projectId: string;
  directory: string;
  /** The project's own workflow files. */
  files: { name: string; path: string }[];
}

export function hashText(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** Saves a script in the project under its `meta.name`. `path` is where it came from, which decides its style. */
export function saveWorkflow(
  ctx: Context,
  input: { projectId: string; script: string; path?: string; overwrite?: boolean },
): Promise<SavedFile> {
  return inProject(ctx, input.projectId, async (place) => {
    const script = readScript(input.script, { path: input.path });
    const { name } = script.meta;
    // A second file with the same name would hide the first, or be hidden by it.
    const namesake = place.files.find((file) => file.name === name)?.path;
    const file = namesake?.startsWith(SAVE_FOLDER) ? namesake : savePathFor(name);
    const before = await readExisting(place, file);
    const after = keepStyleAt(script, file);
    const hidden = before === null && namesake ? await readExisting(place, namesake) : null;
    const replaced = before ?? hidden;
    if (replaced !== null && ![script.source, after.source].includes(replaced) && !input.overwrite) {
      throw new MusterError(
        "conflict",
        `${before === null ? (namesake ?? file) : file} already exists with other text. Give this workflow another meta.name, or choose to overwrite it.`,
      );
    }
    return store(ctx, place, file, before, after);
  });
}

/** Replaces the text of one of the project's workflow files, if it still has the text that `baseHash` is of. */
export function updateWorkflow(
  ctx: Context,
  input: { projectId: string; path: string; script: string; baseHash: string },
): Promise<SavedFile> {
  return inProject(ctx, input.projectId, async (place) => {
    const file = input.path;
    const own = place.files.find((candidate) => candidate.path === file);
    const before = own ? await readExisting(place, file) : null;
    if (before === null) {
      throw new MusterError(
        "not-found",
        `${file} is not among the project's workflows. Save a new one instead.`,
      );
    }
    const after = readScript(input.script, { path: file });
    if (hashText(before) !== input.baseHash && before !== after.source) {
      throw new MusterError(
        "conflict",
        `${file} has changed on disk since you opened it, so it was not overwritten. Compare it with your text first.`,
      );
    }
    const namesake = place.files.find(({ name }) => name === after.meta.name && name !== own?.name);
    if (namesake) {
      throw new MusterError("invalid-input", `${namesake.path} already has this meta.name. Choose another.`);
    }
    return store(ctx, place, file, before, after);
  });
}

async function inProject(
  ctx: Context,
  projectId: string,
  save: (place: Place) => Promise<SavedFile>,
): Promise<SavedFile> {
  requireRole(ctx.actor, "member", "save a workflow");
  const project = await findProject(ctx.db, projectId);
  const directory = await projectDirectory(ctx, project);
  return withLock(ctx.env, `workflows:${directory}`, async () => {
    const files = (await listSavedWorkflows(directory, personalDirectory(ctx)))
      .filter(({ origin }) => origin === "project")
      .map(({ name, path: file }) => ({ name, path: path.relative(directory, file) }));
    return save({ projectId: project.id, directory, files });
  });
}

async function readExisting({ directory }: Place, file: string): Promise<string | null> {
  await refuseLinks(directory, file);
  const target = path.join(directory, file);
  return (await entryAt(target)) && readDefinitionFile(target);
}

/** The text that is replaced becomes a version first, so that overwriting loses nothing. */
async function store(
  ctx: Context,
  { projectId, directory }: Place,
  file: string,
  before: string | null,
  after: Script,
): Promise<SavedFile> {
  const { source, hash, meta } = after;
  const saved = { name: meta.name, path: file, source, hash };
  if (before === source) return { ...saved, outcome: "unchanged" };
  const pin = (tx: Tx, script: Script): Promise<string> =>
    pinVersion(tx, projectId, { ...script, ...script.meta, format: "script", path: file });

  const replaced = before === null ? null : readIfValid(before);
  if (replaced) await pin(ctx.db, replaced);
  await writeWorkflowFile(directory, file, source);
  await ctx.db.$transaction(async (tx) => {
    const detail = `${before === null ? "saved" : "changed"} the workflow ${meta.name} in ${file}`;
    await recordAudit(tx, ctx.actor, {
      action: "workflow.save",
      detail,
      projectId,
      subjectId: await pin(tx, after),
    });
  });
  return { ...saved, outcome: before === null ? "created" : "replaced" };
}

function readIfValid(text: string): Script | null {
  try {
    return readScript(text);
  } catch (error) {
    if (isMusterError(error)) return null;
    throw error;
  }
}

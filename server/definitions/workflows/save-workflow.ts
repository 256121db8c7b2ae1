import { createHash } from "node:crypto";
import { requireRole } from "@/server/core/team/actor";
import { isMusterError, MusterError } from "@/server/core/errors";
import type { Script } from "@/server/core/runs/script-protocol";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { readScript } from "@/server/definitions/scripts/read-script";
import { recordAudit } from "@/server/team/audit";
import { keepStyleAt } from "./keep-style";
import { pinVersion } from "./pin-version";
import { changeFiles, type Place, readExisting, readOwnFile } from "./project-files";
import { renameWarning } from "./rename-warning";
import { SAVE_FOLDER, savePathFor, writeWorkflowFile } from "./workflow-file";

export interface SavedFile {
  name: string;
  /** From the project's root. */
  path: string;
  outcome: "created" | "replaced" | "unchanged";
  /** What the file now holds, and the hash of that. */
  source: string;
  hash: string;
  /** What the person who saved it would not expect. */
  warnings: string[];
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
    const { name: oldName, text: before } = await readOwnFile(place, file, "Save a new one instead.");
    const after = readScript(input.script, { path: file });
    if (hashText(before) !== input.baseHash && before !== after.source) {
      throw new MusterError(
        "conflict",
        `${file} has changed on disk since you opened it, so it was not overwritten. Compare it with your text first.`,
      );
    }
    const namesake = place.files.find(({ name }) => name === after.meta.name && name !== oldName);
    if (namesake) {
      throw new MusterError("invalid-input", `${namesake.path} already has this meta.name. Choose another.`);
    }
    const warning = await renameWarning(ctx, {
      projectId: place.project.id,
      from: oldName,
      to: after.meta.name,
    });
    const saved = await store(ctx, place, file, before, after);
    return warning === null ? saved : { ...saved, warnings: [...saved.warnings, warning] };
  });
}

async function inProject(
  ctx: Context,
  projectId: string,
  save: (place: Place) => Promise<SavedFile>,
): Promise<SavedFile> {
  requireRole(ctx.actor, "member", "save a workflow");
  return changeFiles(ctx, projectId, save);
}

/** The text that is replaced becomes a version first, so that overwriting loses nothing. */
async function store(
  ctx: Context,
  { project, directory }: Place,
  file: string,
  before: string | null,
  after: Script,
): Promise<SavedFile> {
  const { source, hash, meta } = after;
  const projectId = project.id;
  const warnings = project.gitUrl === null ? [] : [onlyInClone(directory)];
  const saved = { name: meta.name, path: file, source, hash, warnings };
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

function onlyInClone(directory: string): string {
  return `The file is only in the server's clone, ${directory}, and was not pushed. Commit it in your own checkout to keep it.`;
}

export function readIfValid(text: string): Script | null {
  try {
    return readScript(text);
  } catch (error) {
    if (isMusterError(error)) return null;
    throw error;
  }
}

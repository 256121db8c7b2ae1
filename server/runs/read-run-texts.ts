import type { ScriptPhase } from "@/server/core/runs/script-protocol";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { type Excerpt, excerptOfJson } from "./excerpt";
import { findRun } from "./find-run";
import { readPinnedScript } from "./pinned-script";
import { readResultJson } from "./read-run";
import { type RunSettings, settingsOf } from "./run-settings";
import { readFileDifference } from "./script-file";

export interface RunScript extends Pick<RunSettings, "scriptPath" | "access" | "checkout" | "runtime"> {
  source: string;
  hash: string;
  description: string;
  phases: ScriptPhase[];
  args: Excerpt | null;
  /** Its file now reads differently. */
  hasNewerVersion: boolean;
  /** It was proposed from an editor, and its file still holds other text. */
  isUnsaved: boolean;
}

/** The text that a run was pinned to, and what it was given. */
export async function readRunScript(ctx: Context, input: { id: string }): Promise<RunScript> {
  const run = await findRun(ctx.db, input.id, { evenDeleted: true });
  const settings = settingsOf(run);
  const [project, pinned] = await Promise.all([
    findProject(ctx.db, run.projectId),
    readPinnedScript(ctx.db, run.id),
  ]);
  const { script, args } = pinned.input;
  const { scriptPath, access, checkout, runtime } = settings;
  const difference = await readFileDifference(ctx, project, settings, script.hash);
  return {
    ...{ scriptPath, access, checkout, runtime },
    source: script.source,
    hash: script.hash,
    description: script.meta.description,
    phases: script.meta.phases,
    args: args === undefined ? null : excerptOfJson(JSON.stringify(args)),
    hasNewerVersion: difference === "changed",
    isUnsaved: difference === "unsaved",
  };
}

/** Null while the script has not returned. */
export async function readResultExcerpt(ctx: Context, input: { id: string }): Promise<Excerpt | null> {
  const run = await findRun(ctx.db, input.id);
  const json = await readResultJson(ctx, run.id);
  return json === null ? null : excerptOfJson(json);
}

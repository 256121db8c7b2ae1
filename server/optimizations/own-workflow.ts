/** A fix is a commit of the project, so it can change nothing that lies outside. */
import fs from "node:fs/promises";
import path from "node:path";
import { isMusterError, MusterError } from "@/server/core/errors";
import { loadMeasured } from "@/server/definitions/workflows/workflow-files";
import type { MeasurementDraft } from "@/server/measurements/pinned-subject";
import { isInside } from "@/server/platform/paths";
import type { Platform } from "@/server/platform/platform";

/** Refuses a workflow or a script outside the project. A teammate's copy of a project's file counts as that file. */
export async function asOwnWorkflow(
  platform: Platform,
  directory: string,
  draft: MeasurementDraft,
): Promise<MeasurementDraft> {
  const { text, input } = draft;
  const script = input.script?.path ?? null;
  if (script !== null && !(await isOwn(directory, script))) throw outside(script, directory);
  if (text.path === null || (await isOwn(directory, text.path))) return draft;
  const twin = await loadMeasured(platform, { project: draft.project, directory }, { name: text.name }).catch(
    (error: unknown) => {
      if (isMusterError(error)) return null;
      throw error;
    },
  );
  if (!twin?.path || twin.markdown?.hash !== text.hash || !(await isOwn(directory, twin.path)))
    throw outside(text.path, directory);
  return { ...draft, text: { ...text, path: twin.path } };
}

async function isOwn(directory: string, file: string): Promise<boolean> {
  const whole = path.resolve(directory, file);
  const real = await fs.realpath(whole).catch(() => null);
  return real === null ? isInside(directory, whole) : isInside(await fs.realpath(directory), real);
}

function outside(file: string, directory: string): MusterError {
  return new MusterError(
    "invalid-input",
    `${file} is outside the project (${directory}), so no fix could change it. Copy it into the project, or optimize it in its own with --project.`,
  );
}

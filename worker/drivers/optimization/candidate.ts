import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isMusterError } from "@/server/core/errors";
import type { MeasurementDraft, PinnedSubject } from "@/server/measurements/pinned-subject";
import { draftMeasurement } from "@/server/measurements/propose-measurement";
import { asSystem } from "@/server/platform/platform";
import { changedYardsticks } from "@/server/definitions/workflow-md/markdown-workflow";
import { readDefinitionFile } from "@/server/definitions/workflows/definition-files";
import type { Loop } from "./loop";

const FROZEN_SECTIONS = [
  ["requires", "Requires"],
  ["cleanup", "Cleanup Command"],
] as const;

/**
 * The workflow as a fixer left it in `directory`, or why it cannot be used. It runs with what was approved: only
 * its text, its scripts and its Constraints are the fixer's.
 */
export async function readCandidate(
  { drive, original }: Loop,
  current: PinnedSubject,
  { directory, isDefinitionChanged }: { directory: string; isDefinitionChanged: boolean },
): Promise<MeasurementDraft | string> {
  const { text, input, settings, project } = current;
  const file = text.path ?? undefined;
  try {
    const markdown =
      isDefinitionChanged && file ? await readDefinitionFile(path.join(directory, file)) : text.source;
    const proposal = { projectId: project.id, workflow: { markdown, path: file }, args: input.args };
    const draft = await draftMeasurement(asSystem(drive.platform), proposal, { directory });
    const parts =
      original.markdown && draft.markdown ? changedYardsticks(original.markdown, draft.markdown) : [];
    if (parts.length > 0) return changesYardsticks(parts.map((part) => `the ${part}`));

    for (const [part, title] of FROZEN_SECTIONS) {
      if (!isDeepStrictEqual(original.markdown?.[part], draft.markdown?.[part]))
        return `It changes the ${title} section, which was approved as it stands.`;
    }

    const [before, after] = [current.markdown?.constraints, draft.markdown?.constraints];
    const run = {
      ...settings.run,
      scriptPath: draft.settings.run.scriptPath,
      ...(after?.timeoutMs !== before?.timeoutMs && { deadlineMs: draft.settings.run.deadlineMs }),
      ...(after?.maxTurns !== before?.maxTurns && { maxTurns: draft.settings.run.maxTurns }),
    };
    return {
      ...draft,
      text: { ...draft.text, name: text.name },
      input: { ...draft.input, rules: input.rules },
      settings: { ...settings, run },
    };
  } catch (error) {
    if (isMusterError(error)) return `The workflow no longer loads: ${error.message}`;
    throw error;
  }
}

export function changesYardsticks(parts: string[]): string {
  return `It changes ${parts.slice(0, 10).join(", ")}. A fix may not change what counts as success.`;
}

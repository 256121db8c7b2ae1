import { MusterError } from "@/server/core/errors";
import type { Script } from "@/server/core/runs/script-protocol";
import type { Tx } from "@/server/platform/database";
import { findProject, type Project } from "@/server/projects/project";
import { scriptSubject, type TunedSubject } from "@/server/runs/adopted-models";
import type { RunSettings } from "@/server/runs/run-settings";
import type { MarkdownWorkflow } from "@/server/definitions/workflow-md/markdown-workflow";
import { readWorkflowMd } from "@/server/definitions/workflow-md/read-workflow-md";
import { readStoredScript } from "@/server/definitions/workflows/load-workflow";
import { workflowName, type WorkflowText } from "@/server/definitions/workflows/pin-version";
import { fromStored, storedText } from "@/server/core/stored";
import {
  type MeasurementInput,
  measurementInputSchema,
  type MeasurementSettings,
  measurementSettings,
} from "./find-measurement";

/** Everything that a measurement pins. Many measurements can be made from one draft. */
export interface MeasurementDraft {
  project: Project;
  text: WorkflowText;
  /** Null for a bare script. */
  markdown: MarkdownWorkflow | null;
  script: Script | null;
  input: MeasurementInput;
  settings: MeasurementSettings & { run: RunSettings };
  plannedRuns: number;
  maxCostUsd: number | null;
  /** Null leaves it to be taken when the first trial starts. */
  snapshot: string | null;
}

export interface PinnedSubject extends MeasurementDraft {
  id: string;
  versionId: string;
  workflow: string;
}

export const IMPORTED = "An imported measurement has figures only, and nothing that can be run.";

export function tunedSubjectOf({
  script,
  input,
  text,
}: Pick<MeasurementDraft, "script" | "input" | "text">): TunedSubject {
  return script ? scriptSubject(script, input.children) : { name: workflowName(text.name), hash: text.hash };
}

/** A stored measurement as the draft that it was made from, which can also make another. */
export async function readPinnedSubject(tx: Tx, id: string): Promise<PinnedSubject> {
  const row = await tx.measurement.findUniqueOrThrow({ where: { id } });
  const { versionId, inputJson, workflow, plannedRuns, maxCostUsd, snapshot } = row;
  const { run, ...settings } = measurementSettings(row);
  if (versionId === null || inputJson === null || run === null) throw new MusterError("conflict", IMPORTED);
  const version = await tx.workflowVersion.findUniqueOrThrow({ where: { id: versionId } });
  const source = fromStored(storedText, version.sourceJson);
  const input = fromStored(measurementInputSchema, inputJson);
  const format = version.format as WorkflowText["format"];
  return {
    ...{ id, versionId, workflow, plannedRuns, maxCostUsd, snapshot, input },
    project: await findProject(tx, row.projectId),
    text: { ...version, name: workflow, format, source },
    markdown: format === "markdown" ? readWorkflowMd(source, workflow) : null,
    script: input.script && readStoredScript(input.script),
    settings: { ...settings, run },
  };
}

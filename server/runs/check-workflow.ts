import type { Json } from "@/server/core/json";
import type { ScriptMeta, ScriptProblem } from "@/server/core/runs/script-protocol";
import { loadModelCatalog } from "@/server/models/catalog";
import type { Context } from "@/server/platform/platform";
import { previewRun, type RunPreview } from "./preview-run";
import { draftRun } from "./propose-run";
import { settingsOf } from "./run-settings";

export interface WorkflowCheck {
  meta: ScriptMeta;
  warnings: ScriptProblem[];
  dryRun: Omit<RunPreview, "warnings"> & { agents: number };
}

/** Loads a script and runs it on placeholder answers. Nothing is stored. A script that does not load is refused. */
export async function checkWorkflow(
  ctx: Context,
  input: { projectId: string; script: string; path?: string; args?: Json; model?: string },
): Promise<WorkflowCheck> {
  const { projectId, script, path, args, model } = input;
  const proposal = { projectId, workflow: { script, path }, args, options: { model }, dryRun: true };
  const [draft, models] = await Promise.all([draftRun(ctx, proposal), loadModelCatalog(ctx)]);
  const { warnings, ...preview } = await previewRun(ctx, {
    ...draft,
    settings: settingsOf(draft.choices),
    models,
  });
  return {
    meta: draft.script.meta,
    warnings: [...draft.script.warnings, ...warnings.map((message) => ({ message, line: null }))],
    dryRun: { ...preview, agents: preview.phases.reduce((sum, phase) => sum + phase.agents, 0) },
  };
}

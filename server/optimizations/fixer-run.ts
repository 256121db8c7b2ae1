import type { Access } from "@/server/core/agents/access";
import { FIX_PHASE, type OptimizationOptions } from "@/server/core/optimizations/optimization-options";
import type { MeasurementDraft } from "@/server/measurements/pinned-subject";
import { commandRun } from "@/server/measurements/trial-runs";
import { loadModelCatalog } from "@/server/models/catalog";
import type { Platform } from "@/server/platform/platform";
import { untunedModels } from "@/server/runs/adopted-models";
import { runModel } from "@/server/runs/call-model";
import type { RunDraft } from "@/server/runs/propose-run";
import { type RunSettings, settingsOf } from "@/server/runs/run-settings";

/** The run of one round's fixer. Its prompt is passed as it is: a `${name}` in it is evidence, and no placeholder. */
export function fixerRun(
  draft: MeasurementDraft,
  options: OptimizationOptions,
  { round, prompt, settings }: { round: number; prompt: string; settings?: Partial<RunSettings> },
): RunDraft {
  const label = `Fixer of round ${round}`;
  const run = commandRun(draft, label, { kind: "agent", prompt: "", systemPrompt: null }, "");
  const limits = { access: fixerAccess(draft, options), ...(options.holdout !== null && { mcpServers: [] }) };
  const settingsJson = JSON.stringify({ ...settingsOf(run.choices), ...settings, ...limits });
  return {
    ...run,
    args: { prompt, options: { label, phase: FIX_PHASE } },
    choices: { ...run.choices, settingsJson },
  };
}

/** Trials may be read-only, but a fixer that cannot edit is of no use. With a shell, git would show it held-out cases. */
export function fixerAccess({ settings }: MeasurementDraft, { holdout }: OptimizationOptions): Access {
  return settings.run.access === "read" || holdout !== null ? "edit" : settings.run.access;
}

/** An outside runtime has a default model of its own. */
export async function hasFixer(platform: Platform, draft: MeasurementDraft): Promise<boolean> {
  return draft.settings.run.runtime !== "builtin" || (await fixerModel(platform, draft)) !== null;
}

export async function fixerModel(platform: Platform, { settings }: MeasurementDraft): Promise<string | null> {
  return (
    untunedModels(settings.run)[FIX_PHASE] ?? runModel(await loadModelCatalog(platform), settings.run).model
  );
}

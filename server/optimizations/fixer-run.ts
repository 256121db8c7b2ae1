import type { Access } from "@/server/core/agents/access";
import { FIX_PHASE } from "@/server/core/optimizations/optimization-options";
import type { MeasurementDraft } from "@/server/measurements/pinned-subject";
import { commandRun } from "@/server/measurements/trial-runs";
import { loadModelCatalog } from "@/server/models/catalog";
import type { Platform } from "@/server/platform/platform";
import { runModel } from "@/server/runs/call-model";
import type { RunDraft } from "@/server/runs/propose-run";
import { withOptions } from "@/server/runs/run-settings";

/** The run of one round's fixer. Its prompt is passed as it is: a `${name}` in it is evidence, and no placeholder. */
export function fixerRun(draft: MeasurementDraft, round: number, prompt: string): RunDraft {
  const label = `Fixer of round ${round}`;
  const run = commandRun(draft, label, { kind: "agent", prompt: "", systemPrompt: null }, "");
  return {
    ...run,
    args: { prompt, options: { label, phase: FIX_PHASE } },
    choices: withOptions(run.choices, { access: fixerAccess(draft) }),
  };
}

/** Trials may be read-only, but a fixer that cannot edit is of no use. */
export function fixerAccess({ settings }: MeasurementDraft): Access {
  return settings.run.access === "read" ? "edit" : settings.run.access;
}

/** An outside runtime has a default model of its own. */
export async function hasFixer(platform: Platform, draft: MeasurementDraft): Promise<boolean> {
  return draft.settings.run.runtime !== "builtin" || (await fixerModel(platform, draft)) !== null;
}

export async function fixerModel(platform: Platform, { settings }: MeasurementDraft): Promise<string | null> {
  return (
    settings.run.phaseModels[FIX_PHASE] ?? runModel(await loadModelCatalog(platform), settings.run).model
  );
}

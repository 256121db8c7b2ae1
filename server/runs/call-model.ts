import type { ModelCatalog } from "@/server/models/catalog";
import type { RunSettings } from "./run-settings";

export const NO_MODEL =
  "No model is set. Add a provider and a default model in Settings, set MUSTER_MODEL, or pass --model. A dry run needs none.";

type ModelChoices = Pick<RunSettings, "model" | "phaseModels">;

export interface ChosenModel {
  model: string | null;
  warning: string | null;
}

/** The run's own model. A name that spells out its provider is kept as it is, so that a fault in it shows. */
export function runModel(models: ModelCatalog, settings: ModelChoices): ChosenModel {
  return resolveChoice(models, settings.model ?? undefined, models.defaultModel);
}

/** The approver's choice for the phase, then the script's, then the profile's, then the run's. */
export function callModel(
  models: ModelCatalog,
  settings: ModelChoices,
  call: { phase: string; model?: string; profileModel?: string },
): ChosenModel {
  const fallback = runModel(models, settings);
  const named = call.model === "inherit" ? undefined : call.model;
  const chosen = Object.hasOwn(settings.phaseModels, call.phase)
    ? resolveChoice(models, settings.phaseModels[call.phase], fallback.model)
    : models.resolve(named ?? call.profileModel, fallback.model);
  return { model: chosen.model, warning: chosen.warning ?? fallback.warning };
}

/** A script's model may be swapped for one that is served here. A person's choice never is. */
function resolveChoice(models: ModelCatalog, name: string | undefined, fallback: string | null): ChosenModel {
  const resolved = models.resolve(name, fallback);
  return resolved.warning !== null && name?.includes("/") ? { model: name, warning: null } : resolved;
}

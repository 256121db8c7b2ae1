import type { RuntimeName } from "@/server/core/project-settings";
import type { ModelCatalog } from "@/server/models/catalog";
import { defaultModelFor, resolveFor } from "@/server/runtimes/runtime-model";
import type { RunSettings } from "./run-settings";

export const NO_MODEL =
  "No model is set. Add a provider and a default model in Settings, set MUSTER_MODEL, or pass --model. A dry run needs none.";

type ModelChoices = Pick<RunSettings, "model" | "isModelDefault" | "phaseModels"> & { runtime?: RuntimeName };

export interface ChosenModel {
  /** With an outside runtime, null is the program's own default. */
  model: string | null;
  warning: string | null;
}

/** The run's own model. A name that spells out its provider is kept as it is, so that a fault in it shows. */
export function runModel(models: ModelCatalog, settings: ModelChoices): ChosenModel {
  const { runtime = "builtin", model } = settings;
  if (runtime === "builtin") return resolveChoice(models, runtime, model ?? undefined, models.defaultModel);
  const fallback = defaultModelFor(models, runtime);
  if (model === null || (settings.isModelDefault && model === models.defaultModel)) return fallback;
  return resolveChoice(models, runtime, model, fallback.model);
}

/** The approver's choice for the phase, then the script's, then the profile's, then the run's. */
export function callModel(
  models: ModelCatalog,
  settings: ModelChoices,
  call: { phase: string; model?: string; profileModel?: string },
): ChosenModel {
  const { runtime = "builtin" } = settings;
  const fallback = runModel(models, settings);
  const named = call.model === "inherit" ? undefined : call.model;
  const chosen = Object.hasOwn(settings.phaseModels, call.phase)
    ? resolveChoice(models, runtime, settings.phaseModels[call.phase], fallback.model)
    : resolve(models, runtime, named ?? call.profileModel, fallback.model);
  return { model: chosen.model, warning: chosen.warning ?? fallback.warning };
}

/** A script's model may be swapped for one that is served here. A person's choice never is. */
function resolveChoice(
  models: ModelCatalog,
  runtime: RuntimeName,
  name: string | undefined,
  fallback: string | null,
): ChosenModel {
  const resolved = resolve(models, runtime, name, fallback);
  return resolved.warning !== null && name?.includes("/") ? { model: name, warning: null } : resolved;
}

function resolve(
  models: ModelCatalog,
  runtime: RuntimeName,
  name: string | undefined,
  fallback: string | null,
): ChosenModel {
  return runtime === "builtin" ? models.resolve(name, fallback) : resolveFor(models, runtime, name, fallback);
}

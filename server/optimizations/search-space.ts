import { MusterError } from "@/server/core/errors";
import type { OptimizationOptions } from "@/server/core/optimizations/optimization-options";
import { count } from "@/server/core/text/text";
import { MAX_COMBINATIONS, type SearchSpace } from "@/server/core/tuning/search-history";
import type { MeasurementDraft } from "@/server/measurements/pinned-subject";
import { modelRunsOf, taskCallsModel } from "@/server/measurements/trial-runs";
import { loadModelCatalog, type ModelCatalog } from "@/server/models/catalog";
import { pricedModel } from "@/server/models/priced-model";
import type { Context } from "@/server/platform/platform";
import { previewRun } from "@/server/runs/preview-run";
import { HIGHEST_TARGET } from "@/server/core/tuning/search-rules";

/** Refuses options that contradict a model search, or that need one. */
export function checkSearchOptions(options: OptimizationOptions): void {
  const { models, maxTrials, metric, quick, baselineOnly, holdout, mayEdit, minGain, targetRate } = options;
  if (models.length === 0) {
    if (maxTrials !== null)
      throw refusal("--max-trials limits a search for models. Add --models, or leave it out.");
    return;
  }
  if (metric !== "cost")
    throw refusal("--models searches for the cheapest models, so it needs --metric cost.");
  const others = {
    ...{ "--quick": quick, "--baseline-only": baselineOnly, "--holdout": holdout !== null },
    ...{ "--may-edit": mayEdit.length > 0, "--min-gain": minGain !== null },
  };
  const [unfit] = Object.entries(others).find(([, isGiven]) => isGiven) ?? [];
  if (unfit)
    throw refusal(
      `A search for models has no fixer and always ends in a proof, so it does not take ${unfit}.`,
    );
  if (targetRate > HIGHEST_TARGET)
    throw refusal(`Trials cannot confirm a target rate of ${targetRate}. Give ${HIGHEST_TARGET} or less.`);
}

/** The phases and priced models to search. A workflow that has no model at all starts from the first of them. */
export async function draftSearch(
  ctx: Context,
  measured: MeasurementDraft,
  names: string[],
): Promise<{ draft: MeasurementDraft; search: SearchSpace }> {
  const { markdown, text, settings } = measured;
  if (!markdown) {
    throw new MusterError(
      "invalid-workflow",
      `${text.name} is a bare script with no criteria, so the cheapest model would pass whatever it answered. Write a workflow.md with "Script: ${text.path ?? text.name}" as its Run Command, give it Success Criteria or a Verify Command, and search that file.`,
    );
  }
  if (!taskCallsModel(measured))
    throw refusal(
      `${text.name} runs no agent of Muster's, so it has no models to choose. Its Run Command must be a script or a prompt.`,
    );
  const catalog = await loadModelCatalog(ctx);
  const models = priceAll(catalog, names);
  const needsModel = settings.run.model === null && settings.run.runtime === "builtin";
  const run = needsModel
    ? { ...settings.run, model: models[0]?.name ?? null, isModelDefault: false }
    : settings.run;
  const draft = { ...measured, settings: { ...settings, run } };

  const [task] = modelRunsOf(draft);
  const planned = task ? (await previewRun(ctx, { ...task, settings: run, models: catalog })).phases : [];
  const reached = planned.filter(({ agents }) => agents > 0);
  const phases = (reached.length > 0 ? reached : planned).map(({ title }) => title);
  if (phases.length === 0)
    throw refusal(
      `A dry run of ${text.name} starts no agents, so there is no phase to choose a model for. The script may need args.`,
    );
  if (models.length ** phases.length > MAX_COMBINATIONS) {
    throw new MusterError(
      "too-large",
      `${count(models.length, "model")} in ${count(phases.length, "phase")} make more than ${count(MAX_COMBINATIONS, "combination")}. Give fewer models.`,
    );
  }
  return { draft, search: { phases, models, fixtures: markdown.fixtures.length } };
}

function priceAll(catalog: ModelCatalog, names: string[]): SearchSpace["models"] {
  const whole = new Set(
    names.map((name) => (name.includes("/") ? name : (catalog.resolve(name, null).model ?? name))),
  );
  const unpriced = [...whole].filter((name) => pricedModel(catalog, name) === null);
  if (unpriced.length > 0) {
    throw refusal(
      `There is no price for ${unpriced.join(", ")}, so the search could not tell what is cheaper. Set one in Settings or with "muster price set <provider/model> --input USD --output USD". A free model's is 0.`,
    );
  }
  return [...whole].flatMap((name) => pricedModel(catalog, name) ?? []);
}

function refusal(message: string): MusterError {
  return new MusterError("invalid-input", message);
}

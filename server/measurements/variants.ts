import { MusterError } from "@/server/core/errors";
import {
  MAX_VARIANTS,
  type VariantOptions,
  variantOptionsSchema,
} from "@/server/core/measurements/measurement-options";
import { storableText } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import { loadModelCatalog } from "@/server/models/catalog";
import type { Context } from "@/server/platform/platform";
import { runModel } from "@/server/runs/call-model";
import type { MeasurementDraft } from "./pinned-subject";
import { taskCallsModel } from "./trial-runs";

/** The runtime and models that a draft's task runs on. The leaderboard keeps variants apart. */
export function variantOf(draft: MeasurementDraft): string | null {
  if (!taskCallsModel(draft)) return null;
  const { runtime, model, phaseModels } = draft.settings.run;
  const phases = Object.entries(phaseModels).map((entry) => entry.join("="));
  const models = [model ?? "default model", ...phases.sort()].join(", ");
  const agents = runtime === "builtin" ? models : `${models} on ${runtime}`;
  return storableText(draft.settings.withoutSkill ? `${agents}, without the skill` : agents);
}

/** An outside program may not get Muster's default model, and its results must not go by that model's name. */
export async function withRealModel<Draft extends MeasurementDraft>(
  ctx: Context,
  draft: Draft,
): Promise<Draft> {
  const { run } = draft.settings;
  const models = await loadModelCatalog(ctx);
  if (run.model !== null && (run.runtime === "builtin" || !run.isModelDefault)) return draft;
  return { ...draft, settings: { ...draft.settings, run: { ...run, model: runModel(models, run).model } } };
}

/** A draft for each model on each runtime, with the skill or without it. */
export function draftVariants(
  draft: MeasurementDraft,
  options: VariantOptions,
): [MeasurementDraft, ...MeasurementDraft[]] {
  const { models = [], runtimes = [], skill = "with" } = validate(variantOptionsSchema, options);
  const { settings } = draft;
  if (skill !== "with" && !draft.input.skill) {
    throw new MusterError(
      "invalid-input",
      `${draft.text.name} uses no skill, so there is none to leave out. Give a skill's folder, or a workflow.md with "Skill: <name>" as its Run Command.`,
    );
  }
  const skillChoices = { with: [{}], without: [{ withoutSkill: true }], both: [{}, { withoutSkill: true }] }[
    skill
  ];
  const isModelDefault = models.length === 0 && settings.run.isModelDefault;
  const orElse = <Value>(given: Value[], own: Value): Value[] =>
    given.length > 0 ? [...new Set(given)] : [own];
  const [first = draft, ...others] = orElse(runtimes, settings.run.runtime).flatMap((runtime) =>
    orElse(models, settings.run.model).flatMap((model) =>
      skillChoices.map((choice) => ({
        ...draft,
        settings: { ...settings, ...choice, run: { ...settings.run, runtime, model, isModelDefault } },
      })),
    ),
  );
  if (others.length > 0 && !taskCallsModel(draft)) {
    throw new MusterError(
      "invalid-input",
      `${draft.text.name} runs no agent of Muster's, so every model and runtime would measure the same thing. Give one at most.`,
    );
  }
  if (others.length >= MAX_VARIANTS) {
    throw new MusterError(
      "too-large",
      `That makes ${others.length + 1} measurements, and at most ${MAX_VARIANTS} can run together. Give fewer models or runtimes.`,
    );
  }
  return [first, ...others];
}

export function checkDistinct(peers: MeasurementDraft[]): void {
  if (new Set(peers.map((peer) => JSON.stringify([peer.text.name, variantOf(peer)]))).size === peers.length)
    return;
  throw new MusterError(
    "invalid-input",
    "This plan compares several models or runtimes, and that choice would make them the same. Approve it without, or propose another.",
  );
}

import { type OutsideRuntime, PROGRAMS } from "@/server/core/agents/runtimes";
import { truncate } from "@/server/core/text/text";
import { MODEL_TIERS, type ModelCatalog, type ResolvedModel } from "@/server/models/catalog";
import { isCloud } from "@/server/models/clouds/cloud-access";
import { MAX_MODEL_NAME_LENGTH, parseModelName } from "@/server/models/model-name";
import type { Provider } from "@/server/models/providers";

/** Programs that speak one provider's API. OpenCode speaks them all. */
const NATIVE: Partial<Record<OutsideRuntime, { provider: string; api: string; ownNames: RegExp }>> = {
  claude: {
    provider: "anthropic",
    api: "Anthropic's Messages API",
    ownNames: new RegExp(`^(${MODEL_TIERS.join("|")}|opusplan|claude-[\\w.-]+)(\\[1m\\])?(#\\w+)?$`, "i"),
  },
  codex: {
    provider: "openai",
    api: "OpenAI's Responses API",
    ownNames: /^(gpt-|o\d|codex-)[\w.-]*(#\w+)?$/i,
  },
};

/** How a program is told which model to use. */
export interface HandedModel {
  /** The program's own name for it. */
  id: string;
  providerName: string | undefined;
  variant: string | undefined;
  /** Null when the program's own sign-in serves the model. */
  provider: Provider | null;
  warning: string | null;
}

export function handModel(
  models: ModelCatalog,
  runtime: OutsideRuntime,
  model: string,
): HandedModel | { problem: string } {
  const native = NATIVE[runtime];
  const { label } = PROGRAMS[runtime];
  const name = parseModelName(model);
  if (!name && native?.ownNames.test(model)) {
    const [id = "", variant] = model.toLowerCase().split("#");
    return { id, variant, providerName: native.provider, provider: null, warning: null };
  }
  const target = models.locate(model);
  // A program signs in to a cloud by itself.
  const provider = "problem" in target || isCloud(target.provider.kind) ? null : target.provider;
  const isNative = !native || name?.provider === native.provider;
  // Gateways and local servers often have several APIs, and only trying tells.
  const mayServe = provider?.kind === "compatible" || provider?.kind === "openrouter";
  if (!name || (!isNative && !mayServe)) {
    const example = `${native?.provider ?? "provider"}/<model>`;
    return {
      problem: `${label} cannot use the model "${truncate(model, MAX_MODEL_NAME_LENGTH)}". Choose one like ${example}, or another runtime.`,
    };
  }
  const warning = isNative ? null : `${label} can use ${model} only if that server has ${native.api}.`;
  return { id: name.id, variant: name.variant, providerName: name.provider, provider, warning };
}

/** Muster's default model, where the program is sure to serve it. Null leaves the choice to the program. */
export function defaultModelFor(models: ModelCatalog, runtime: OutsideRuntime): ResolvedModel {
  const { model } = models.resolve(models.defaultModel ?? undefined, models.defaultModel);
  if (model === null || isSurelyServed(models, runtime, model)) return { model, warning: null };
  const warning = `${PROGRAMS[runtime].label} uses its own default model, because Muster's (${model}) is of a provider that it may not work with.`;
  return { model: null, warning };
}

/** What a script's or a profile's name for a model means to the program. */
export function resolveFor(
  models: ModelCatalog,
  runtime: OutsideRuntime,
  name: string | undefined,
  runModel: string | null,
): ResolvedModel {
  const given = name?.trim() ?? "";
  if (["", "inherit"].includes(given.toLowerCase())) return { model: runModel, warning: null };
  const mapped = models.resolve(given, null).model;
  // A tier stays a tier for Claude Code, unless Settings map it to a model that Claude Code can call.
  const model = [mapped, given].find((it) => it !== null && isSurelyServed(models, runtime, it));
  if (model) return { model, warning: null };
  const shown = truncate(given, MAX_MODEL_NAME_LENGTH);
  const warning = `${PROGRAMS[runtime].label} has no model "${shown}", so ${runModel ?? "its default model"} is used instead.`;
  return { model: runModel, warning };
}

function isSurelyServed(models: ModelCatalog, runtime: OutsideRuntime, model: string): boolean {
  const handed = handModel(models, runtime, model);
  return !("problem" in handed) && handed.warning === null;
}

import { z } from "zod";
import { truncate } from "@/server/core/text/text";
import type { Platform } from "@/server/platform/platform";
import { defineSetting } from "@/server/platform/settings";
import type { ModelLimits } from "./context-window";
import { readDownloadedPrices } from "./downloaded-prices";
import { fullName, MAX_MODEL_NAME_LENGTH, type ModelName, parseModelName } from "./model-name";
import { loadPriceList, type PriceList } from "./prices";
import { describeUnknownProvider, loadProviders, type Provider } from "./providers";

export const defaultModelSetting = defineSetting("default-model", z.string().nullable(), null);

/** The capability tiers that scripts name. Each means nothing until it is mapped to a model. */
export const MODEL_TIERS = ["haiku", "sonnet", "opus", "fable", "best"];

export interface ResolvedModel {
  model: string | null;
  warning: string | null;
}

/** A model that can be called, and the provider that serves it. */
export interface ModelTarget extends Pick<ModelName, "id" | "variant"> {
  provider: Provider;
}

/** The providers, aliases and prices as they were when it was loaded. */
export interface ModelCatalog extends PriceList {
  defaultModel: string | null;
  /** What a script's or a profile's name for a model means. Whatever nothing serves becomes `runModel`. */
  resolve(name: string | undefined, runModel: string | null): ResolvedModel;
  /** Why `provider/model` cannot be called, and what to do. */
  problemWith(model: string): string | null;
  locate(model: string): ModelTarget | { problem: string };
  /** For `provider/model`, without a variant. */
  limitsOf(model: string): ModelLimits;
  /** Models to offer in a picker. */
  choices(): string[];
}

export async function loadModelCatalog(platform: Platform): Promise<ModelCatalog> {
  const { db, env } = platform;
  const [providers, aliasRows, priceRows, limitRows, downloaded, storedDefault] = await Promise.all([
    loadProviders(platform),
    db.modelAlias.findMany(),
    db.modelPrice.findMany(),
    db.modelLimit.findMany(),
    readDownloadedPrices(db),
    defaultModelSetting.read(db),
  ]);
  const defaultModel = env.model?.trim() || storedDefault;
  const aliases = new Map(aliasRows.map(({ name, model }) => [name, model]));
  const isServed = (model: string): boolean => !("problem" in locate(providers, model));
  const named = [
    defaultModel ?? [],
    ...aliases.values(),
    ...[...priceRows, ...limitRows].map(({ model }) => model),
  ].flat();
  const suggested = providers.flatMap(({ name, suggestedIds }) => suggestedIds.map((id) => `${name}/${id}`));
  const choices = [...new Set([...named, ...suggested])].filter(
    (model) => isServed(model) && !model.endsWith("/*"),
  );

  const prices = await loadPriceList(providers, priceRows, downloaded?.sellers ?? []);

  return {
    ...prices,
    defaultModel,
    choices: () => [...choices],
    locate: (model) => locate(providers, model),
    limitsOf(model) {
      const { contextTokens = null, maxOutputTokens = null } =
        limitRows.find((row) => row.model === model) ?? {};
      return { contextTokens, maxOutputTokens, ...prices.listedSizesOf(model) };
    },
    problemWith(model) {
      const target = locate(providers, model);
      return "problem" in target ? target.problem : null;
    },
    resolve(name, runModel) {
      const [plain = "", variant] = (name ?? "")
        .replace(/\[1m\]/i, "")
        .trim()
        .split("#");
      if (["", "inherit"].includes(plain.toLowerCase())) return { model: runModel, warning: null };
      const known = runModel ? [runModel, ...choices] : choices;
      const found = parseModelName(meanings(plain, aliases, providers, known).find(isServed) ?? "");
      if (!found) return { model: runModel, warning: describeFallback(name ?? "", runModel) };
      return {
        model: fullName({ ...found, variant: variant?.match(/^[\w.-]{1,40}$/)?.[0] ?? found.variant }),
        warning: null,
      };
    },
  };
}

function locate(providers: Provider[], model: string): ModelTarget | { problem: string } {
  const name = parseModelName(model);
  if (!name) {
    const shown = truncate(model, MAX_MODEL_NAME_LENGTH);
    return { problem: `"${shown}" is not a model name. Write it as provider/model, such as local/qwen3.` };
  }
  const provider = providers.find((candidate) => candidate.name === name.provider);
  if (!provider) return { problem: describeUnknownProvider(name.provider, providers) };
  return provider.problem ? { problem: provider.problem } : { ...name, provider };
}

/** What a name could stand for, most specific first. */
function meanings(
  name: string,
  aliases: Map<string, string>,
  providers: Provider[],
  known: string[],
): string[] {
  const parsed = parseModelName(name);
  return [
    aliases.get(name.toLowerCase()),
    parsed ? aliases.get(`${parsed.provider}/*`)?.replace(/\*$/, () => parsed.id) : undefined,
    name,
    ...known.filter((model) => parseModelName(model)?.id === name),
    ...providers.filter(({ ownIds }) => ownIds?.test(name)).map((provider) => `${provider.name}/${name}`),
  ].filter((model) => model !== undefined);
}

function describeFallback(name: string, runModel: string | null): string {
  const shown = truncate(name, MAX_MODEL_NAME_LENGTH);
  const fallback = runModel ?? "the run's model";
  return `Nothing here serves the model "${shown}", so ${fallback} is used instead. Map it to a model in Settings.`;
}

import { z } from "zod";
import { requirePerson, requireRole } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { validate } from "@/server/core/validate";
import { AwakeTimer } from "@/server/platform/awake-time";
import type { Rows, Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { type AuditedAction, recordAudit } from "@/server/team/audit";
import { defaultModelSetting, loadModelCatalog, MODEL_TIERS } from "./catalog";
import { isCloud } from "./clouds/cloud-access";
import { readDownloadedPrices } from "./downloaded-prices";
import { baseName, fullName, MAX_MODEL_NAME_LENGTH, parseModelName } from "./model-name";
import { isBuiltInProvider, isServerUrl, loadProviders, type Provider } from "./providers";
import { listServerModels } from "./server-models";

/** A picker waits no longer for a server's list, and shows no more of it. */
const LISTING_TIMEOUT_MS = 1500;
const MAX_LISTED_MODELS = 200;

export const modelSchema = z.string().transform((text, context) => {
  const name = parseModelName(text);
  if (!name) context.addIssue("Write it as provider/model, such as local/qwen3.");
  return name ?? z.NEVER;
});
const usdPerMillion = z.number().min(0).max(1_000_000_000);

const defaultModelInput = z.object({ model: modelSchema.nullable() });
const aliasInput = z.object({
  name: z
    .string()
    .trim()
    .toLowerCase()
    .max(MAX_MODEL_NAME_LENGTH)
    .regex(/^(?!inherit$)[^\s#[\p{C}]+$/u, "Give a name as scripts write it, such as sonnet or my-proxy/*."),
  model: modelSchema.nullable(),
});
const priceInput = z.object({
  model: modelSchema,
  input: usdPerMillion,
  output: usdPerMillion,
  cacheRead: usdPerMillion.nullish(),
  cacheWrite: usdPerMillion.nullish(),
});
const modelInput = z.object({ model: modelSchema });

export interface ProviderSummary extends Pick<
  Provider,
  "name" | "label" | "keyVariable" | "urlVariable" | "credentials" | "ceiling" | "problem"
> {
  isBuiltIn: boolean;
  /** Its region or resource comes from variables. */
  isCloud: boolean;
  /** Whether its address can be set in Settings. */
  isServer: boolean;
  url: string | null;
  hasKey: boolean;
}

export interface ModelSettings {
  /** The one in force. MUSTER_MODEL wins over the stored one. */
  defaultModel: string | null;
  isDefaultFromVariable: boolean;
  providers: ProviderSummary[];
  /** Every tier, mapped or not, and then the other aliases. */
  aliases: { name: string; model: string | null }[];
  prices: Rows.ModelPrice[];
  /** Null while the bundled list prices are in use. */
  pricesDownloadedAt: string | null;
  limits: Rows.ModelLimit[];
  choices: string[];
}

export async function getModelSettings(ctx: Context): Promise<ModelSettings> {
  requireRole(ctx.actor, "admin", "see the model settings");
  const [catalog, providers, aliases, prices, limits, downloaded] = await Promise.all([
    loadModelCatalog(ctx),
    loadProviders(ctx),
    ctx.db.modelAlias.findMany({ orderBy: { name: "asc" } }),
    ctx.db.modelPrice.findMany({ orderBy: { model: "asc" } }),
    ctx.db.modelLimit.findMany({ orderBy: { model: "asc" } }),
    readDownloadedPrices(ctx.db),
  ]);
  const mapped = new Map(aliases.map(({ name, model }) => [name, model]));
  const aliasNames = [...new Set([...MODEL_TIERS, ...mapped.keys()])];
  return {
    defaultModel: catalog.defaultModel,
    isDefaultFromVariable: Boolean(ctx.env.model?.trim()),
    providers: providers.map(summarize),
    aliases: aliasNames.map((name) => ({ name, model: mapped.get(name) ?? null })),
    prices,
    pricesDownloadedAt: downloaded?.downloadedAt ?? null,
    limits,
    choices: catalog.choices(),
  };
}

/** What a model picker needs, for any role. */
export async function listModelChoices(
  ctx: Context,
): Promise<Pick<ModelSettings, "defaultModel" | "choices">> {
  requireRole(ctx.actor, "viewer", "list models");
  const [catalog, providers] = await Promise.all([loadModelCatalog(ctx), loadProviders(ctx)]);
  const patience = new AbortController();
  const timer = new AwakeTimer(LISTING_TIMEOUT_MS, () => patience.abort());
  const lists = await Promise.all(providers.map((provider) => listServerModels(provider, patience.signal)));
  timer.clear();
  const served = lists.flatMap(({ models }) => models.slice(0, MAX_LISTED_MODELS));
  return { defaultModel: catalog.defaultModel, choices: [...new Set([...catalog.choices(), ...served])] };
}

export async function setDefaultModel(ctx: Context, input: z.input<typeof defaultModelInput>): Promise<void> {
  requirePerson(ctx.actor, "admin", "change the default model");
  const name = validate(defaultModelInput, input).model;
  const model = name && (await requireServed(ctx, fullName(name)));
  const detail = model ? `made ${model} the default model` : "cleared the default model";
  await changeModelSettings(ctx, "model.default", detail, (tx) => defaultModelSetting.write(tx, model));
}

/** Maps a tier, a model name or a whole provider (`their-name/*` to `ours/*`). A null model removes the alias. */
export async function setAlias(ctx: Context, input: z.input<typeof aliasInput>): Promise<void> {
  requirePerson(ctx.actor, "admin", "change a model alias");
  const { name, model: target } = validate(aliasInput, input);
  if (!target) {
    return changeModelSettings(ctx, "model.alias", `removed the alias ${name}`, (tx) =>
      tx.modelAlias.deleteMany({ where: { name } }),
    );
  }
  if (target.id.endsWith("*") && !name.endsWith("/*")) {
    throw new MusterError(
      "invalid-input",
      `Only a name like my-proxy/* can stand for a whole provider. Map ${name} to one model.`,
    );
  }
  const model = await requireServed(ctx, fullName(target));
  await changeModelSettings(ctx, "model.alias", `mapped ${name} to ${model}`, (tx) =>
    tx.modelAlias.upsert({ where: { name }, create: { name, model }, update: { model } }),
  );
}

/** In US dollars per million tokens. A cache rate that is left out is the input rate. */
export async function setPrice(ctx: Context, input: z.input<typeof priceInput>): Promise<Rows.ModelPrice> {
  requirePerson(ctx.actor, "admin", "set a price");
  const { model: name, cacheRead = null, cacheWrite = null, ...rates } = validate(priceInput, input);
  const price = { model: baseName(name), ...rates, cacheRead, cacheWrite };
  const detail = `priced ${price.model} at $${price.input} in and $${price.output} out per million tokens`;
  await changeModelSettings(ctx, "model.price", detail, (tx) =>
    tx.modelPrice.upsert({ where: { model: price.model }, create: price, update: price }),
  );
  return price;
}

export async function removePrice(ctx: Context, input: z.input<typeof modelInput>): Promise<void> {
  requirePerson(ctx.actor, "admin", "remove a price");
  const model = baseName(validate(modelInput, input).model);
  await changeModelSettings(ctx, "model.price", `removed the price of ${model}`, async (tx) => {
    const { count } = await tx.modelPrice.deleteMany({ where: { model } });
    if (count === 0) throw new MusterError("not-found", `No price has been set for ${model}.`);
  });
}

/** Makes a change and its audit entry in one transaction. */
export async function changeModelSettings(
  ctx: Context,
  action: AuditedAction["action"],
  detail: string,
  change: (tx: Tx) => Promise<unknown>,
): Promise<void> {
  await ctx.db.$transaction(async (tx) => {
    await change(tx);
    await recordAudit(tx, ctx.actor, { action, detail });
  });
}

async function requireServed(ctx: Context, model: string): Promise<string> {
  const problem = (await loadModelCatalog(ctx)).problemWith(model);
  if (problem) throw new MusterError("not-configured", problem);
  return model;
}

function summarize(provider: Provider): ProviderSummary {
  const { name, label, keyVariable, urlVariable, credentials, ceiling, problem } = provider;
  return {
    name,
    label,
    keyVariable,
    urlVariable,
    credentials,
    ceiling,
    problem,
    isBuiltIn: isBuiltInProvider(name) && isCloud(name) === isCloud(provider.kind),
    isCloud: isCloud(provider.kind),
    isServer: provider.kind === "compatible",
    // An address that was refused may hold a password.
    url: isServerUrl(provider.url) ? provider.url : null,
    hasKey: provider.key !== undefined,
  };
}

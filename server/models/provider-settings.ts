import { z } from "zod";
import { requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { count } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import type { Context } from "@/server/platform/platform";
import { installationSecret, seal } from "@/server/platform/secrets";
import { changeModelSettings } from "./model-settings";
import {
  describeUnknownProvider,
  isBuiltInProvider,
  isServerUrl,
  loadProviders,
  type Provider,
} from "./providers";

const MAX_PROVIDERS = 100;

export const providerNameSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z][a-z0-9-]{0,39}$/, "Use up to 40 letters, digits and hyphens, starting with a letter.");

const keySchema = z
  .string()
  .trim()
  .max(8000)
  .regex(/^[!-~]+$/, "Paste the key alone, without spaces or line breaks.");

const providerKeyInput = z.object({ provider: providerNameSchema, key: keySchema.nullable() });
const providerCeilingInput = z.object({
  provider: providerNameSchema,
  ceiling: z.number().int().min(1).max(10_000).nullable(),
});
const serverInput = z.object({
  provider: providerNameSchema,
  url: z
    .string()
    .trim()
    .max(2000)
    .refine(isServerUrl, "Give a base URL like http://127.0.0.1:11434/v1, with no password or query in it."),
  key: keySchema.optional(),
});
const providerInput = z.object({ provider: providerNameSchema });

/** Stores a key, encrypted, or removes it with null. No service ever gives it back. */
export async function setProviderKey(ctx: Context, input: z.input<typeof providerKeyInput>): Promise<void> {
  requirePerson(ctx.actor, "admin", "change a provider's key");
  const { provider: name, key } = validate(providerKeyInput, input);
  const { keyVariable } = await findProvider(ctx, name);
  if (key !== null) refuseOverridden(keyVariable, `key for ${name}`);
  const data = { sealedKey: await sealKey(ctx, key), coolDownUntil: null };
  await changeModelSettings(
    ctx,
    "provider.key",
    `${key === null ? "removed" : "set"} the key for ${name}`,
    (tx) => tx.provider.upsert({ where: { name }, create: { name, ...data }, update: data }),
  );
}

/** Adds an OpenAI-compatible server under a name, or changes the address of one, `local` included. */
export async function saveServer(ctx: Context, input: z.input<typeof serverInput>): Promise<void> {
  requirePerson(ctx.actor, "admin", "add a provider");
  const { provider: name, url, key } = validate(serverInput, input);
  const providers = await loadProviders(ctx);
  const existing = providers.find((provider) => provider.name === name);
  if (existing && existing.kind !== "compatible") {
    throw new MusterError("conflict", `${name} is a built-in provider. Give the server another name.`);
  }
  if (!existing && providers.length >= MAX_PROVIDERS) {
    throw new MusterError("too-large", `There can be ${MAX_PROVIDERS} providers. Remove one first.`);
  }
  refuseOverridden(existing?.urlVariable, `address of ${name}`);
  if (key) refuseOverridden(existing?.keyVariable, `key for ${name}`);
  // A stored key does not follow its provider to another server, where it could be read.
  const keepsKey = !key && (!existing?.url || new URL(existing.url).origin === new URL(url).origin);
  const data = { url, coolDownUntil: null, ...(!keepsKey && { sealedKey: await sealKey(ctx, key ?? null) }) };
  await changeModelSettings(ctx, "provider.save", `set the provider ${name} to ${url}`, (tx) =>
    tx.provider.upsert({ where: { name }, create: { name, ...data }, update: data }),
  );
}

/** Forgets all that is stored about a provider. A built-in one stays listed. */
export async function removeProvider(ctx: Context, input: z.input<typeof providerInput>): Promise<void> {
  requirePerson(ctx.actor, "admin", "remove a provider");
  const { name } = await findProvider(ctx, validate(providerInput, input).provider);
  const detail = `${isBuiltInProvider(name) ? "reset" : "removed"} the provider ${name}`;
  // The row stays, because calls in flight hold tickets that are numbered from it.
  const data = { url: null, sealedKey: null, ceiling: null, coolDownUntil: null };
  await changeModelSettings(ctx, "provider.remove", detail, (tx) =>
    tx.provider.updateMany({ where: { name }, data }),
  );
}

/** Limits the calls at once to a provider, over all runs and processes. Null lifts the limit. */
export async function setProviderCeiling(
  ctx: Context,
  input: z.input<typeof providerCeilingInput>,
): Promise<void> {
  requirePerson(ctx.actor, "admin", "change a provider's ceiling");
  const { provider: name, ceiling } = validate(providerCeilingInput, input);
  await findProvider(ctx, name);
  const detail =
    ceiling === null
      ? `lifted the ceiling of ${name}`
      : `limited ${name} to ${count(ceiling, "call")} at once`;
  await changeModelSettings(ctx, "provider.ceiling", detail, (tx) =>
    tx.provider.upsert({ where: { name }, create: { name, ceiling }, update: { ceiling } }),
  );
}

export async function findProvider(ctx: Context, name: string): Promise<Provider> {
  const providers = await loadProviders(ctx);
  const provider = providers.find((candidate) => candidate.name === name);
  if (provider) return provider;
  throw new MusterError("not-found", describeUnknownProvider(name, providers));
}

/** A stored value that a variable overrides would seem to be in use, and never be. */
function refuseOverridden(variable: string | null | undefined, what: string): void {
  if (!variable) return;
  throw new MusterError(
    "conflict",
    `The ${what} comes from ${variable}. Change or unset that variable, and restart Muster.`,
  );
}

async function sealKey({ env }: Context, key: string | null): Promise<string | null> {
  return key === null ? null : seal(await installationSecret(env), key);
}

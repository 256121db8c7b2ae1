import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { requirePerson } from "@/server/core/team/actor";
import { count } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import type { Rows } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { baseName } from "./model-name";
import { changeModelSettings, modelSchema } from "./model-settings";
import { findProvider } from "./provider-settings";

const MAX_TOKENS = 100_000_000;
const tokens = z.number().int("Give a whole number of tokens.").min(1).max(MAX_TOKENS).nullish();

const limitsInput = z.object({ model: modelSchema, contextTokens: tokens, maxOutputTokens: tokens });

/** A limit that is left out stays as it is, and null removes it. */
export async function setLimits(ctx: Context, input: z.input<typeof limitsInput>): Promise<Rows.ModelLimit> {
  requirePerson(ctx.actor, "admin", "set a model's limits");
  const { model: name, ...given } = validate(limitsInput, input);
  const model = baseName(name);
  const stored = await ctx.db.modelLimit.findUnique({ where: { model } });
  if (!stored) await findProvider(ctx, name.provider);
  const { contextTokens = stored?.contextTokens ?? null, maxOutputTokens = stored?.maxOutputTokens ?? null } =
    given;
  if (contextTokens !== null && maxOutputTokens !== null && maxOutputTokens >= contextTokens) {
    throw new MusterError(
      "invalid-input",
      `An output limit of ${count(maxOutputTokens, "token")} leaves no room for a prompt in a context window of ${count(contextTokens, "token")}. Lower the one or raise the other.`,
    );
  }
  const limits = { model, contextTokens, maxOutputTokens };
  await changeModelSettings(ctx, "model.limits", `gave ${model} ${describeLimits(limits)}`, (tx) =>
    contextTokens === null && maxOutputTokens === null
      ? tx.modelLimit.deleteMany({ where: { model } })
      : tx.modelLimit.upsert({ where: { model }, create: limits, update: given }),
  );
  return limits;
}

export function describeLimits({ contextTokens, maxOutputTokens }: Rows.ModelLimit): string {
  const window = contextTokens
    ? `a context window of ${count(contextTokens, "token")}`
    : "its own context window";
  const output = maxOutputTokens
    ? `an output limit of ${count(maxOutputTokens, "token")}`
    : "its own output limit";
  return `${window} and ${output}`;
}

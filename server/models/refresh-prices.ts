import { z } from "zod";
import { errorMessage } from "@/server/core/errors";
import { parseJson } from "@/server/core/json";
import { requirePerson } from "@/server/core/team/actor";
import { count } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import type { Variables } from "@/server/platform/environment";
import type { Context } from "@/server/platform/platform";
import { proxiedFetch } from "@/server/platform/proxies";
import { readDownloadedPrices, sellersSchema, storeDownloadedPrices } from "./downloaded-prices";
import { changeModelSettings } from "./model-settings";

const TIMEOUT_MS = 30_000;

const priceListInput = z.object({ list: z.enum(["latest", "bundled"]) });

export interface PriceRefresh {
  ok: boolean;
  message: string;
}

/** The latest list is downloaded only on request. When that fails, the prices in use stay as they are. */
export async function setPriceList(
  ctx: Context,
  input: z.input<typeof priceListInput>,
): Promise<PriceRefresh> {
  requirePerson(ctx.actor, "admin", "change the list prices");
  if (validate(priceListInput, input).list === "bundled") return resetPrices(ctx);
  const sellers = await download(ctx.env.variables);
  if ("problem" in sellers) {
    const kept = (await readDownloadedPrices(ctx.db)) ? "last downloaded" : "bundled";
    return {
      ok: false,
      message: `The price list was not refreshed: ${sellers.problem}. The ${kept} list stays in use.`,
    };
  }
  const models = count(sellers.flatMap((seller) => seller.models).length, "model");
  await changeModelSettings(ctx, "model.price", `downloaded the list prices of ${models}`, (tx) =>
    storeDownloadedPrices(tx, sellers),
  );
  return { ok: true, message: `Downloaded the list prices of ${models}.` };
}

async function resetPrices(ctx: Context): Promise<PriceRefresh> {
  await changeModelSettings(ctx, "model.price", "went back to the bundled list prices", (tx) =>
    storeDownloadedPrices(tx, null),
  );
  return { ok: true, message: "The bundled list prices are in use." };
}

async function download(variables: Variables): Promise<z.output<typeof sellersSchema> | { problem: string }> {
  const { REMOTE_DATA_JSON_URL } = await import("@pydantic/genai-prices");
  const url = URL.parse(variables.MUSTER_PRICES_URL?.trim() || REMOTE_DATA_JSON_URL);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    return { problem: "MUSTER_PRICES_URL must be an http:// or https:// address with no password in it" };
  try {
    const response = await proxiedFetch(variables)(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const text = await response.text();
    if (!response.ok) return { problem: `${url.host} answered HTTP ${response.status}` };
    return sellersSchema.safeParse(parseJson(text)).data ?? { problem: `${url.host} sent no price list` };
  } catch (error) {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    return { problem: `${url.host} could not be reached (${errorMessage(cause) || errorMessage(error)})` };
  }
}

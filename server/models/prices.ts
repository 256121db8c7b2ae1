import type { ModelPrice, PriceCalculation, Provider as Seller, Usage } from "@pydantic/genai-prices";
import { NO_TOKENS, roundUsd, type Tokens } from "@/server/core/agents/usage";
import type { Rows } from "@/server/platform/database";
import { baseName, type ModelName, parseModelName } from "./model-name";
import type { Provider, ProviderKind } from "./providers";

export interface PriceList {
  /** Whether a cost cap can bind the model. */
  isPriced(model: string): boolean;
  costOf(model: string, tokens: Tokens): number | null;
  /** The model's window, and the most input that is billed at its lowest rate. */
  listedSizesOf(model: string): { listedTokens: number | null; cheapTokens: number | null };
}

/** Where the price list has another name for a provider. */
const SELLERS: Partial<Record<ProviderKind, string>> = { bedrock: "aws", vertex: "google" };

/** A price that was set wins over a downloaded one, and that over the bundled one. */
export async function loadPriceList(
  providers: Provider[],
  overrides: Rows.ModelPrice[],
  downloaded: Seller[],
): Promise<PriceList> {
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  // A server of one's own may name a model after a hosted one, so only its address says whose prices apply.
  const sellers = new Map(
    providers.map(({ name, kind, url }) => [
      name,
      kind === "compatible" ? url && findProvider({ providerApiUrl: url })?.id : (SELLERS[kind] ?? name),
    ]),
  );

  function inDownloaded(usage: Usage, id: string, sellerId: string): PriceCalculation | null {
    const provider = downloaded.find((seller) => seller.id === sellerId);
    try {
      return provider ? calcPrice(usage, id, { provider }) : null;
    } catch {
      // A newer list can hold a form of price that this release of the library does not know.
      return null;
    }
  }

  function listed(name: ModelName | null, tokens: Tokens): PriceCalculation | null {
    const providerId = name && sellers.get(name.provider);
    if (!providerId) return null;
    const usage = {
      input_tokens: tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens,
      cache_read_tokens: tokens.cacheReadTokens,
      cache_write_tokens: tokens.cacheWriteTokens,
      output_tokens: tokens.outputTokens,
    };
    return inDownloaded(usage, name.id, providerId) ?? calcPrice(usage, name.id, { providerId });
  }

  function overrideOf(name: ModelName | null): Rows.ModelPrice | undefined {
    return overrides.find((price) => name && price.model === baseName(name));
  }

  function costOf(model: string, tokens: Tokens): number | null {
    const name = parseModelName(model);
    const override = overrideOf(name);
    const cost = override ? costAt(override, tokens) : listed(name, tokens)?.total_price;
    return cost === undefined ? null : roundUsd(cost);
  }

  return {
    costOf,
    // OpenRouter reports the cost of every call itself.
    isPriced: (model) =>
      parseModelName(model)?.provider === "openrouter" || costOf(model, NO_TOKENS) !== null,
    listedSizesOf(model) {
      const name = parseModelName(model);
      const listing = listed(name, NO_TOKENS);
      const cheapTokens = listing && !overrideOf(name) ? firstDearerTier(listing.model_price) : null;
      return { listedTokens: listing?.model.context_window ?? null, cheapTokens };
    },
  };
}

function firstDearerTier(rates: ModelPrice): number | null {
  const starts = Object.values(rates).flatMap((rate) =>
    typeof rate === "object"
      ? rate.tiers.filter(({ price }) => price > rate.base).map(({ start }) => start)
      : [],
  );
  return starts.length > 0 ? Math.min(...starts) : null;
}

function costAt(price: Rows.ModelPrice, tokens: Tokens): number {
  const perMillion =
    tokens.inputTokens * price.input +
    tokens.outputTokens * price.output +
    tokens.cacheReadTokens * (price.cacheRead ?? price.input) +
    tokens.cacheWriteTokens * (price.cacheWrite ?? price.input);
  return perMillion / 1_000_000;
}

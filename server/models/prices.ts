import { roundUsd, type Tokens } from "@/server/core/agents/usage";
import type { Rows } from "@/server/platform/database";
import { baseName, type ModelName, parseModelName } from "./model-name";
import type { Provider } from "./providers";

export interface PriceList {
  /** Whether a cost cap can bind the model. */
  isPriced(model: string): boolean;
  costOf(model: string, tokens: Tokens): number | null;
  /** In tokens. Null when the price library does not know the model. */
  contextWindowOf(model: string): number | null;
}

const NO_TOKENS: Tokens = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };

export async function loadPriceList(providers: Provider[], overrides: Rows.ModelPrice[]): Promise<PriceList> {
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  // A server of one's own may name a model after a hosted one, so only its address says whose prices apply.
  const sellers = new Map(
    providers.map(({ name, kind, url }) => [
      name,
      kind === "compatible" ? url && findProvider({ providerApiUrl: url })?.id : name,
    ]),
  );

  function listed(name: ModelName | null, tokens: Tokens): ReturnType<typeof calcPrice> {
    const providerId = name && sellers.get(name.provider);
    if (!providerId) return null;
    const usage = {
      input_tokens: tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens,
      cache_read_tokens: tokens.cacheReadTokens,
      cache_write_tokens: tokens.cacheWriteTokens,
      output_tokens: tokens.outputTokens,
    };
    return calcPrice(usage, name.id, { providerId });
  }

  function costOf(model: string, tokens: Tokens): number | null {
    const name = parseModelName(model);
    const override = name && overrides.find((price) => price.model === baseName(name));
    const cost = override ? costAt(override, tokens) : listed(name, tokens)?.total_price;
    return cost === undefined ? null : roundUsd(cost);
  }

  return {
    costOf,
    // OpenRouter reports the cost of every call itself.
    isPriced: (model) =>
      parseModelName(model)?.provider === "openrouter" || costOf(model, NO_TOKENS) !== null,
    contextWindowOf: (model) => listed(parseModelName(model), NO_TOKENS)?.model.context_window ?? null,
  };
}

function costAt(price: Rows.ModelPrice, tokens: Tokens): number {
  const perMillion =
    tokens.inputTokens * price.input +
    tokens.outputTokens * price.output +
    tokens.cacheReadTokens * (price.cacheRead ?? price.input) +
    tokens.cacheWriteTokens * (price.cacheWrite ?? price.input);
  return perMillion / 1_000_000;
}

import { formatUsd } from "@/server/core/text/format";
import { loadModelCatalog, type ModelCatalog } from "@/server/models/catalog";
import { pricedModel } from "@/server/models/priced-model";
import type { Platform } from "@/server/platform/platform";

const MAX_MODELS = 40;

/** The models that can be called here, with their prices, so that an agent can tell the cheap from the strong. */
export async function describeModels(platform: Platform): Promise<string> {
  const catalog = await loadModelCatalog(platform);
  const models = catalog.choices().slice(0, MAX_MODELS);
  if (models.length === 0) {
    return "No model is listed here. Leave phaseModels out; the approver chooses a model, or adds one in Muster's Settings.";
  }
  const lines = models.map((model) => `- ${model}: ${describePrice(catalog, model)}`);
  const advice =
    models.length === 1 ? ["With only one model, leave phaseModels out unless the user names another."] : [];
  return ["Available models, with the price per million tokens:", ...lines, ...advice].join("\n");
}

function describePrice(catalog: ModelCatalog, model: string): string {
  const price = pricedModel(catalog, model)?.price;
  return price ? `${formatUsd(price.inputTokens)} in, ${formatUsd(price.outputTokens)} out` : "price unknown";
}

import { formatUsd } from "@/server/core/text/format";
import { NO_USAGE } from "@/server/core/agents/usage";
import { loadModelCatalog, type ModelCatalog } from "@/server/models/catalog";
import type { Platform } from "@/server/platform/platform";

const MAX_MODELS = 40;
/** Few enough to stay below the size at which some providers charge more. */
const SAMPLE_TOKENS = 10_000;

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
  const [input, output] = ["inputTokens", "outputTokens"].map((kind) => {
    const cost = catalog.costOf(model, { ...NO_USAGE, [kind]: SAMPLE_TOKENS });
    return cost === null ? null : formatUsd((cost * 1_000_000) / SAMPLE_TOKENS);
  });
  return input && output ? `${input} in, ${output} out` : "price unknown";
}

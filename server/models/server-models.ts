/** The models that a server of one's own says it serves. */
import { askServer, modelsIn } from "./ask-server";
import { parseModelName } from "./model-name";
import { classifyFault, type ProviderFault } from "./provider-fault";
import type { Provider } from "./providers";

export interface ServerModels {
  /** As `provider/model`. Empty when the server has no such list, which it need not have. */
  models: string[];
  /** Why the server gave no list. */
  fault: ProviderFault | null;
}

export async function listServerModels(provider: Provider, signal: AbortSignal): Promise<ServerModels> {
  if (provider.kind !== "compatible" || provider.problem) return { models: [], fault: null };
  try {
    const { status, text, json } = await askServer(provider, `${provider.url}/models`, { signal });
    const fault =
      status < 300
        ? null
        : classifyFault({ statusCode: status, responseBody: text, message: "No reason given" }, provider);
    const models = modelsIn(json).map(({ id }) => `${provider.name}/${id}`);
    return { models: models.filter(parseModelName), fault };
  } catch (error) {
    return {
      models: [],
      fault: classifyFault(error instanceof Error && error.cause ? error.cause : error, provider),
    };
  }
}

import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import type { LanguageModelV3, LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { isRecord } from "@/server/core/json";
import { BEDROCK_MARK, RECENT_CLAUDE } from "@/server/models/prompt-cache/cache-rules";
import type { Provider } from "@/server/models/providers";
import { withCachePoints } from "./cache-points";
import { awsSettings } from "./cloud-access";

/** A recent Claude can write this much, its thinking included. */
const CLAUDE_OUTPUT_TOKENS = 32_000;

/** Speaks Converse, which is the same for all of Bedrock's models. It looks for no credentials of its own. */
export function createBedrockClient(
  { url, key, variables }: Provider,
  id: string,
  fetch: typeof globalThis.fetch,
): Pick<LanguageModelV3, "doStream"> {
  const { sessionToken, ...account } = awsSettings(variables);
  const settings = {
    ...account,
    sessionToken: sessionToken || undefined,
    apiKey: key ?? "",
    baseURL: url,
    fetch,
  };
  const model = createAmazonBedrock(settings)(id);
  return {
    async doStream(options) {
      try {
        return await model.doStream(RECENT_CLAUDE.test(id) ? forClaude(options) : options);
      } catch (error) {
        // AWS explains a wrong signature by quoting the request.
        if (sessionToken && isRecord(error) && typeof error.responseBody === "string")
          error.responseBody = error.responseBody.replaceAll(sessionToken, "[key]");
        throw error;
      }
    },
  };
}

function forClaude(options: LanguageModelV3CallOptions): LanguageModelV3CallOptions {
  const reasoning = options.providerOptions?.bedrock?.reasoningConfig;
  // The SDK adds a thinking budget to the limit.
  const budget =
    isRecord(reasoning) && typeof reasoning.budgetTokens === "number" ? reasoning.budgetTokens : 0;
  return {
    ...options,
    prompt: withCachePoints(options.prompt, BEDROCK_MARK),
    maxOutputTokens: options.maxOutputTokens ?? CLAUDE_OUTPUT_TOKENS - budget,
  };
}

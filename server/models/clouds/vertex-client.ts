import { createVertex } from "@ai-sdk/google-vertex";
import { createVertexAnthropic } from "@ai-sdk/google-vertex/anthropic";
import { AISDKError, type LanguageModelV3 } from "@ai-sdk/provider";
import { errorMessage } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import { ANTHROPIC_MARK } from "@/server/models/prompt-cache/cache-rules";
import type { Provider } from "@/server/models/providers";
import { proxiedFetch } from "@/server/platform/proxies";
import { withCachePoints } from "./cache-points";
import { vertexSettings } from "./cloud-access";

type StreamingModel = Pick<LanguageModelV3, "doStream">;

/** The id goes into an address as it is, beside a token that opens the whole project. */
const MODEL_ID = /^\w[\w.@-]*$/;

/** Serves Gemini and Claude, each in its maker's own API. */
export function createVertexClient(provider: Provider, id: string, send: typeof fetch): StreamingModel {
  const { url, key, variables } = provider;
  const { project, location, keyFile } = vertexSettings(variables);
  const isClaude = id.startsWith("claude-");
  if (!MODEL_ID.test(id)) return refusing(404, "Name a Gemini or Claude model, such as gemini-3.8-flash.");
  if (isClaude && !project)
    return refusing(404, "Claude takes no API key on Vertex AI. Set GOOGLE_VERTEX_PROJECT.");

  const ofCalls = new WeakSet<object>();
  const settings = {
    project,
    location,
    fetch: (...request: Parameters<typeof fetch>) =>
      send(...request).catch((error: unknown) => {
        if (isRecord(error)) ofCalls.add(error);
        throw error;
      }),
    googleAuthOptions: {
      projectId: project,
      keyFilename: keyFile || undefined,
      clientOptions: { transporterOptions: { fetchImplementation: proxiedFetch(variables) } },
    },
  };
  const place = `projects/${encodeURIComponent(project)}/locations/${location}`;
  const geminiUrl = key ? `${url}/v1/publishers/google` : `${url}/v1beta1/${place}/publishers/google`;
  const model = isClaude
    ? createVertexAnthropic({ ...settings, baseURL: `${url}/v1/${place}/publishers/anthropic/models` })(id)
    : createVertex({ ...settings, apiKey: key ?? "", baseURL: geminiUrl })(id);
  return {
    async doStream(options) {
      try {
        return await model.doStream(
          isClaude ? { ...options, prompt: withCachePoints(options.prompt, ANTHROPIC_MARK) } : options,
        );
      } catch (error) {
        const isOfSignIn = isRecord(error) && !ofCalls.has(error) && !AISDKError.isInstance(error);
        throw isOfSignIn && !mayPass(error) ? httpError(401, errorMessage(error)) : error;
      }
    },
  };
}

/** A request for a token that got no answer, or a server's error, says nothing about the credentials. */
function mayPass({ config, status }: Record<string, unknown>): boolean {
  return config !== undefined && (typeof status !== "number" || status >= 500);
}

function refusing(statusCode: number, message: string): StreamingModel {
  return { doStream: () => Promise.reject(httpError(statusCode, message)) };
}

function httpError(statusCode: number, message: string): Error {
  return Object.assign(new Error(message), { statusCode });
}

import { Readable } from "node:stream";
import type { LanguageModelV3 } from "@ai-sdk/provider";
import { Agent, request } from "undici";
import type { ModelTarget } from "./catalog";

// A model may think for longer than the 300 s that fetch allows. The agent's idle timeout is the only limit.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

const clients = new WeakMap<ModelTarget["provider"], Promise<(id: string) => LanguageModelV3>>();

/** The AI SDK's client for a model. Only the SDK of its own provider is loaded. */
export async function languageModel({ provider, id }: ModelTarget): Promise<LanguageModelV3> {
  const client = clients.get(provider) ?? createClient(provider);
  clients.set(provider, client);
  return (await client)(id);
}

async function createClient(provider: ModelTarget["provider"]): Promise<(id: string) => LanguageModelV3> {
  const options = { baseURL: provider.url, apiKey: provider.key, fetch: post };
  switch (provider.kind) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(options);
    case "openai":
      return (await import("@ai-sdk/openai")).createOpenAI(options);
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI(options);
    case "openrouter":
    case "compatible": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      return createOpenAICompatible({ ...options, name: provider.kind, includeUsage: true });
    }
  }
}

/** As much of fetch as the SDK uses, for less CPU. It follows no redirect, so a key reaches one address only. */
async function post(url: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const { statusCode, headers, body } = await request(url as string, {
    dispatcher,
    method: "POST",
    headers: init.headers as Record<string, string>,
    body: init.body as string,
    signal: init.signal,
  });
  return new Response(Readable.toWeb(body) as ReadableStream, {
    status: statusCode,
    headers: Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]),
  });
}

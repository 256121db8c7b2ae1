import { ReadableStream } from "node:stream/web";
import type { OpenAIProvider } from "@ai-sdk/openai";
import type { LanguageModelV3 } from "@ai-sdk/provider";
import type { Dispatcher } from "undici";
import { isRecord } from "@/server/core/json";
import { sharedDispatcher } from "@/server/platform/proxy-dispatcher";
import type { ModelTarget } from "./catalog";
import { mendStream } from "./chat-stream";
import { asEventStream } from "./event-stream";
import { announcingBytes, withReasoningSummaries } from "./signs-of-work";

type StreamingModel = Pick<LanguageModelV3, "doStream">;

/** Building a client builds its Zod schemas, which costs more than a call does. */
const clients = new WeakMap<ModelTarget["provider"], Map<string, Promise<StreamingModel>>>();

/** The AI SDK's client for a model. Only the SDK of its own provider is loaded. */
export function languageModel({ provider, id }: ModelTarget): Promise<StreamingModel> {
  const byId = clients.get(provider) ?? new Map<string, Promise<StreamingModel>>();
  const client = byId.get(id) ?? createClient(provider, id);
  clients.set(provider, byId.set(id, client));
  return client;
}

async function createClient(provider: ModelTarget["provider"], id: string): Promise<StreamingModel> {
  const fetch = post.bind(null, sharedDispatcher(provider.variables));
  const options = {
    baseURL: provider.url,
    [provider.hasBearerKey ? "authToken" : "apiKey"]: provider.key,
    fetch,
  };
  switch (provider.kind) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(options)(id);
    case "openai":
      return withChatFallback((await import("@ai-sdk/openai")).createOpenAI(options), id);
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI(options)(id);
    case "azure":
      return withChatFallback((await import("@ai-sdk/azure")).createAzure(options), id);
    case "bedrock":
      return (await import("./clouds/bedrock-client")).createBedrockClient(provider, id, fetch);
    case "vertex":
      return (await import("./clouds/vertex-client")).createVertexClient(provider, id, fetch);
    case "openrouter":
    case "compatible":
      return (await import("./chat-client")).createChatClient({ ...options, name: provider.kind }, id);
  }
}

/** OPENAI_BASE_URL often names a gateway that has Chat Completions but not the Responses API. */
function withChatFallback(openai: Pick<OpenAIProvider, "responses" | "chat">, id: string): StreamingModel {
  const [responses, chat] = [withReasoningSummaries(openai.responses(id)), openai.chat(id)];
  let hasChatOnly = false;
  return {
    async doStream(options) {
      try {
        if (!hasChatOnly) return await responses.doStream(options);
      } catch (error) {
        if (!isRecord(error) || error.statusCode !== 404) throw error;
      }
      const result = await chat.doStream(options);
      hasChatOnly = true;
      return result;
    },
  };
}

/** As much of fetch as the SDK uses, for less CPU. It follows no redirect, so a key reaches one address only. */
async function post(
  dispatcher: Dispatcher,
  url: string | URL | Request,
  init: RequestInit = {},
): Promise<Response> {
  const { origin, pathname, search } = new URL(url as string);
  const { statusCode, headers, body } = await dispatcher.request({
    origin,
    path: pathname + search,
    method: "POST",
    headers: init.headers as Record<string, string>,
    body: init.body as string,
    signal: init.signal,
  });
  const chunks = announcingBytes(body, init.signal);
  const isUnlabelled = statusCode === 200 && !String(headers["content-type"]).includes("text/event-stream");
  const events = isUnlabelled ? await asEventStream(chunks) : chunks;
  const isChat = statusCode === 200 && pathname.includes("/chat/completions");
  return new Response(ReadableStream.from(isChat ? mendStream(events) : events) as BodyInit, {
    status: statusCode,
    headers: Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]),
  });
}

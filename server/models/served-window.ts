/** Asks a model's server for the context window that it gives the model. */
import { z } from "zod";
import { askServer, type ListedModel, modelsIn, nativeUrl } from "./ask-server";
import type { ModelTarget } from "./catalog";
import { askLoadedWindow } from "./ollama";
import type { Provider } from "./providers";

export interface ServedWindow {
  /** "listing" is any server whose list of models gives their windows, as vLLM's and OpenRouter's do. */
  server: "llama.cpp" | "Ollama" | "LM Studio" | "listing" | "unknown";
  /** Null also while the server has not loaded the model. */
  tokens: number | null;
}

export const UNKNOWN_WINDOW: ServedWindow = { server: "unknown", tokens: null };

/** In the order of vLLM, OpenRouter, Groq and LiteLLM. */
const LISTING_FIELDS = ["max_model_len", "context_length", "context_window", "max_input_tokens"];

const OLLAMA_PORT = "11434";

const tokenCount = z.number().int().positive();
const llamaProperties = z.object({ default_generation_settings: z.object({ n_ctx: z.number() }) });

/** A catalog's providers last for one run or one chat turn, and so does what was learned. */
const answers = new WeakMap<Provider, Map<string, Promise<ServedWindow>>>();

/** Agents share one answer, unless it may have changed. It never throws. */
export function servedWindow(target: ModelTarget, { afresh = false } = {}): Promise<ServedWindow> {
  const { provider, id } = target;
  const byId = answers.get(provider) ?? new Map<string, Promise<ServedWindow>>();
  const earlier = byId.get(id);
  if (earlier && !afresh) return earlier;
  const answer = (async () => {
    const known = await earlier;
    try {
      const found = await (known?.server === "Ollama" ? askOllama(target) : discover(target));
      return found ?? known ?? UNKNOWN_WINDOW;
    } catch (error) {
      // A server that is down is asked again. One that lets questions hang would slow every call.
      if (!known && !(error instanceof Error && error.name === "TimeoutError")) byId.delete(id);
      return known ?? UNKNOWN_WINDOW;
    }
  })();
  answers.set(provider, byId.set(id, answer));
  return answer;
}

async function discover(target: ModelTarget): Promise<ServedWindow | null> {
  const { kind, url } = target.provider;
  if (kind === "openrouter") return askListing(target);
  // A gateway to these two APIs need serve nothing but model calls, so it is sent nothing else.
  if (kind === "anthropic" || kind === "google")
    return new URL(url).port === OLLAMA_PORT ? askOllama(target) : null;
  const results = await Promise.allSettled(
    [askOllama, askLlamaCpp, askLmStudio, askListing].map((ask) => ask(target)),
  );
  const found = results.flatMap((result) => (result.status === "fulfilled" && result.value) || []);
  const failure = results.find((result) => result.status === "rejected");
  if (found.length === 0 && failure) throw failure.reason;
  return found.find(({ tokens }) => tokens !== null) ?? found[0] ?? null;
}

async function askOllama(target: ModelTarget): Promise<ServedWindow | null> {
  const loaded = await askLoadedWindow(target);
  return loaded && { server: "Ollama", ...loaded };
}

/** The window of one slot. A server that routes among several models needs the name. */
async function askLlamaCpp({ provider, id }: ModelTarget): Promise<ServedWindow | null> {
  const { json } = await askServer(provider, nativeUrl(provider, `/props?model=${encodeURIComponent(id)}`));
  const settings = llamaProperties.safeParse(json).data?.default_generation_settings;
  return settings ? { server: "llama.cpp", tokens: asTokens(settings.n_ctx) } : null;
}

async function askLmStudio({ provider, id }: ModelTarget): Promise<ServedWindow | null> {
  const model = await findListed(provider, nativeUrl(provider, "/api/v0/models"), id);
  if (!model || !("state" in model)) return null;
  return { server: "LM Studio", tokens: asTokens(model.loaded_context_length) };
}

async function askListing({ provider, id }: ModelTarget): Promise<ServedWindow | null> {
  const model = await findListed(provider, `${provider.url}/models`, id);
  const tokens = LISTING_FIELDS.map((field) => asTokens(model?.[field])).find(Boolean);
  return tokens ? { server: "listing", tokens } : null;
}

async function findListed(provider: Provider, url: string, id: string): Promise<ListedModel | undefined> {
  const { status, json } = await askServer(provider, url);
  if (status === 503) throw new Error("The server is still starting.");
  return modelsIn(json).find((model) => model.id === id);
}

function asTokens(value: unknown): number | null {
  return tokenCount.safeParse(value).data ?? null;
}

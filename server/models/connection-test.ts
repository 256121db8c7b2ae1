import { z } from "zod";
import type { Usage } from "@/server/core/agents/usage";
import { MusterError } from "@/server/core/errors";
import { requirePerson } from "@/server/core/team/actor";
import { formatDuration } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import type { Context } from "@/server/platform/platform";
import { QUESTION_TIMEOUT_MS } from "./ask-server";
import { loadModelCatalog, type ModelCatalog, type ModelTarget } from "./catalog";
import { ContextWindow } from "./context-window";
import { baseName, MAX_MODEL_NAME_LENGTH, type ModelName, parseModelName } from "./model-name";
import { describeFault, type ProviderFault } from "./provider-fault";
import { findProvider, providerNameSchema } from "./provider-settings";
import type { Provider } from "./providers";
import { listServerModels } from "./server-models";

/** Long enough for a local server to load the model. */
const TIMEOUT_MS = 180_000;
const MAX_NAMED_MODELS = 8;

const modelText = z.string().trim().min(1).max(MAX_MODEL_NAME_LENGTH);
const connectionTestInput = z.object({
  /** As `provider/model`, or an alias. Without it or `provider`, the default model is tested. */
  model: modelText.optional(),
  provider: providerNameSchema.optional(),
  /** A model's id at that provider. By default the default model, a cheap one, or the first that a server lists. */
  modelId: modelText.optional(),
});

export interface ConnectionTest {
  ok: boolean;
  message: string;
  warnings: string[];
  /** The model that was called, and its context window where that is known. */
  model: string | null;
  contextTokens: number | null;
  /** What an OpenAI-compatible server says that it serves, as `provider/model`. */
  models: string[];
}

type OnUsage = (model: string, usage: Usage) => void;

const NOT_CALLED = { ok: false, warnings: [], model: null, contextTokens: null, models: [] };

/** Makes two real calls as an agent would, because only that proves the key, the model and its tools together. */
export async function testConnection(
  ctx: Context,
  input: z.input<typeof connectionTestInput>,
  onUsage?: OnUsage,
): Promise<ConnectionTest> {
  requirePerson(ctx.actor, "admin", "test a provider");
  const given = validate(connectionTestInput, input);
  const catalog = await loadModelCatalog(ctx);
  const named = readName(catalog, given.model, given.provider);
  const provider = await findProvider(ctx, named?.provider ?? given.provider ?? "local");
  if (!named && !given.provider && provider.problem) {
    return {
      ...NOT_CALLED,
      message: "There is no default model. Name one, such as local/qwen3, or set MUSTER_MODEL.",
    };
  }
  if (provider.problem) return { ...NOT_CALLED, message: provider.problem };

  const { models, fault } = await listServerModels(provider, AbortSignal.timeout(QUESTION_TIMEOUT_MS));
  const listedId = parseModelName(models.find((model) => !/embed/i.test(model)) ?? "")?.id;
  const usedId = catalog
    .choices()
    .map(parseModelName)
    .find((name) => name?.provider === provider.name)?.id;
  const id =
    given.modelId ?? named?.id ?? provider.suggestedIds.at(-1) ?? listedId ?? (fault ? undefined : usedId);
  if (!id) return { ...NOT_CALLED, message: explainNoModel(provider, fault), models };
  const target = { provider, id, variant: named?.variant };
  return { ...(await callModel(catalog, target, models, onUsage)), models };
}

function readName(
  catalog: ModelCatalog,
  model: string | undefined,
  provider: string | undefined,
): ModelName | null {
  const text = model ?? catalog.defaultModel ?? "";
  const name = parseModelName(catalog.resolve(text, null).model ?? text);
  if (name || model === undefined) return model || !provider || name?.provider === provider ? name : null;
  throw new MusterError("invalid-input", catalog.problemWith(model) ?? "");
}

async function callModel(
  catalog: ModelCatalog,
  target: ModelTarget,
  served: string[],
  onUsage: OnUsage | undefined,
): Promise<Omit<ConnectionTest, "models">> {
  const { testToolCall } = await import("./tool-call-test");
  const model = baseName({ ...target, provider: target.provider.name });
  const warnings: string[] = [];
  const window = new ContextWindow(target, catalog.limitsOf(model), (text) => warnings.push(text));
  const [signal, startedAt] = [AbortSignal.timeout(TIMEOUT_MS), performance.now()];
  const result = await testToolCall(target, window, signal, catalog, (usage) => onUsage?.(model, usage));
  const took = formatDuration(performance.now() - startedAt);
  const failure = { ok: false, warnings, model, contextTokens: window.tokens };

  if (signal.aborted) return { ...failure, message: `${model} gave no whole reply in ${took}.` };
  if ("flaw" in result) return { ...failure, message: `${model} ${result.flaw}` };
  if ("fault" in result) {
    const when = result.turn === 2 ? `${model} called a tool, but the request with its result failed. ` : "";
    return { ...failure, message: when + explainFault(result.fault, target.provider, served) };
  }
  if (result.warning) warnings.push(`${model} ${result.warning}`);
  warnings.push(...window.warnings());
  const size =
    window.tokens === null
      ? ""
      : ` Its context window is ${count(window.tokens, "token")}, ${window.origin}.`;
  return { ...failure, ok: true, message: `${model} answered in ${took}, after calling a tool.${size}` };
}

function explainNoModel(provider: Provider, fault: ProviderFault | null): string {
  const advice = `name a model with "muster model test ${provider.name}/<model>"`;
  if (provider.kind !== "compatible")
    return `Muster cannot tell which models this account has. Make one the default model, or ${advice}.`;
  if (!fault) return `${provider.url} lists no chat model. Load one, or ${advice}.`;
  if (fault.status === 404)
    return `${provider.url}/models gives HTTP 404. Check the address, which usually ends in /v1, or ${advice}.`;
  return explainFault(fault, provider, []);
}

function explainFault(fault: ProviderFault, provider: Provider, served: string[]): string {
  if (fault.kind === "passing" && fault.status === undefined)
    return `${provider.name} gave no answer at ${provider.url}. Check that it is running and can be reached. ${fault.detail}`;
  const others = fault.kind === "unknown-model" ? served.slice(0, MAX_NAMED_MODELS) : [];
  return describeFault(fault, provider) + (others.length > 0 ? `. It lists ${others.join(", ")}.` : "");
}

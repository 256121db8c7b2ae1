import { z } from "zod";
import { requirePerson } from "@/server/core/team/actor";
import { formatDuration } from "@/server/core/text/format";
import { validate } from "@/server/core/validate";
import type { Context } from "@/server/platform/platform";
import { loadModelCatalog } from "./catalog";
import { MAX_MODEL_NAME_LENGTH, parseModelName } from "./model-name";
import { describeFault } from "./provider-fault";
import { findProvider, providerNameSchema } from "./provider-settings";
import type { Provider } from "./providers";

const TIMEOUT_MS = 60_000;

const connectionTestInput = z.object({
  provider: providerNameSchema,
  /** A model's id at that provider. By default the default model, a cheap one, or the first that a server lists. */
  modelId: z.string().trim().min(1).max(MAX_MODEL_NAME_LENGTH).optional(),
});

export interface ConnectionTest {
  ok: boolean;
  message: string;
  /** What an OpenAI-compatible server says that it serves, as `provider/model`. */
  models: string[];
}

const modelListSchema = z.object({ data: z.array(z.object({ id: z.string().max(MAX_MODEL_NAME_LENGTH) })) });

/** Makes one real call of a few tokens, because only that proves the key, the credit and the model together. */
export async function testConnection(
  ctx: Context,
  input: z.input<typeof connectionTestInput>,
): Promise<ConnectionTest> {
  requirePerson(ctx.actor, "admin", "test a provider");
  const { provider: name, modelId } = validate(connectionTestInput, input);
  const provider = await findProvider(ctx, name);
  if (provider.problem) return { ok: false, message: provider.problem, models: [] };
  const abortSignal = AbortSignal.timeout(TIMEOUT_MS);
  const listedIds = provider.kind === "compatible" ? await listModelIds(provider, abortSignal) : [];
  const models = listedIds.map((id) => `${name}/${id}`);
  const usual = parseModelName((await loadModelCatalog(ctx)).defaultModel ?? "");
  const id =
    modelId ?? (usual?.provider === name ? usual.id : (provider.suggestedIds.at(-1) ?? listedIds[0]));
  if (!id) {
    const message = `${provider.url} lists no models. Check the address and the key, or name a model to test.`;
    return { ok: false, message, models };
  }
  return { ...(await greet(provider, id, abortSignal)), models };
}

async function greet(
  provider: Provider,
  id: string,
  abortSignal: AbortSignal,
): Promise<Omit<ConnectionTest, "models">> {
  const { requestReply } = await import("./model-request");
  const startedAt = performance.now();
  const { fault } = await requestReply(
    { provider, id, variant: undefined },
    {
      prompt: [{ role: "user", content: [{ type: "text", text: "Reply with OK." }] }],
      maxOutputTokens: 16,
      abortSignal,
    },
  );
  const took = formatDuration(performance.now() - startedAt);
  if (!fault) return { ok: true, message: `${provider.name}/${id} answered in ${took}.` };
  const message = abortSignal.aborted
    ? `${provider.name} gave no reply in ${took}.`
    : describeFault(fault, provider);
  return { ok: false, message };
}

/** Empty when the server has no such list, which it need not have. */
async function listModelIds({ url, key }: Provider, signal: AbortSignal): Promise<string[]> {
  const headers = key ? { authorization: `Bearer ${key}` } : undefined;
  try {
    const response = await fetch(`${url}/models`, { headers, signal, redirect: "error" });
    return modelListSchema.parse(await response.json()).data.map(({ id }) => id);
  } catch {
    return [];
  }
}

/** What a Chat Completions server sends beside a reply, and wants back with it under the same names. */
import type { MetadataExtractor } from "@ai-sdk/openai-compatible";
import type { JSONObject, LanguageModelV3Message, LanguageModelV3Prompt } from "@ai-sdk/provider";
import { isRecord } from "@/server/core/json";

type AssistantMessage = Extract<LanguageModelV3Message, { role: "assistant" }>;

/** The key of a reply's metadata, which is stored with its reasoning. */
export const ECHO = "echo";

const REASONING_FIELDS = ["reasoning_content", "reasoning"];
/** The kinds of OpenRouter's `reasoning_details` that stream in pieces, and the field that grows. */
const GROWING_FIELDS: Record<string, string> = { "reasoning.text": "text", "reasoning.summary": "summary" };
/** Google's word for a call that no Gemini model made, such as one from before a change of model. */
const NO_SIGNATURE = "skip_thought_signature_validator";

export const echoExtractor: MetadataExtractor = {
  extractMetadata: () => Promise.resolve(undefined),
  createStreamExtractor() {
    const names = new Set<string>();
    const details: JSONObject[] = [];
    const fields: JSONObject = {};
    return {
      processChunk(chunk) {
        const choice: unknown = isRecord(chunk) && Array.isArray(chunk.choices) ? chunk.choices[0] : null;
        if (!isRecord(choice) || !isRecord(choice.delta)) return;
        const delta = choice.delta as JSONObject;
        for (const name of REASONING_FIELDS) if (typeof delta[name] === "string") names.add(name);
        for (const piece of [delta.reasoning_details].flat()) if (isRecord(piece)) addDetail(details, piece);
        if (details.length > 0) fields.reasoning_details = details;
        if (delta.extra_content) fields.extra_content = delta.extra_content;
      },
      buildMetadata: () => ({ [ECHO]: { names: [...names], fields } }),
    };
  },
};

/** A signature covers a whole block, so its pieces are joined. Their `index` does not always tell blocks apart. */
function addDetail(details: JSONObject[], piece: JSONObject): void {
  const last = details.at(-1);
  const field = typeof piece.type === "string" ? GROWING_FIELDS[piece.type] : undefined;
  const differs = (key: string): boolean => (last?.[key] ?? piece[key]) !== (piece[key] ?? last?.[key]);
  const startsAnother = Boolean(field && last?.signature && piece[field]);
  if (!last || !field || startsAnother || ["type", "index", "id"].some(differs)) {
    details.push({ ...piece });
    return;
  }
  const text = [last[field], piece[field]].filter((part) => typeof part === "string").join("");
  const given = Object.entries(piece).filter(([, value]) => value !== null && value !== "");
  Object.assign(last, Object.fromEntries(given), { [field]: text });
}

/** Whether a reply's metadata holds anything to send back. */
export function needsEcho({ names, fields }: JSONObject): boolean {
  return [names, fields].some((part) => Object.keys(part ?? {}).length > 0);
}

/** The SDK alone would send all reasoning as `reasoning_content`, and neither details nor signatures. */
export function withEchoes(prompt: LanguageModelV3Prompt, modelId: string): LanguageModelV3Prompt {
  const needsSignature = /(^|\/)gemini-[3-9]/.test(modelId);
  return prompt.map((message) =>
    message.role === "assistant" ? withSignatures(withReasoning(message), needsSignature) : message,
  );
}

function withReasoning(message: AssistantMessage): AssistantMessage {
  const reasoning = message.content.filter((part) => part.type === "reasoning");
  const echo = reasoning.map((part) => part.providerOptions?.[ECHO]).find(Boolean);
  if (!echo) return message;
  const { names, fields } = echo as { names: string[]; fields: JSONObject };
  const text = reasoning.map((part) => part.text).join("");
  return {
    ...message,
    content: message.content.filter((part) => part.type !== "reasoning"),
    providerOptions: {
      openaiCompatible: { ...Object.fromEntries(names.map((name) => [name, text])), ...fields },
    },
  };
}

/** The SDK keeps Gemini's signature under the provider's name, and looks for it under Google's. */
function withSignatures(message: AssistantMessage, needsSignature: boolean): AssistantMessage {
  const firstCall = message.content.find((part) => part.type === "tool-call");
  const hasDetails = Boolean(message.providerOptions?.openaiCompatible?.reasoning_details);
  const content = message.content.map((part) => {
    const own = Object.values(part.providerOptions ?? {}).find((options) => options.thoughtSignature);
    const fallback = needsSignature && part === firstCall && !hasDetails ? NO_SIGNATURE : undefined;
    const thoughtSignature = own?.thoughtSignature ?? fallback;
    return thoughtSignature ? { ...part, providerOptions: { google: { thoughtSignature } } } : part;
  });
  return { ...message, content };
}

// Muster's facts under the names of OpenTelemetry's conventions for generative AI.
import type { Message } from "@/server/core/agents/conversation";
import type { Usage } from "@/server/core/agents/usage";
import type { SecretMask } from "@/server/platform/secret-mask";
import type { SpanRecord } from "@/server/platform/traces/span-record";

type Attributes = SpanRecord["attributes"];

/** Collectors refuse large requests, and with them every span of the batch. */
const MAX_TEXT_LENGTH = 8000;

const PROVIDER_NAMES = new Map([
  ["azure", "azure.ai.openai"],
  ["bedrock", "aws.bedrock"],
  ["google", "gcp.gemini"],
  ["vertex", "gcp.vertex_ai"],
]);

/** `model` is `provider/model#variant`, or an outside program's own name for it. */
export function modelAttributes(model: string | null): Attributes {
  const [, provider, id] = /^(?:([^/]+)\/)?([^#]+)/.exec(model ?? "") ?? [];
  return {
    "gen_ai.provider.name": provider && (PROVIDER_NAMES.get(provider) ?? provider),
    "gen_ai.request.model": id,
  };
}

export function usageAttributes(usage: Usage): Attributes {
  return {
    // The conventions count cached tokens among the input.
    "gen_ai.usage.input_tokens": usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens,
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens,
    "gen_ai.usage.cache_creation.input_tokens": usage.cacheWriteTokens,
    "muster.cost.usd": usage.costUsd ?? undefined,
  };
}

/** Null for what the model neither said nor is sent. */
export function toGenAiMessage(message: Message): object | null {
  switch (message.role) {
    case "user":
    case "summary":
      return { role: "user", parts: [{ type: "text", content: message.text }] };
    case "tool":
      return {
        role: "tool",
        parts: [{ type: "tool_call_response", id: message.callId, response: message.output }],
      };
    case "assistant": {
      const text = message.text ? [{ type: "text", content: message.text }] : [];
      const calls = message.toolCalls.map(({ id, name, input }) => ({
        type: "tool_call",
        id,
        name,
        arguments: input,
      }));
      const reason = message.incomplete ? "error" : calls.length > 0 ? "tool_call" : "stop";
      return { role: "assistant", parts: [...text, ...calls], finish_reason: reason };
    }
    case "rejected":
    case "notice":
      return null;
  }
}

/** JSON in which known secrets are masked, and long texts cut. */
export function contentJson(value: unknown, secrets: SecretMask): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    typeof inner === "string" ? secrets.text(inner).slice(0, MAX_TEXT_LENGTH).toWellFormed() : inner,
  );
}

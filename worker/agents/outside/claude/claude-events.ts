import { z } from "zod";
import type { Tokens } from "@/server/core/agents/usage";
import { classifyFault, type FaultKind, type ProviderFault } from "@/server/models/provider-fault";
import { listOfKnown, textParts } from "@/worker/agents/outside/known-shapes";

const tokenCount = z.number().nullish();
const usageSchema = z.object({
  input_tokens: tokenCount,
  output_tokens: tokenCount,
  cache_read_input_tokens: tokenCount,
  cache_creation_input_tokens: tokenCount,
});
export type ClaudeUsage = z.infer<typeof usageSchema>;

const textBlock = z.object({ type: z.literal("text"), text: z.string() });

const replyBlock = z.discriminatedUnion("type", [
  textBlock,
  z.object({ type: z.literal("thinking"), thinking: z.string() }),
  z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: z.json() }),
]);

const resultBlock = z.object({
  type: z.literal("tool_result"),
  tool_use_id: z.string(),
  content: z.union([z.string(), textParts]).default(""),
  is_error: z.boolean().default(false),
});

const streamEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("message_start"),
    message: z.object({ model: z.string(), usage: usageSchema }),
  }),
  z.object({ type: z.literal("content_block_delta"), delta: z.object({ text: z.string().optional() }) }),
  z.object({
    type: z.literal("message_delta"),
    delta: z.object({ stop_reason: z.string().nullish() }),
    usage: usageSchema,
  }),
  z.object({ type: z.literal("message_stop") }),
]);

/** The part of the Agent SDK's protocol that Muster acts on. */
export const claudeEventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("stream_event"), event: streamEvent }),
  z.object({
    type: z.literal("assistant"),
    error: z.string().optional(),
    message: z.object({
      model: z.string(),
      content: listOfKnown(replyBlock),
      usage: usageSchema,
      stop_reason: z.string().nullish(),
    }),
  }),
  z.object({ type: z.literal("user"), message: z.object({ content: listOfKnown(resultBlock) }) }),
  z.discriminatedUnion("subtype", [
    z.object({ type: z.literal("system"), subtype: z.literal("init"), session_id: z.string() }),
    z.object({ type: z.literal("system"), subtype: z.literal("compact_boundary") }),
    z.object({
      type: z.literal("system"),
      subtype: z.literal("api_retry"),
      error: z.string(),
      error_status: z.number().nullable(),
      retry_delay_ms: z.number(),
      usage_limit: z.unknown().optional(),
    }),
  ]),
  z.object({
    type: z.literal("rate_limit_event"),
    rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().nullish() }),
  }),
  z.object({
    type: z.literal("result"),
    is_error: z.boolean(),
    result: z.string().optional(),
    errors: z.array(z.string()).default([]),
    api_error_status: z.number().nullish(),
  }),
  z.object({ type: z.literal("control_response"), response: z.object({ error: z.string().optional() }) }),
  z.object({
    type: z.literal("control_request"),
    request_id: z.string(),
    request: z.object({
      subtype: z.string(),
      tool_name: z.string().optional(),
      input: z.unknown().optional(),
    }),
  }),
]);
export type ClaudeEvent = z.infer<typeof claudeEventSchema>;

const FAULT_KINDS: Record<string, FaultKind> = {
  authentication_failed: "auth",
  oauth_org_not_allowed: "auth",
  account_on_hold: "auth",
  verification_required: "auth",
  cloud_credential_error: "auth",
  model_not_found: "unknown-model",
  billing_error: "quota",
  usage_limit: "quota",
  max_output_tokens: "cut-off",
};

/** `code` is Claude Code's own name for the error. */
export function toFault(
  code: string,
  message: string,
  status: number | null | undefined,
  key?: string,
): ProviderFault {
  const fault = classifyFault({ statusCode: status, message }, { key });
  return { ...fault, kind: FAULT_KINDS[code] ?? fault.kind };
}

/** A later figure replaces an earlier one of the same call. */
export function toTokens(usage: ClaudeUsage, earlier?: Tokens): Tokens {
  return {
    inputTokens: usage.input_tokens || (earlier?.inputTokens ?? 0),
    outputTokens: usage.output_tokens || (earlier?.outputTokens ?? 0),
    cacheReadTokens: usage.cache_read_input_tokens || (earlier?.cacheReadTokens ?? 0),
    cacheWriteTokens: usage.cache_creation_input_tokens || (earlier?.cacheWriteTokens ?? 0),
  };
}

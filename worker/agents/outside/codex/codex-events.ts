import { z } from "zod";
import type { ToolCall } from "@/server/core/agents/conversation";
import { isRecord } from "@/server/core/json";
import { classifyFault, type FaultKind, type ProviderFault } from "@/server/models/provider-fault";
import type { ToolResult } from "@/worker/agents/agent-job";
import { textParts } from "@/worker/agents/outside/known-shapes";

const ofTool = { id: z.string(), status: z.string().default("completed") };

const toolItemSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("commandExecution"),
    ...ofTool,
    command: z.string(),
    aggregatedOutput: z.string().nullish(),
    exitCode: z.number().nullish(),
  }),
  z.object({ type: z.literal("fileChange"), ...ofTool, changes: z.json() }),
  z.object({
    type: z.literal("mcpToolCall"),
    ...ofTool,
    tool: z.string(),
    arguments: z.json(),
    result: z.object({ content: textParts }).nullish(),
    error: z.object({ message: z.string() }).nullish(),
  }),
  z.object({ type: z.literal("webSearch"), ...ofTool, query: z.string() }),
  z.object({ type: z.literal("imageView"), ...ofTool, path: z.string() }),
]);
type ToolItem = z.infer<typeof toolItemSchema>;

const itemSchema = z.discriminatedUnion("type", [
  toolItemSchema,
  z.object({ type: z.literal("agentMessage"), text: z.string() }),
  z.object({ type: z.literal("reasoning"), summary: z.array(z.string()) }),
  z.object({ type: z.literal("contextCompaction") }),
]);
export type CodexItem = z.infer<typeof itemSchema>;

const errorSchema = z.object({
  message: z.string(),
  codexErrorInfo: z.unknown(),
  additionalDetails: z.string().nullish(),
});

const tokensSchema = z.object({
  totalTokens: z.number(),
  inputTokens: z.number(),
  cachedInputTokens: z.number(),
  cacheWriteInputTokens: z.number().default(0),
  outputTokens: z.number(),
});

const event = <Method extends string, Shape extends z.ZodRawShape>(method: Method, params: Shape) =>
  z.object({ method: z.literal(method), params: z.object({ threadId: z.string(), ...params }) });

/** The app server's notifications that Muster acts on. */
export const codexEventSchema = z.discriminatedUnion("method", [
  event("turn/started", { turn: z.object({ id: z.string() }) }),
  event("turn/completed", { turn: z.object({ status: z.string(), error: errorSchema.nullish() }) }),
  event("item/started", { item: itemSchema }),
  event("item/completed", { item: itemSchema }),
  event("item/agentMessage/delta", { delta: z.string() }),
  event("item/commandExecution/outputDelta", { itemId: z.string(), delta: z.string() }),
  event("thread/tokenUsage/updated", {
    turnId: z.string(),
    tokenUsage: z.object({ total: tokensSchema, last: tokensSchema }),
  }),
  event("error", { error: errorSchema, willRetry: z.boolean() }),
]);
export type CodexEvent = z.infer<typeof codexEventSchema>;

export function toCall(item: ToolItem): ToolCall {
  const { id } = item;
  if (item.type === "commandExecution") return { id, name: "shell", input: { command: item.command } };
  if (item.type === "fileChange") return { id, name: "apply_patch", input: { changes: item.changes } };
  if (item.type === "webSearch") return { id, name: "web_search", input: { query: item.query } };
  if (item.type === "imageView") return { id, name: "view_image", input: { path: item.path } };
  return { id, name: item.tool, input: item.arguments };
}

export function toResult(item: ToolItem): ToolResult {
  const isError = item.status !== "completed";
  const fallback = isError ? `The call ${item.status === "declined" ? "was denied" : "failed"}.` : "Done.";
  if (item.type === "mcpToolCall")
    return { output: item.result?.content ?? item.error?.message ?? fallback, isError };
  if (item.type !== "commandExecution") return { output: fallback, isError };
  const ending = item.exitCode ? `\nExit status ${item.exitCode}` : "";
  return { output: (item.aggregatedOutput || fallback) + ending, isError };
}

const FAULT_KINDS: Record<string, FaultKind> = {
  unauthorized: "auth",
  usageLimitExceeded: "quota",
  apiKeySpendLimitExceeded: "quota",
  projectSpendLimitExceeded: "quota",
  organizationSpendLimitExceeded: "quota",
  rateLimitExceeded: "rate-limit",
  serverOverloaded: "rate-limit",
  contextWindowExceeded: "context-length",
  cyberPolicy: "refused",
  bioPolicy: "refused",
  badRequest: "rejected",
  modelNotFound: "unknown-model",
};

export function toFault(error: z.infer<typeof errorSchema>, key: string | undefined): ProviderFault {
  const { codexErrorInfo: info } = error;
  const [details] = isRecord(info) ? Object.values(info) : [];
  const statusCode = isRecord(details) ? details.httpStatusCode : undefined;
  // While it retries, the message only counts the tries. Often it is the provider's body as it came.
  const fault = classifyFault(
    { statusCode, responseBody: error.additionalDetails ?? error.message },
    { key },
  );
  return { ...fault, kind: (typeof info === "string" ? FAULT_KINDS[info] : undefined) ?? fault.kind };
}

import { z } from "zod";
import { classifyFault, type FaultKind, type ProviderFault } from "@/server/models/provider-fault";
import { textParts } from "@/worker/agents/outside/known-shapes";

const errorSchema = z.object({
  type: z.string(),
  message: z.string(),
  status: z.number().optional(),
  response: z.object({ body: z.string() }).optional(),
});

const spendSchema = z.object({
  cost: z.number().optional(),
  tokens: z
    .object({
      input: z.number(),
      output: z.number(),
      reasoning: z.number(),
      cache: z.object({ read: z.number(), write: z.number() }),
    })
    .optional(),
});
export type Spend = z.infer<typeof spendSchema>;

const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, data: Shape) =>
  z.object({ type: z.literal(type), data: z.object(data) });

/** What every event of a session has. */
export const sessionEventSchema = z.looseObject({ data: z.looseObject({ sessionID: z.string() }) });

/** The server's events that Muster acts on. */
export const openCodeEventSchema = z.discriminatedUnion("type", [
  event("session.step.started", { model: z.object({ id: z.string(), providerID: z.string() }) }),
  event("session.step.streamed", {}),
  event("session.step.ended", { finish: z.string(), ...spendSchema.shape }),
  event("session.step.failed", spendSchema.shape),
  event("session.compaction.ended", spendSchema.shape),
  event("session.text.delta", { delta: z.string() }),
  event("session.text.ended", { text: z.string() }),
  event("session.reasoning.ended", { text: z.string() }),
  event("session.tool.input.started", { id: z.string(), name: z.string() }),
  event("session.tool.called", { id: z.string(), input: z.json() }),
  event("session.tool.success", { id: z.string(), content: textParts }),
  event("session.tool.failed", { id: z.string(), error: errorSchema }),
  event("session.retry.scheduled", { at: z.number(), error: errorSchema }),
  event("session.execution.succeeded", {}),
  event("session.execution.failed", { error: errorSchema }),
  event("session.execution.interrupted", {}),
  event("permission.asked", {
    id: z.string(),
    action: z.string(),
    resources: z.array(z.string()),
    source: z.object({ id: z.string() }).optional(),
  }),
]);
export type OpenCodeEvent = z.infer<typeof openCodeEventSchema>;

const FAULT_KINDS: Record<string, FaultKind> = {
  "provider.auth": "auth",
  "provider.no-route": "auth",
  "provider.quota": "quota",
  "provider.content-filter": "refused",
};

export function toFault(error: z.infer<typeof errorSchema>, key: string | undefined): ProviderFault {
  const { type, message, status, response } = error;
  const fault = classifyFault({ statusCode: status, message, responseBody: response?.body }, { key });
  return { ...fault, kind: FAULT_KINDS[type] ?? fault.kind };
}

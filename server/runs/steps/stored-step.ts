import { z } from "zod";
import { isRecord, type JsonSchema } from "@/server/core/json";
import type { StepSummary } from "@/server/core/runs/step-view";
import type { StepKind, StepRequest, StepStatus } from "@/server/core/runs/steps";
import { fromStored, opaque, storedObject } from "@/server/core/stored";
import type { Rows } from "@/server/platform/database";

const place = { label: z.string().optional(), phase: z.string(), child: z.string().optional() };
const timeoutMs = z.number().optional();

const stepRequestSchema: z.ZodType<StepRequest> = z.discriminatedUnion("kind", [
  storedObject({
    ...place,
    kind: z.literal("shell"),
    command: z.union([z.string(), z.array(z.string())]),
    worktree: z.string().optional(),
    timeoutMs,
  }),
  storedObject({ ...place, kind: z.literal("glob"), patterns: z.array(z.string()) }),
  storedObject({
    ...place,
    kind: z.literal("ask"),
    question: z.string(),
    choices: z.array(z.union([z.string(), z.number(), z.boolean()])).optional(),
    schema: z.custom<JsonSchema>(isRecord).optional(),
    default: opaque.optional(),
    timeoutMs,
  }),
]);

/** What can be large, and lists do without. */
export const STEP_BODY = { requestJson: true, valueJson: true, outputTail: true, markJson: true } as const;

export function requestOf(step: Pick<Rows.StepCall, "requestJson">): StepRequest {
  return fromStored(stepRequestSchema, step.requestJson);
}

export function toStepSummary(step: Omit<Rows.StepCall, keyof typeof STEP_BODY>): StepSummary {
  const { id, position, label, phase, exitCode, originRunId } = step;
  return {
    ...{ id, position, label, phase, exitCode, originRunId },
    kind: step.kind as StepKind,
    status: step.status as StepStatus,
    outcome: step.error ?? step.outcome,
    restarts: Math.max(0, step.starts - 1),
    answeredBy: step.answererName,
    queuedAt: step.queuedAt.toISOString(),
    startedAt: step.startedAt?.toISOString() ?? null,
    endedAt: step.endedAt?.toISOString() ?? null,
  };
}

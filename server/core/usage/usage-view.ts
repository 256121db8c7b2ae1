import { z } from "zod";

export const USAGE_KEYS = ["person", "workflow", "model", "project", "day"] as const;
export type UsageKey = (typeof USAGE_KEYS)[number];

const daySchema = z.iso.date("Give a date as YYYY-MM-DD, such as 2026-01-31.");

/** Days are in UTC, and both ends count. */
export const periodShape = { since: daySchema.optional(), until: daySchema.optional() };

export const usageQuerySchema = z.object({
  ...periodShape,
  by: z
    .array(z.enum(USAGE_KEYS, `Choose among ${USAGE_KEYS.join(", ")}.`))
    .min(1, `Name at least one of ${USAGE_KEYS.join(", ")}.`)
    .transform((keys) => [...new Set(keys)])
    .default(["workflow"]),
  projectId: z
    .string()
    .regex(/^[\w-]{1,200}$/, "Give a project's id.")
    .optional(),
});
export type UsageQuery = z.output<typeof usageQuerySchema>;

/** Reads a list such as "Person, day". `usageQuerySchema` refuses what is no key. */
export function splitKeys(text: string): string[] {
  return text.toLowerCase().match(/[^\s,]+/g) ?? [];
}

export const usageFiguresSchema = z.object({
  costUsd: z.number().nullable().describe("Null when a part of it has no price"),
  pricedCostUsd: z.number().describe("The part that has a price, which caps and budgets count"),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  calls: z.int(),
  unpricedCalls: z.int(),
  reusedAnswers: z.int(),
  reuseSavedUsd: z.number().nullable().describe("What the reused answers once cost"),
  cacheSavedUsd: z.number().nullable().describe("At today's prices, less what cache writes cost extra"),
});
export type UsageFigures = z.infer<typeof usageFiguresSchema>;

const keySchema = z.string().nullable().optional();

/** A row has the keys that were asked for. One is null where it does not apply, as the workflow of a chat. */
export const usageRowSchema = z.object({
  ...{ person: keySchema, personId: keySchema, workflow: keySchema, model: keySchema },
  ...{ project: keySchema, projectId: keySchema, day: keySchema },
  ...usageFiguresSchema.shape,
});
export type UsageRow = z.infer<typeof usageRowSchema>;

export interface UsageReport {
  by: UsageKey[];
  total: UsageFigures;
  /** By day if that is a key, and then the dearest first. */
  rows: UsageRow[];
  /** Only the days with any usage, oldest first. */
  days: UsageRow[];
  /** By model, only the calls whose cost is unknown. */
  unpriced: { model: string | null; calls: number }[];
}

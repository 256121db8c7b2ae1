import { z } from "zod";
import { storedObject } from "@/server/core/stored";

const amount = z.number().min(0).max(1e12).optional().catch(undefined);
const text = z.string().optional().catch(undefined);

const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("failure"), category: text, message: text }),
  z.object({
    type: z.literal("usage"),
    turns: amount,
    costUsd: amount,
    inputTokens: amount,
    outputTokens: amount,
  }),
]);

const FIGURES = ["turns", "costUsd", "inputTokens", "outputTokens"] as const;

/** What a workflow said about itself, in the file that MUSTER_EVENTS names or through `log()`. */
export const reportedSchema = storedObject({
  /** The last one. */
  failure: storedObject({ category: z.string().optional(), message: z.string().optional() }).nullable(),
  turns: z.number().nullable(),
  costUsd: z.number().nullable(),
  inputTokens: z.number().nullable(),
  outputTokens: z.number().nullable(),
});
export type Reported = z.infer<typeof reportedSchema>;

/** Usage adds up. A line that is no event is skipped, since a log holds much else. */
export function readEvents(lines: string[]): Reported {
  const reported: Reported = {
    failure: null,
    turns: null,
    costUsd: null,
    inputTokens: null,
    outputTokens: null,
  };
  for (const event of lines.map(parseEvent)) {
    if (event?.type === "failure") reported.failure = event;
    if (event?.type !== "usage") continue;
    for (const figure of FIGURES) {
      const added = event[figure];
      if (added !== undefined) reported[figure] = (reported[figure] ?? 0) + added;
    }
  }
  return reported;
}

function parseEvent(line: string): z.infer<typeof eventSchema> | undefined {
  const json = line.trim();
  try {
    return json.startsWith("{") ? eventSchema.safeParse(JSON.parse(json)).data : undefined;
  } catch {
    return undefined;
  }
}

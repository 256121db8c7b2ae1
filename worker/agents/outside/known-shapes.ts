import { z } from "zod";
import { parseJson } from "@/server/core/json";

// A program says more than Muster needs, and more with every release. What fits no known shape is passed over.

export function listOfKnown<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(z.unknown()).transform((list) => list.flatMap((entry) => item.safeParse(entry).data ?? []));
}

export function parseKnown<Shape>(shape: z.ZodType<Shape>, json: string): Shape | undefined {
  return shape.safeParse(parseJson(json)).data;
}

/** The text among the parts of a tool's result. */
export const textParts = listOfKnown(z.object({ text: z.string() })).transform((parts) =>
  parts.map(({ text }) => text).join("\n"),
);

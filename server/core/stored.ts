/**
 * Reads the `*Json` columns, which an older release may have written. A field that is added to a stored schema
 * needs a default. Stored schemas check shapes and set no limits of their own, since a limit can change.
 */
import { z } from "zod";
import { isRecord, type Json } from "./json";
import { describeIssues } from "./validate";

export function fromStored<Value>(schema: z.ZodType<Value>, json: string): Value {
  const parsed = schema.safeParse(JSON.parse(json));
  if (parsed.success) return parsed.data;
  throw new Error(
    `A stored value has a shape that this release cannot read. ${describeIssues(parsed.error.issues)}`,
  );
}

/** Reads an answer, a result or args, whose inside is their author's business. */
export function opaqueFromStored(json: string): Json {
  return JSON.parse(json) as Json;
}

/** The same for a field, such as a tool's input or a provider's own data. */
export const opaque = z.custom<Json>();

export const storedText = z.string();

/** Texts by names that a user chose. Unlike `z.record`, it keeps a name such as `__proto__`. */
export const storedTexts = z.custom<Record<string, string>>(
  (value) => isRecord(value) && Object.values(value).every((text) => typeof text === "string"),
  "Invalid input: expected texts by name",
);

/** Keeps the fields that it does not name, since a value is often written back, and leaves them out of its type. */
export function storedObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> {
  return z.looseObject(shape);
}

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A JSON Schema as its author wrote it. */
export type JsonSchema = { [keyword: string]: Json };

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

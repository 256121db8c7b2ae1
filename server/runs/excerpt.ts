import type { Json } from "@/server/core/json";
import { truncate } from "@/server/core/text/text";
import { fromStored, opaqueFromStored, storedText } from "@/server/core/stored";

/** More than anyone reads on a page, and little enough for a browser to lay out at once. */
export const EXCERPT_CHARACTERS = 200_000;

export interface Excerpt {
  /** The value itself, or the start of its text when it is cut. */
  value: Json;
  /** Set when it is cut: how many characters the whole has. */
  fullLength: number | null;
}

export function excerptOfJson(json: string, limit = EXCERPT_CHARACTERS): Excerpt {
  if (json.length <= limit) return { value: opaqueFromStored(json), fullLength: null };
  return excerptOfText(json.startsWith('"') ? fromStored(storedText, json) : json, limit);
}

export function excerptOfText(text: string, limit = EXCERPT_CHARACTERS): Excerpt {
  const fullLength = text.length > limit ? text.length : null;
  return { value: truncate(text, limit), fullLength };
}

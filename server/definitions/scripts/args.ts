import { MusterError } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import { formatBytes, isNestedTooDeeply, MAX_ARGS_BYTES, MAX_NESTING } from "./limits";

/** Input typed as text: a JSON object or array is parsed, other text stays as it is, and blank is no input. */
export function parseArgs(text: string | undefined): Json | undefined {
  if (text === undefined || text.trim() === "") return undefined;
  checkSize(text);
  const value = parseContainer(text.trim()) ?? text;
  checkArgs(value);
  return value;
}

export function checkArgs(value: Json | undefined, name = "args"): void {
  if (value === undefined) return;
  if (isNestedTooDeeply(value)) {
    throw new MusterError("too-large", `${name} is nested more than ${MAX_NESTING} levels deep. Flatten it.`);
  }
  checkSize(typeof value === "string" ? value : JSON.stringify(value), name);
}

function parseContainer(text: string): Json | undefined {
  if (!/^[[{]/.test(text)) return undefined;
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

function checkSize(text: string, name = "args"): void {
  if (Buffer.byteLength(text) <= MAX_ARGS_BYTES) return;
  throw new MusterError(
    "too-large",
    `${name} is over the limit of ${formatBytes(MAX_ARGS_BYTES)}. ${name === "args" ? "Put the data in a file and pass its path." : "Shorten it."}`,
  );
}

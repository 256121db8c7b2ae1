/** JSON as models write it. A slip with one possible meaning is mended; any other is named. */
import { errorMessage } from "@/server/core/errors";
import { type Json, parseJson } from "@/server/core/json";

/** A string may lack its end, which spares a search for one from each quote inside it. */
const STRING_OR_LAST_COMMA = /"[^"\\]*(?:\\[^][^"\\]*)*"?|,(?<![[{,]\s*,)(?=\s*[\]}])/g;
const CONTEXT_LENGTH = 30;

/** Empty when the text is no JSON. Nothing is ever added to text that was cut short. */
export function parseWrittenJson(text: string): Json[] {
  const strict = parseJson(text);
  const value = strict === undefined && /^\s*[[{]/.test(text) ? parseJson(mend(text)) : strict;
  return value === undefined ? [] : [value as Json];
}

/** Escapes line breaks and tabs in strings, and drops a comma that nothing follows. */
function mend(text: string): string {
  return text.replace(STRING_OR_LAST_COMMA, (found) =>
    found === "," ? "" : found.replace(/[\n\r\t]/g, (character) => JSON.stringify(character).slice(1, -1)),
  );
}

/** What keeps a tool call's arguments from being used, as a sentence for the model. */
export function describeBadArguments(input: Json): string {
  const text = typeof input === "string" ? input : JSON.stringify(input);
  const problem = describeBadJson(text);
  if (problem) return `The arguments are not a complete, valid JSON object. ${problem}`;
  // An object is left as text only when the reply reached its limit, and more may have been meant.
  return text.trimStart().startsWith("{")
    ? CUT_OFF
    : "The arguments must be a JSON object, with a name for each value.";
}

const CUT_OFF = "The text was cut off before its end. If it is long, do the work in smaller steps.";

/** Null when it is JSON. A model is not shown its malformed call again, so the place is quoted. */
export function describeBadJson(given: string): string | null {
  const text = mend(given).trim();
  try {
    JSON.parse(text);
    return null;
  } catch (error) {
    const message = errorMessage(error).replace(/ \(line \d+ column \d+\)/, "");
    const position = Number(/at position (\d+)/.exec(message)?.[1] ?? NaN);
    if (position >= text.length || message.includes("end of JSON")) return CUT_OFF;
    if (Number.isNaN(position)) return `${message.toWellFormed()}.`;
    const near = text.slice(Math.max(0, position - CONTEXT_LENGTH), position + CONTEXT_LENGTH).toWellFormed();
    const advice = /escape/i.test(message) ? "\nIn a JSON string, write each backslash twice." : "";
    return `${message}, near: ${near}${advice}`;
  }
}

import { splitThinking } from "@/server/core/agents/think-tags";
import { isRecord, type Json, type JsonSchema } from "@/server/core/json";
import { parseWrittenJson } from "@/server/core/text/written-json";

/** Keywords whose values are data, in which a `$ref` is no reference. */
const DATA_KEYWORDS = new Set(["const", "enum", "default", "examples"]);

/** A tool's parameters are always an object, so any other answer travels as `{value}`. */
export function wrapsAnswer(schema: JsonSchema): boolean {
  return schema.type !== "object" && !(schema.type === undefined && "properties" in schema);
}

export function submitParameters(schema: JsonSchema): JsonSchema {
  if (!wrapsAnswer(schema)) return { type: "object", ...schema };
  const { $schema, $id, $defs, definitions, ...value } = moveReferences(schema) as JsonSchema;
  const shared = { ...($defs && { $defs }), ...(definitions && { definitions }) };
  return { type: "object", properties: { value }, required: ["value"], ...shared };
}

/** Points references into the schema at its place inside the wrapper. Definitions move to the wrapper's root. */
function moveReferences(node: Json): Json {
  if (Array.isArray(node)) return node.map(moveReferences);
  if (!isRecord(node)) return node;
  const entries = Object.entries(node).map(([keyword, value]): [string, Json] => {
    if (keyword !== "$ref" || typeof value !== "string") {
      return [keyword, DATA_KEYWORDS.has(keyword) ? value : moveReferences(value)];
    }
    return [keyword, value.replace(/^#(?=$|\/(?!\$defs\/|definitions\/))/, "#/properties/value")];
  });
  return Object.fromEntries(entries);
}

/** The JSON that a final message holds: all of it, else its fenced blocks, the last first, else its last lines. */
export function jsonValuesIn(message: string): Json[] {
  // Some servers leave a model's reasoning in its text, and a draft in there is no answer.
  const { text } = splitThinking(message);
  const whole = parseWrittenJson(text);
  if (whole.length > 0) return whole;
  const fenced = fencedBlocks(text).flatMap(parseWrittenJson);
  return fenced.length > 0 ? fenced : parseWrittenJson(lastLines(text));
}

/** The part of a message that looks meant as JSON. Empty when none does. */
export function attemptedJson(text: string): string {
  const opensJson = (part: string): boolean => /^\s*(\{\s*["']|\[\s*["'{[\d])/.test(part);
  return [text, ...fencedBlocks(text), lastLines(text)].find(opensJson) ?? "";
}

function fencedBlocks(text: string): string[] {
  return text
    .split(/^[ \t]*```+[\w-]*[ \t]*\r?$/m)
    .filter((_, index) => index % 2 === 1)
    .reverse();
}

function lastLines(text: string): string {
  const start = text.search(/^[ \t]*(```\w*\s*)?[[{]/m);
  const rest = start < 0 ? "" : text.slice(start).trim();
  return rest.replace(/^```\w*/, "").replace(/```$/, "");
}

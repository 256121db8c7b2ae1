import { isRecord, type Json, type JsonSchema } from "@/server/core/json";
import {
  compilePattern,
  mapSubschemas,
  modernizeSchema,
  requiredOf,
  typesOf,
  without,
} from "@/server/core/json-schema";

export const JSON_TYPES = ["string", "number", "boolean", "object", "array", "null"];
const TYPES = [...JSON_TYPES, "integer"];

/** Keywords for which `true` and `false` are the usual spelling. Ollama and OpenAI refuse them elsewhere. */
const TAKES_BOOLEAN = /^(additionalProperties|unevaluated\w+)$/;

const isText = (value: Json): boolean => typeof value === "string";
const VALID_VALUES: [RegExp, (value: Json) => boolean][] = [
  [/^(description|title|format|\$ref|\$comment)$/, isText],
  [/^pattern$/, isPattern],
  [/^(min|max)(Length|Items|Properties|Contains)$/, (value) => Number.isInteger(value) && Number(value) >= 0],
  [/^((m|exclusiveM)(in|ax)imum|multipleOf)$/, (value) => typeof value === "number"],
  [/^(uniqueItems|deprecated|readOnly|writeOnly)$/, (value) => typeof value === "boolean"],
  [/^(required|examples)$/, Array.isArray],
  [/^(enum|allOf|anyOf|oneOf|prefixItems)$/, (value) => Array.isArray(value) && value.length > 0],
  [/^(properties|patternProperties|\$defs|definitions|dependent\w+)$/, isRecord],
];

/**
 * A valid schema of draft 2020-12, whatever was given. Nobody checks an MCP server's schemas before the provider
 * does, and it refuses the whole request for one slip.
 */
export function tidySchema(schema: JsonSchema): JsonSchema {
  return tidy(modernizeSchema(schema));
}

function tidy(given: JsonSchema): JsonSchema {
  const valid = Object.entries(given).filter(
    ([keyword, value]) => VALID_VALUES.find(([keywords]) => keywords.test(keyword))?.[1](value) ?? true,
  );
  const schema = mapSubschemas(without(Object.fromEntries(valid), "nullable", "additionalItems"), tidyPart);
  const named = typesOf(given).map((type) => type.toLowerCase());
  const types = [...new Set([...named, ...(given.nullable === true ? ["null"] : [])])];
  if (named.length === 0 || !named.every((type) => TYPES.includes(type))) delete schema.type;
  else schema.type = asType(types);
  if (schema.required) schema.required = [...new Set(requiredOf(schema))];
  return schema;
}

function tidyPart(part: Json, keyword: string): Json {
  if (isRecord(part)) return tidy(part);
  if (typeof part === "boolean" && TAKES_BOOLEAN.test(keyword)) return part;
  if (typeof part === "string" && TYPES.includes(part)) return { type: part };
  return part === false ? { not: {} } : {};
}

export function asType(types: string[]): Json {
  const [only, ...others] = types;
  return only !== undefined && others.length === 0 ? only : types;
}

function isPattern(value: Json): boolean {
  try {
    return typeof value === "string" && Boolean(compilePattern(value));
  } catch {
    return false;
  }
}

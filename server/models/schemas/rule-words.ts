import type { Json, JsonSchema } from "@/server/core/json";
import { without } from "@/server/core/json-schema";
import { truncate } from "@/server/core/text/text";

const MAX_QUOTE_LENGTH = 4000;

/** `%` stands for the keyword's value. A keyword that is not here, such as `title`, rules nothing out. */
const WORDS = new Map(
  Object.entries({
    minLength: "Length in characters: at least %.",
    maxLength: "Length in characters: at most %.",
    pattern: "Must match the regular expression %",
    format: "Format: %.",
    minimum: "At least %.",
    maximum: "At most %.",
    exclusiveMinimum: "More than %.",
    exclusiveMaximum: "Less than %.",
    multipleOf: "A multiple of %.",
    enum: "One of %.",
    const: "Exactly %.",
    default: "The default is %.",
    examples: "Examples: %.",
    minItems: "Number of items: at least %.",
    maxItems: "Number of items: at most %.",
    uniqueItems: "No item may occur twice.",
    prefixItems: "The first items must fit these schemas, in order: %.",
    contains: "Some item must fit the schema %.",
    minContains: "Number of such items: at least %.",
    maxContains: "Number of such items: at most %.",
    unevaluatedItems: "Any other item must fit the schema %.",
    properties: "Also has these properties: %.",
    required: "These properties are required: %.",
    minProperties: "Number of properties: at least %.",
    maxProperties: "Number of properties: at most %.",
    additionalProperties: "Any other property must fit the schema %.",
    unevaluatedProperties: "Any other property must fit the schema %.",
    patternProperties: "Properties whose names match these patterns must fit their schemas: %.",
    propertyNames: "Each property's name must fit the schema %.",
    dependentRequired: "Each of these properties requires those listed with it: %.",
    dependentSchemas: "With each of these properties, the object must fit its schema: %.",
    dependencies: "Each of these properties requires what is given with it: %.",
    anyOf: "Must fit at least one of these schemas: %.",
    oneOf: "Must fit exactly one of these schemas: %.",
    not: "Must not fit the schema %.",
    if: "The condition is the schema %.",
    then: "If the condition is met, must fit the schema %.",
    else: "If the condition is not met, must fit the schema %.",
  }),
);

/** Null for a keyword, or a value of it, that is not worth the model's attention. */
export function ruleInWords(keyword: string, value: Json): string | null {
  if (/^(additional|unevaluated)/.test(keyword) && typeof value === "boolean")
    return value ? null : `No other ${keyword.endsWith("Items") ? "items" : "properties"}.`;
  if (keyword === "uniqueItems" && value === false) return null;
  // Zod gives every integer these bounds.
  if (keyword.endsWith("imum") && Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER) return null;
  const isText = keyword === "pattern" || keyword === "format";
  const quote = truncate(isText ? (value as string) : JSON.stringify(value), MAX_QUOTE_LENGTH);
  return WORDS.get(keyword)?.replace("%", () => quote) ?? null;
}

export function withWords(schema: JsonSchema, ...sentences: (Json | undefined)[]): JsonSchema {
  const lines = [schema.description, ...sentences].filter((line) => typeof line === "string" && line !== "");
  return lines.length > 0 ? { ...schema, description: [...new Set(lines as string[])].join("\n") } : schema;
}

/** Takes keywords out of a schema, and says in its description what they asked for. */
export function putInWords(schema: JsonSchema, keywords: string[]): JsonSchema {
  const rules = Object.entries(schema).filter(([keyword]) => keywords.includes(keyword));
  return withWords(without(schema, ...keywords), ...rules.map((rule) => ruleInWords(...rule)));
}

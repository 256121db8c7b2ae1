import { isRecord, type Json, type JsonSchema } from "./json";

const ONE_SCHEMA = [
  "items",
  "additionalItems",
  "additionalProperties",
  "contains",
  "propertyNames",
  "not",
  "if",
  "then",
  "else",
  "unevaluatedItems",
  "unevaluatedProperties",
];
const SCHEMA_LISTS = ["allOf", "anyOf", "oneOf", "prefixItems"];
const SCHEMA_MAPS = ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas"];
const IGNORED = ["$schema", "$async", "id"];

export function asSchema(value: Json | undefined): JsonSchema {
  return isRecord(value) ? value : {};
}

export function asList(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function asNumber(value: Json | undefined): number | undefined {
  return typeof value === "number" ? value : undefined;
}

export function allowsNothing(schema: Json | undefined): boolean {
  const { not } = asSchema(schema);
  return schema === false || (isRecord(not) && Object.keys(not).length === 0);
}

export function typesOf(schema: JsonSchema): string[] {
  return [schema.type].flat().filter((type) => typeof type === "string");
}

export function requiredOf(schema: JsonSchema): string[] {
  return asList(schema.required).filter((name) => typeof name === "string");
}

/** Many patterns in use, such as `[\w\-]\:`, are valid only without the Unicode flag. */
export function compilePattern(pattern: string): RegExp {
  try {
    return new RegExp(pattern, "u");
  } catch {
    return new RegExp(pattern);
  }
}

/** Rewrites the spellings of older drafts and of OpenAPI as those of draft 2020-12. */
export function modernizeSchema(schema: JsonSchema): JsonSchema {
  const given = Object.entries(schema).filter(
    ([keyword, value]) => !IGNORED.includes(keyword) && (value !== null || keyword === "const"),
  );
  const modern = mapSubschemas(Object.fromEntries(given), (part) =>
    isRecord(part) ? modernizeSchema(part) : part,
  );
  if (typeof modern.type === "string") modern.type = modern.type.toLowerCase();
  if (Array.isArray(modern.items)) {
    modern.prefixItems = modern.items;
    modern.items = modern.additionalItems ?? true;
  }
  // Ajv refuses an empty enum, but one built from an empty list is harmless where the value may be left out.
  if (Array.isArray(modern.enum) && modern.enum.length === 0) return { not: {} };
  if (typesOf(modern).length === 0) delete modern.nullable;
  if (typeof modern.required === "boolean") delete modern.required;
  const flagged = Object.entries(asSchema(schema.properties)).filter(
    ([, field]) => asSchema(field).required === true,
  );
  if (flagged.length > 0)
    modern.required = [...new Set([...requiredOf(modern), ...flagged.map(([name]) => name)])];
  if (modern.exclusiveMinimum === true) modern.exclusiveMinimum = modern.minimum ?? false;
  if (modern.exclusiveMaximum === true) modern.exclusiveMaximum = modern.maximum ?? false;
  if (modern.exclusiveMinimum === false) delete modern.exclusiveMinimum;
  if (modern.exclusiveMaximum === false) delete modern.exclusiveMaximum;
  return modern;
}

/** A copy in which each schema directly inside this one is changed. Data, such as an `enum`, is left alone. */
export function mapSubschemas(schema: JsonSchema, change: (part: Json, keyword: string) => Json): JsonSchema {
  return mapValues(schema, (value, keyword) => {
    if (ONE_SCHEMA.includes(keyword) || SCHEMA_LISTS.includes(keyword)) {
      return Array.isArray(value) ? value.map((part) => change(part, keyword)) : change(value, keyword);
    }
    if (!SCHEMA_MAPS.includes(keyword) || !isRecord(value)) return value;
    return mapValues(value, (part) => change(part, keyword));
  });
}

export function mapValues(record: JsonSchema, change: (value: Json, name: string) => Json): JsonSchema {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}

export function without(record: JsonSchema, ...names: string[]): JsonSchema {
  return Object.fromEntries(Object.entries(record).filter(([name]) => !names.includes(name)));
}

/** What a `$ref` such as `#/$defs/finding` points to. Undefined when it is no pointer, or points nowhere. */
export function followPointer(root: JsonSchema, reference: string): Json | undefined {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  let target: Json | undefined = root;
  for (const segment of reference.split("/").slice(1)) {
    const name = decodeSegment(segment);
    if (Array.isArray(target)) target = target[Number(name)];
    else target = isRecord(target) && Object.hasOwn(target, name) ? target[name] : undefined;
  }
  return target;
}

function decodeSegment(segment: string): string {
  const unescaped = segment.replaceAll("~1", "/").replaceAll("~0", "~");
  try {
    return decodeURIComponent(unescaped);
  } catch {
    return unescaped;
  }
}

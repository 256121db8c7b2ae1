import { isRecord, type Json, type JsonSchema } from "@/server/core/json";
import type { AgentRequest } from "@/server/core/runs/script-protocol";
import { placeholderNumber, placeholderText } from "./placeholder-scalars";
import {
  allowsNothing,
  asList,
  asNumber,
  asSchema,
  modernizeSchema,
  requiredOf,
  typesOf,
} from "@/server/core/json-schema";

/** Past either of these, only what the schema requires is filled in, so that a recursive schema ends. */
const FULL_DEPTH = 8;
const FULL_VALUES = 2000;
/** Past either of these, the schema requires more than is worth making. */
const MAX_DEPTH = 100;
const MAX_VALUES = 50_000;
const CHARACTERS_PER_VALUE = 50;

interface Place {
  name: string;
  depth: number;
  /** Tells apart the items of an array that must be unique. */
  variant: number;
}

/**
 * What a dry run gives in place of an agent's answer. `ordinal` keeps the strings of different calls distinct.
 * With `dryRounds`, arrays are as short as they may be, and each such round tries the next choice and boolean.
 */
export function placeholderAnswer(request: AgentRequest, ordinal: number, { dryRounds = 0 } = {}): Json {
  if (!request.schema) return `Placeholder answer ${ordinal} of a dry run. No model was asked.`;
  const root = modernizeSchema(request.schema);
  let values = 0;
  let texts = 0;

  function fill(given: Json | undefined, place: Place): Json {
    if (++values > MAX_VALUES || place.depth > MAX_DEPTH) return null;
    const isFull = place.depth < FULL_DEPTH && values < FULL_VALUES;
    const schema = flatten(asSchema(given), root, isFull);
    if (schema.const !== undefined) return schema.const;
    const choices = asList(schema.enum);
    if (choices.length > 0) return choices[place.variant % choices.length] ?? null;
    switch (chooseType(schema, isFull)) {
      case "object":
        return fillObject(schema, place, isFull);
      case "array":
        return fillArray(schema, place, isFull);
      case "integer":
      case "number":
        return placeholderNumber(schema, place.variant);
      case "boolean":
        return place.variant % 2 === 0;
      case "null":
        return null;
      default:
        return fillText(schema, place);
    }
  }

  function fillText(schema: JsonSchema, place: Place): string {
    const text = placeholderText(schema, place.name, ordinal, ++texts);
    values += Math.floor(text.length / CHARACTERS_PER_VALUE);
    return text;
  }

  function fillObject(schema: JsonSchema, place: Place, isFull: boolean): Json {
    const properties = asSchema(schema.properties);
    const optional = isFull ? Object.keys(properties).filter((name) => !allowsNothing(properties[name])) : [];
    const required = new Set(requiredOf(schema));
    const names = new Set([...optional, ...required]);
    for (const name of optional.toReversed()) {
      if (names.size > (asNumber(schema.maxProperties) ?? Infinity) && !required.has(name))
        names.delete(name);
    }
    const least = Math.min(asNumber(schema.minProperties) ?? 0, MAX_VALUES);
    for (let index = 1; names.size < least; index++) names.add(`placeholder${index}`);
    const entries = [...names].map((name): [string, Json] => {
      const property = Object.hasOwn(properties, name) ? properties[name] : schema.additionalProperties;
      return [name, fill(property, { ...place, name, depth: place.depth + 1 })];
    });
    return Object.fromEntries(entries);
  }

  function fillArray(schema: JsonSchema, place: Place, isFull: boolean): Json {
    const prefix = asList(schema.prefixItems);
    const item = schema.contains ? merge(asSchema(schema.items), asSchema(schema.contains)) : schema.items;
    const isUnique = schema.uniqueItems === true;
    const distinct = (isUnique && asList(flatten(asSchema(item), root, isFull).enum).length) || Infinity;
    const wanted = Math.max(
      asNumber(schema.minItems) ?? 0,
      prefix.length || (isFull && dryRounds === 0 ? 2 : 0),
    );
    const most = allowsNothing(item) ? prefix.length : (asNumber(schema.maxItems) ?? Infinity);
    return Array.from({ length: Math.min(wanted, most, distinct, MAX_VALUES - values) }, (_, index) =>
      fill(prefix[index] ?? item, {
        ...place,
        depth: place.depth + 1,
        variant: isUnique ? index : place.variant,
      }),
    );
  }

  return fill(root, { name: "text", depth: 0, variant: dryRounds });
}

function chooseType(schema: JsonSchema, isFull: boolean): string {
  const types = typesOf(schema);
  if (!isFull && types.includes("null")) return "null";
  const named = types.find((type) => type !== "null") ?? types[0];
  if (named) return named;
  if (schema.properties ?? schema.required) return "object";
  if (schema.items ?? schema.prefixItems) return "array";
  return (schema.minimum ?? schema.maximum) === undefined ? "string" : "number";
}

/** Folds `$ref`, `allOf` and one branch of each choice into a single schema. */
function flatten(given: JsonSchema, root: JsonSchema, isFull: boolean): JsonSchema {
  let flat: JsonSchema = {};
  const parts = new Set([given]);
  for (const { $ref, allOf, anyOf, oneOf, ...own } of parts) {
    flat = merge(flat, own);
    const branches = [anyOf, oneOf].map((choice) => chooseBranch(asList(choice), isFull));
    for (const part of [resolve($ref, root), ...asList(allOf), ...branches])
      if (isRecord(part)) parts.add(part);
  }
  return flat;
}

function chooseBranch(branches: Json[], isFull: boolean): Json | undefined {
  const isNull = (branch: Json): boolean => asSchema(branch).type === "null";
  const isLeaf = (branch: Json): boolean => !JSON.stringify(branch).includes('"$ref"');
  return branches.find(isFull ? (branch) => !isNull(branch) : isLeaf) ?? branches[0];
}

function resolve(ref: Json | undefined, root: JsonSchema): Json | undefined {
  if (typeof ref !== "string") return undefined;
  const names = decodeURIComponent(ref.slice(ref.indexOf("#") + 1))
    .split("/")
    .slice(1);
  return names.reduce<Json | undefined>(
    (value, name) =>
      Array.isArray(value)
        ? value[Number(name)]
        : asSchema(value)[name.replaceAll("~1", "/").replaceAll("~0", "~")],
    root,
  );
}

function merge(first: JsonSchema, second: JsonSchema): JsonSchema {
  const merged = { ...first, ...second };
  if (first.required && second.required) merged.required = [...requiredOf(first), ...requiredOf(second)];
  if (first.properties && second.properties) {
    const [earlier, later] = [asSchema(first.properties), asSchema(second.properties)];
    const both = Object.entries(later).map(([name, part]): [string, Json] => [
      name,
      Object.hasOwn(earlier, name) ? { allOf: [earlier[name] ?? true, part] } : part,
    ]);
    merged.properties = { ...earlier, ...Object.fromEntries(both) };
  }
  return merged;
}

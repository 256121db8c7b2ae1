import type { Json, JsonSchema } from "@/server/core/json";
import { allowsNothing, asList, asNumber, asSchema, requiredOf, typesOf } from "@/server/core/json-schema";

/** Why no value can fit a schema, or undefined. It finds the usual slips, and never blames a schema that can be met. */
export function findContradiction(given: Json | undefined, path = "answer"): string | undefined {
  if (allowsNothing(given)) return `${path} allows no value (is its enum empty?)`;
  const schema = asSchema(given);
  if (schema.nullable === true) return undefined;
  const types = typesOf(schema);
  const within = (part: Json): string | undefined => findContradiction(part, path);
  return (
    inChoices(schema, path) ??
    ifAll(types.map((type) => inType(schema, type, path))) ??
    asList(schema.allOf).map(within).find(Boolean) ??
    ifAll(asList(schema.anyOf).map(within)) ??
    ifAll(asList(schema.oneOf).map(within))
  );
}

function ifAll(contradictions: (string | undefined)[]): string | undefined {
  return contradictions.every(Boolean) ? contradictions[0] : undefined;
}

function inChoices(schema: JsonSchema, path: string): string | undefined {
  const choices = schema.const === undefined ? schema.enum : [schema.const];
  if (!Array.isArray(choices)) return undefined;
  const types = typesOf(schema);
  if (types.length === 0 || choices.some((choice) => types.some((type) => hasType(choice, type))))
    return undefined;
  return `none of the values allowed for ${path} is of type ${types.join(" or ")}`;
}

function hasType(value: Json, type: string): boolean {
  if (type === "integer") return Number.isInteger(value);
  return type === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

function inType(schema: JsonSchema, type: string, path: string): string | undefined {
  const crossed = (low: string, high: string): string | undefined =>
    (asNumber(schema[low]) ?? -Infinity) > (asNumber(schema[high]) ?? Infinity)
      ? `${path} has ${low} above ${high}`
      : undefined;
  switch (type) {
    case "string":
      return crossed("minLength", "maxLength");
    case "number":
    case "integer":
      return crossed("minimum", "maximum") ?? inRange(schema, type, path);
    case "array": {
      const needsItems = (asNumber(schema.minItems) ?? 0) > asList(schema.prefixItems).length;
      return (
        crossed("minItems", "maxItems") ??
        (needsItems ? findContradiction(schema.items, `${path}[]`) : undefined)
      );
    }
    case "object":
      return crossed("minProperties", "maxProperties") ?? inRequired(schema, path);
    default:
      return undefined;
  }
}

function inRange(schema: JsonSchema, type: string, path: string): string | undefined {
  const [low, above] = [
    asNumber(schema.minimum) ?? -Infinity,
    asNumber(schema.exclusiveMinimum) ?? -Infinity,
  ];
  const [high, below] = [asNumber(schema.maximum) ?? Infinity, asNumber(schema.exclusiveMaximum) ?? Infinity];
  const isEmpty =
    type === "integer"
      ? Math.max(Math.ceil(low), Math.floor(above) + 1) > Math.min(Math.floor(high), Math.ceil(below) - 1)
      : above >= Math.min(high, below) || low >= below;
  return isEmpty ? `no ${type} lies within the bounds of ${path}` : undefined;
}

function inRequired(schema: JsonSchema, path: string): string | undefined {
  const properties = asSchema(schema.properties);
  const isClosed = schema.additionalProperties === false && schema.patternProperties === undefined;
  const inProperty = (name: string): string | undefined => {
    if (Object.hasOwn(properties, name)) return findContradiction(properties[name], `${path}.${name}`);
    return isClosed
      ? `${path} requires "${name}", which is not among its properties, and allows no others`
      : undefined;
  };
  return requiredOf(schema).map(inProperty).find(Boolean);
}

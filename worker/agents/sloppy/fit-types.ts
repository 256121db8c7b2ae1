import { isRecord, type Json, type JsonSchema } from "@/server/core/json";
import {
  asList,
  asSchema,
  followPointer,
  modernizeSchema,
  requiredOf,
  typesOf,
} from "@/server/core/json-schema";
import { isNestedTooDeeply } from "@/server/definitions/scripts/limits";
import { parseWrittenJson } from "@/server/core/text/written-json";

/** Unions and references within one another, beyond which anything counts as allowed. */
const MAX_DEPTH = 8;

/**
 * Mends the two slips whose meaning the schema makes plain: a value that is sent as its JSON text where no text
 * is allowed, and null for a property that is meant to be left out. The result still has to be checked.
 */
export function fitTypes(value: Json, schema: JsonSchema): Json {
  if (isNestedTooDeeply(value)) return value;
  const root = modernizeSchema(schema);
  return new Fitter(root).fit(value, root);
}

/** False only when the schema's types rule the value out, whatever its other keywords say. */
export function allowsTypeOf(value: Json, schema: JsonSchema): boolean {
  const root = modernizeSchema(schema);
  return new Fitter(root).allows(root, typeOf(value));
}

class Fitter {
  constructor(private readonly root: JsonSchema) {}

  fit(given: Json, schema: JsonSchema): Json {
    const value =
      typeof given === "string" && !this.allows(schema, "string") ? this.read(given, schema) : given;
    if (typeof value !== "object" || value === null) return value;
    const shapes = this.shapesOf(schema).filter((shape) => this.allows(shape, typeOf(value)));
    if (Array.isArray(value))
      return value.map((item, index) =>
        this.fit(item, either(shapes.map((shape) => asList(shape.prefixItems)[index] ?? shape.items))),
      );
    const entries = Object.entries(value).flatMap(([name, member]): [string, Json][] => {
      const part = either(shapes.map((shape) => schemaOfProperty(shape, name)));
      const isOptional = !shapes.some((shape) => requiredOf(shape).includes(name));
      return member === null && isOptional && !this.allows(part, "null")
        ? []
        : [[name, this.fit(member, part)]];
    });
    return Object.fromEntries(entries);
  }

  allows(schema: JsonSchema, type: string, depth = 0): boolean {
    const allows = (part: Json | undefined): boolean => this.allows(asSchema(part), type, depth + 1);
    const types = typesOf(schema).map((name) => (name === "integer" ? "number" : name));
    const values = "const" in schema ? [schema.const ?? null] : asList(schema.enum);
    if (depth > MAX_DEPTH || (type === "null" && schema.nullable === true)) return true;
    return (
      [types, values.map(typeOf)].every((named) => named.length === 0 || named.includes(type)) &&
      [asList(schema.anyOf), asList(schema.oneOf)].every(
        (branches) => branches.length === 0 || branches.some(allows),
      ) &&
      [...asList(schema.allOf), ...this.targetOf(schema)].every(allows)
    );
  }

  private read(text: string, schema: JsonSchema): Json {
    const [value] = parseWrittenJson(text);
    if (value === undefined || isNestedTooDeeply(value) || !this.allows(schema, typeOf(value))) return text;
    // A long id loses digits as a number.
    const losesDigits = typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
    return losesDigits ? text : value;
  }

  /** The schema, and every one that it combines or refers to. */
  private shapesOf(schema: JsonSchema): JsonSchema[] {
    const shapes = new Set([schema]);
    for (const shape of shapes) {
      const parts = [shape.allOf, shape.anyOf, shape.oneOf].flatMap(asList);
      for (const part of [...parts, ...this.targetOf(shape)]) if (isRecord(part)) shapes.add(part);
    }
    return [...shapes];
  }

  private targetOf({ $ref }: JsonSchema): Json[] {
    return typeof $ref === "string" ? [followPointer(this.root, $ref) ?? {}] : [];
  }
}

function schemaOfProperty(shape: JsonSchema, name: string): Json | undefined {
  const properties = asSchema(shape.properties);
  if (Object.hasOwn(properties, name)) return properties[name];
  return isRecord(shape.additionalProperties) && !shape.patternProperties
    ? shape.additionalProperties
    : undefined;
}

function either(schemas: (Json | undefined)[]): JsonSchema {
  return { anyOf: schemas.filter((schema) => schema !== undefined) };
}

function typeOf(value: Json): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

/** Says with one schema what several said. The result may allow more than they did, and then says so in words. */
import { isDeepStrictEqual } from "node:util";
import type { Json, JsonSchema } from "@/server/core/json";
import { asList, asSchema, mapValues, requiredOf, typesOf, without } from "@/server/core/json-schema";
import { putInWords, ruleInWords, withWords } from "./rule-words";
import { asType } from "./tidy-schema";

export const UNIONS = ["anyOf", "oneOf"];

export function mergeAllOf(schema: JsonSchema): JsonSchema {
  const parts = asList(schema.allOf).map((part) => mergeAllOf(asSchema(part)));
  return parts.reduce(mergeBoth, without(schema, "allOf"));
}

function mergeBoth(first: JsonSchema, second: JsonSchema): JsonSchema {
  let merged = { ...second, ...first };
  for (const [keyword, value] of Object.entries(second)) {
    const own = first[keyword];
    if (own === undefined || isDeepStrictEqual(own, value)) continue;
    if (keyword === "properties") merged.properties = mergeProperties(asSchema(own), asSchema(value));
    else if (keyword === "items") merged.items = { allOf: [own, value] };
    else if (keyword === "required") merged.required = distinct([...asList(own), ...asList(value)]);
    else if (keyword === "type") merged.type = commonType(first, second) ?? own;
    else merged = withWords(merged, keyword === "description" ? value : ruleInWords(keyword, value));
  }
  return merged;
}

function mergeProperties(first: JsonSchema, second: JsonSchema): JsonSchema {
  return mapValues({ ...first, ...second }, (schema, name) =>
    Object.hasOwn(first, name) && Object.hasOwn(second, name)
      ? { allOf: [asSchema(first[name]), schema] }
      : schema,
  );
}

function commonType(first: JsonSchema, second: JsonSchema): Json | undefined {
  const allows = (schema: JsonSchema, type: string): boolean =>
    typesOf(schema).some((own) => own === type || (own === "number" && type === "integer"));
  const common = distinct([...typesOf(first), ...typesOf(second)]).filter(
    (type) => allows(first, type) && allows(second, type),
  );
  return common.length > 0 ? asType(common) : undefined;
}

/** One object with the properties of every branch, which requires only what all of them require. */
export function flattenUnions(given: JsonSchema): JsonSchema {
  const schema = mergeAllOf(given);
  return UNIONS.filter((keyword) => keyword in schema).reduce(flattenUnion, schema);
}

function flattenUnion(schema: JsonSchema, keyword: string): JsonSchema {
  const branches = asList(schema[keyword]).map((branch) => flattenUnions(asSchema(branch)));
  const options = new Map<string, Json[]>();
  for (const branch of branches) {
    const unlisted = requiredOf(branch).filter((name) => !options.has(name));
    for (const name of unlisted) options.set(name, []);
    for (const [name, option] of Object.entries(asSchema(branch.properties)))
      options.set(name, [...(options.get(name) ?? []), option]);
  }
  const own = asSchema(schema.properties);
  const added = [...options].filter(([name]) => !Object.hasOwn(own, name));
  const properties = { ...own, ...Object.fromEntries(added.map(([name, all]) => [name, anyOf(all)])) };
  const always = [...options.keys()].filter((name) =>
    branches.every((branch) => requiredOf(branch).includes(name)),
  );
  const required = distinct([...requiredOf(schema), ...always]);
  return {
    ...putInWords(schema, [keyword]),
    ...(added.length > 0 && { properties }),
    ...(required.length > 0 && { required }),
  };
}

export function anyOf(schemas: Json[]): JsonSchema {
  const options = distinct(schemas);
  return options.length > 1 ? { anyOf: options } : asSchema(options[0]);
}

export function distinct<Value extends Json>(values: Value[]): Value[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

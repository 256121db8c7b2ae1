/** What real services refuse in a tool's schema, each in about the words of its own error. */
import { Ajv2020 } from "ajv/dist/2020.js";
import type { WireTool } from "./script";

type Rule = (schema, isRoot: boolean) => string | false | undefined;

const ajv = new Ajv2020({ strict: false });
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const typesOf = (schema) => [schema.type ?? []].flat();

const anthropic: Rule[] = [
  (schema, isRoot) =>
    isRoot &&
    (schema.oneOf || schema.anyOf || schema.allOf) &&
    "does not support oneOf, allOf, or anyOf at the top level",
  (schema, isRoot) =>
    isRoot &&
    !ajv.validateSchema({ ...schema, $schema: undefined }) &&
    "must match JSON Schema draft 2020-12",
  (schema, isRoot) =>
    isRoot &&
    Object.keys(schema.properties ?? {}).some((name) => !/^[\w.-]{1,64}$/.test(name)) &&
    "Property keys should match pattern",
];

const openai: Rule[] = [
  (schema, isRoot) =>
    isRoot &&
    ["oneOf", "anyOf", "allOf", "enum", "not"].some((keyword) => keyword in schema) &&
    "must not have oneOf/anyOf/allOf/enum/not at the top level",
  (schema, isRoot) => isRoot && !schema.properties && "object schema missing properties",
  (schema) => typesOf(schema).includes("array") && !isObject(schema.items) && "array schema missing items",
  (schema) => /\(\?<?[=!]|\\p\{/.test(schema.pattern ?? "") && "pattern is not a 'regex'",
];

const GEMINI_FIELDS = /^(type|format|description|nullable|enum|items|properties|required|anyOf|minLength)$/;
const gemini: Rule[] = [
  (schema) =>
    Object.keys(schema).some((keyword) => !GEMINI_FIELDS.test(keyword)) && "Unknown name: cannot find field",
  (schema) =>
    schema.anyOf && Object.keys(schema).length > 1 && "when using any_of, it must be the only field set",
  (schema) => !schema.anyOf && typeof schema.type !== "string" && "didn't specify the schema type field",
  (schema) =>
    (schema.type === "array") !== isObject(schema.items) &&
    "items: missing field, or only allowed for ARRAY type",
  (schema) =>
    schema.enum &&
    (schema.type !== "string" || schema.enum.includes("")) &&
    "enum: only allowed for STRING type, and cannot be empty",
  (schema) =>
    schema.required?.some((name) => !Object.hasOwn(schema.properties ?? {}, name)) &&
    "required: property is not defined",
  (schema) =>
    schema.type === "string" &&
    schema.format &&
    schema.format !== "date-time" &&
    "format: only 'date-time' is supported",
];

/** llama.cpp's grammar converter and parser, then Ollama's structs and templates. */
const local: Rule[] = [
  (schema) =>
    "pattern" in schema &&
    !/^\^.*\$$/s.test(schema.pattern) &&
    "Pattern must start with '^' and end with '$'",
  (schema) =>
    /\\[dwsbDWSp/-]|\(\?/.test(schema.pattern ?? "") && "failed to parse grammar: unknown escape or group",
  (schema) =>
    [schema.minLength, schema.maxLength, schema.minItems * 3, schema.maxItems * 3].some(
      (bound) => bound >= 2000,
    ) && "failed to parse grammar: number of repetitions exceeds sane defaults",
  (schema) => schema.$ref && "Unsupported ref",
  (schema) =>
    typesOf(schema).some((type) => !/^(string|number|integer|boolean|object|array|null)$/.test(type)) &&
    "Unrecognized schema",
  (schema) =>
    "required" in schema &&
    !Array.isArray(schema.required) &&
    "cannot unmarshal into Go struct field required of type []string",
  (schema) =>
    "properties" in schema &&
    !(isObject(schema.properties) && Object.values(schema.properties).every(isObject)) &&
    "cannot unmarshal into Go struct field properties of type api.ToolProperty",
  (schema) => !schema.type && !schema.anyOf && "template: at <index $prop.Type 0>: slice index out of range",
];

const SERVICES = { anthropic, openai, gemini, local };
export type Service = keyof typeof SERVICES;

/** Undefined when the service takes every tool. */
export function refuseTools(service: Service, tools: WireTool[]) {
  for (const { name, parameters } of tools) {
    for (const schema of parameters ? schemasIn(parameters) : []) {
      const problem = SERVICES[service].map((rule) => rule(schema, schema === parameters)).find(Boolean);
      if (problem) return `Invalid schema for function '${name}': ${problem}`;
    }
  }
}

function schemasIn(schema) {
  const maps = [schema.properties, schema.$defs, schema.definitions].flatMap((map) =>
    Object.values(map ?? {}),
  );
  const parts = [
    schema.items,
    schema.additionalProperties,
    schema.prefixItems,
    schema.anyOf,
    schema.oneOf,
    schema.allOf,
  ];
  return [schema, ...[...maps, ...parts.flat()].filter(isObject).flatMap(schemasIn)];
}

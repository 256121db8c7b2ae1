import { isRecord, type Json, type JsonSchema } from "@/server/core/json";
import {
  allowsNothing,
  asList,
  asSchema,
  mapSubschemas,
  mapValues,
  requiredOf,
  typesOf,
  without,
} from "@/server/core/json-schema";
import { canSend, type Dialect, isPlainName } from "./dialect";
import { anyOf, distinct, flattenUnions, mergeAllOf, UNIONS } from "./merge-schemas";
import { hasOnlyPlainReferences, inlineReferences } from "./references";
import { putInWords, ruleInWords, withWords } from "./rule-words";
import { asType, JSON_TYPES, tidySchema } from "./tidy-schema";

const REFUSED_AT_ROOT = ["$ref", "allOf", ...UNIONS, "enum", "const", "not"];
const OF_OBJECTS = ["properties", "required", "additionalProperties"];
const OF_ARRAYS = ["items", "prefixItems"];
/** These can call for properties that are not listed, which a grammar would not let the model write. */
const BRING_PROPERTIES = [
  "then",
  "else",
  "dependentSchemas",
  "dependentRequired",
  "dependencies",
  "minProperties",
];
const LIMITS = /^(pattern|format|uniqueItems|(min|max|exclusive)\w+)$/;

export interface AdaptedSchema {
  parameters: JsonSchema;
  /** For the tool's description: what a server may not show the model, although it was sent. */
  notes: string[];
}

/** A tool's parameters as a service takes them. A rule that cannot be sent is stated in a description. */
export function adaptSchema(given: JsonSchema, dialect: Dialect): AdaptedSchema {
  const tidy = tidySchema(given);
  const keepsReferences =
    dialect.subset === "whole" &&
    !REFUSED_AT_ROOT.some((keyword) => keyword in tidy) &&
    hasOnlyPlainReferences(tidy);
  const root = asRoot(keepsReferences ? tidy : inlineReferences(tidy), dialect);
  const adapted = dialect.subset === "whole" ? adaptWhole(root, dialect) : simplify(root, dialect);
  // Ollama drops the root's description, and in many releases every limit too.
  const isGrammar = dialect.subset === "grammar";
  const saysMore = isGrammar || adapted.description !== tidy.description;
  const notes = [...(saysMore ? [adapted.description] : []), ...(isGrammar ? listLimits(adapted, "") : [])];
  const parameters = withWords(
    { ...without(adapted, "description"), properties: asSchema(adapted.properties) },
    tidy.description,
  );
  return { parameters, notes: distinct(notes.filter((note) => typeof note === "string")) };
}

/** Every service wants a plain object at the root. */
function asRoot(schema: JsonSchema, dialect: Dialect): JsonSchema {
  const root: JsonSchema = { ...putInWords(flattenUnions(schema), REFUSED_AT_ROOT), type: "object" };
  // A grammar reads the empty list of properties, which services ask for, as a ban on all.
  if (dialect.subset === "grammar" && !root.properties && !root.required) root.additionalProperties ??= true;
  const properties = asSchema(root.properties);
  const odd = [...Object.keys(properties), ...requiredOf(root)].filter((name) => !isPlainName(name));
  if (!dialect.needsPlainNames || odd.length === 0) return root;
  const plain = without(properties, ...odd);
  const required = requiredOf(root).filter(isPlainName);
  return withWords(
    { ...root, properties: plain, required, additionalProperties: true },
    ruleInWords("properties", without(properties, ...Object.keys(plain))),
    root.required && ruleInWords("required", root.required),
  );
}

function adaptWhole(given: JsonSchema, dialect: Dialect): JsonSchema {
  const schema = mapSubschemas(given, (part) => (isRecord(part) ? adaptWhole(part, dialect) : part));
  if (typesOf(schema).includes("array")) schema.items ??= {};
  return putUnsendableInWords(schema, dialect);
}

/** Down to types, properties, items and bare unions, with the few limits that the dialect has. */
function simplify(given: JsonSchema, dialect: Dialect): JsonSchema {
  const merged = mergeAllOf(given);
  const union = UNIONS.find((keyword) => keyword in merged);
  const hasShape = [...OF_OBJECTS, ...OF_ARRAYS].some((keyword) => keyword in merged);
  if (union && !hasShape) return simplifyUnion(merged, union, dialect);

  let schema = withType(flattenUnions(merged), dialect);
  const types = typesOf(schema);
  if (dialect.subset === "gemini" && types.filter((type) => type !== "null").length > 1)
    return simplifyUnion(
      { ...without(schema, "type"), anyOf: types.map((type) => ({ type })) },
      "anyOf",
      dialect,
    );
  schema = types.includes("object") ? simplifyObject(schema, dialect) : without(schema, ...OF_OBJECTS);
  schema = types.includes("array") ? simplifyArray(schema, dialect) : without(schema, ...OF_ARRAYS);
  return putUnsendableInWords(schema, dialect);
}

/** llama.cpp ignores what stands beside a union, and Gemini refuses it, so it goes into each branch. */
function simplifyUnion(schema: JsonSchema, keyword: string, dialect: Dialect): JsonSchema {
  const others = UNIONS.filter((other) => other !== keyword);
  const { description, ...shared } = putInWords(without(schema, keyword), others);
  const branches = asList(schema[keyword])
    .filter((branch) => !allowsNothing(branch))
    .map((branch) => simplify({ allOf: [branch, shared] }, dialect))
    .flatMap((branch) => (branch.anyOf ? asList(branch.anyOf).map(asSchema) : [branch]));
  const [first = simplify(shared, dialect), ...rest] = branches.filter(({ type }) => type !== "null");
  const isNullable = branches.some(({ type }) => type === "null");
  if (dialect.subset !== "gemini" || branches.every(({ type }) => type === "null"))
    return withWords(branches.length > 0 ? anyOf(branches) : first, description);
  const type = asType(distinct([...typesOf(first), ...(isNullable ? ["null"] : [])]));
  return anyOf([withWords({ ...first, type }, description), ...rest]);
}

/** Chat templates and Gemini need a type, and llama.cpp takes a schema without one for an object. */
function withType(schema: JsonSchema, dialect: Dialect): JsonSchema {
  const values = "const" in schema ? [schema.const ?? null] : asList(schema.enum);
  if (values.length === 0) return { type: impliedType(schema), ...schema };
  const type = asType(distinct(values.map(typeOf)));
  // Neither Ollama nor Gemini knows `const`.
  if (dialect.subset === "grammar") return { type, ...schema, enum: values };
  const named = values.filter((value) => value !== null);
  const typed = { ...without(schema, "const"), type };
  return named.length > 0 && canSend(dialect, "enum", named)
    ? { ...typed, enum: named }
    : putInWords({ ...typed, enum: values }, ["enum"]);
}

function impliedType(schema: JsonSchema): Json {
  if (OF_OBJECTS.some((keyword) => keyword in schema)) return "object";
  return OF_ARRAYS.some((keyword) => keyword in schema) ? "array" : JSON_TYPES;
}

function typeOf(value: Json): string {
  if (Number.isInteger(value)) return "integer";
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

function simplifyObject(given: JsonSchema, dialect: Dialect): JsonSchema {
  const listed = asSchema(given.properties);
  const banned = Object.keys(listed).filter((name) => allowsNothing(listed[name]));
  const unlisted = requiredOf(given).filter((name) => !Object.hasOwn(listed, name));
  const all = {
    ...listed,
    ...Object.fromEntries(unlisted.map((name) => [name, asSchema(given.additionalProperties)])),
  };
  const properties = mapValues(without(all, ...banned), (part) => simplify(asSchema(part), dialect));
  const schema = withWords({ ...given }, banned.length > 0 ? `Leave out ${banned.join(", ")}.` : null);
  if (given.properties ?? given.required) schema.properties = properties;
  if (given.required) schema.required = requiredOf(given).filter((name) => !banned.includes(name));

  const needsOthers =
    (!given.properties && "required" in given) || BRING_PROPERTIES.some((keyword) => keyword in given);
  if (given.patternProperties) schema.additionalProperties = true;
  else if (needsOthers) schema.additionalProperties ??= true;
  if (dialect.subset === "gemini" || !schema.additionalProperties) return schema;
  // llama.cpp spells the listed names into character classes, unescaped, to tell other names from them.
  if (!Object.keys(properties).every(isPlainName)) return putInWords(schema, ["additionalProperties"]);
  if (isRecord(schema.additionalProperties))
    schema.additionalProperties = simplify(schema.additionalProperties, dialect);
  return schema;
}

function simplifyArray(given: JsonSchema, dialect: Dialect): JsonSchema {
  const leading = asList(given.prefixItems);
  const schema = putInWords(given, ["prefixItems"]);
  const isClosed = allowsNothing(given.items);
  if (isClosed) schema.maxItems = Math.min(leading.length, Number(given.maxItems ?? Infinity));
  const items = anyOf([
    ...leading,
    ...(isClosed || (leading.length > 0 && !given.items) ? [] : [given.items ?? {}]),
  ]);
  if (Object.keys(items).length > 0) return { ...schema, items: simplify(items, dialect) };
  if (given.type !== "array" && !dialect.needsItemsInTypeLists) return without(schema, "items");
  return { ...schema, items: anyItem(dialect) };
}

/** Where each array must name its items, a list of anything has to end somewhere: it holds lists of no lists. */
function anyItem(dialect: Dialect): JsonSchema {
  const noList = JSON_TYPES.filter((type) => type !== "array");
  const needsItems = dialect.subset === "gemini" || dialect.needsItemsInTypeLists;
  return needsItems ? simplify({ type: JSON_TYPES, items: { type: noList } }, dialect) : { type: JSON_TYPES };
}

function putUnsendableInWords(schema: JsonSchema, dialect: Dialect): JsonSchema {
  const unsendable = Object.entries(schema).filter(([keyword, value]) => !canSend(dialect, keyword, value));
  return putInWords(
    schema,
    unsendable.map(([keyword]) => keyword),
  );
}

/** Lines such as `findings[].line: At least 1.` A limit inside a union binds one branch only, so it is left out. */
function listLimits(schema: JsonSchema, path: string): string[] {
  const limits = Object.entries(schema).filter(
    ([keyword, value]) => LIMITS.test(keyword) && !(keyword === "minLength" && value === 1),
  );
  const words = limits.flatMap((limit) => ruleInWords(...limit) ?? []).join(" ");
  return [
    ...(words ? [`${path}: ${words}`] : []),
    ...Object.entries(asSchema(schema.properties)).flatMap(([name, part]) =>
      listLimits(asSchema(part), path ? `${path}.${name}` : name),
    ),
    ...(schema.items ? listLimits(asSchema(schema.items), `${path}[]`) : []),
  ];
}

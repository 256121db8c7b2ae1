import { isRecord, type JsonSchema } from "@/server/core/json";
import { asSchema, followPointer, mapSubschemas, without } from "@/server/core/json-schema";
import { withWords } from "./rule-words";

/** A few references to references can stand for millions of schemas. */
const MAX_INLINED_SCHEMAS = 2000;
/** A recursive shape is shown once inside itself, so that the model sees how it nests. */
const MAX_UNROLLINGS = 2;

/** Whether every `$ref` names one of the root's definitions, which is the one form that services agree on. */
export function hasOnlyPlainReferences(root: JsonSchema): boolean {
  return allSchemas(root).every(
    ({ $ref }) =>
      typeof $ref !== "string" ||
      (/^#(\/(\$defs|definitions)\/[^/]+)?$/.test($ref) && followPointer(root, $ref) !== undefined),
  );
}

/** Replaces each `$ref` with what it names. Where that has no end, the value is left open and described. */
export function inlineReferences(root: JsonSchema): JsonSchema {
  const named = allSchemas(root).filter((schema) => schema.$id ?? schema.$anchor);
  const find = (reference: string): unknown =>
    followPointer(root, reference) ??
    named.find(
      ({ $id, $anchor }) =>
        $id === reference || (reference.startsWith("#") && $anchor === reference.slice(1)),
    );
  let inlined = 0;

  function inline(given: JsonSchema, enclosing: unknown[]): JsonSchema {
    if (enclosing.length > 1) inlined++;
    const own = without(given, "$ref", "$defs", "definitions", "$id", "$anchor");
    const schema = mapSubschemas(own, (part) => (isRecord(part) ? inline(part, enclosing) : part));
    const found = typeof given.$ref === "string" ? find(given.$ref) : undefined;
    if (!isRecord(found)) return schema;
    const target = found as JsonSchema;
    const depth = enclosing.filter((outer) => outer === target).length;
    if (depth >= MAX_UNROLLINGS || inlined > MAX_INLINED_SCHEMAS) {
      const type = target.type ?? (target.properties && "object");
      return withWords({ ...(type && { type }), ...schema }, describeRest(target, depth > 0));
    }
    const content = inline(target, [...enclosing, target]);
    const overlaps = Object.keys(schema).some((keyword) => keyword in content);
    return overlaps ? { allOf: [schema, content] } : { ...content, ...schema };
  }

  return inline(root, [root]);
}

function describeRest(target: JsonSchema, isRecursive: boolean): string | null {
  const names = Object.keys(asSchema(target.properties)).join(", ");
  if (isRecursive) return `Has the same shape as the value that it is nested in${names && ` (${names})`}.`;
  return names ? `Has the properties ${names}.` : null;
}

function allSchemas(schema: JsonSchema, found: JsonSchema[] = []): JsonSchema[] {
  found.push(schema);
  mapSubschemas(schema, (part) => {
    if (isRecord(part)) allSchemas(part, found);
    return part;
  });
  return found;
}

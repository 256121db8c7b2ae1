import type { AnyNode, BinaryExpression, ObjectExpression, Program } from "acorn";
import { isRecord } from "@/server/core/json";
import type { ScriptMeta, ScriptPhase } from "@/server/core/runs/script-protocol";
import { storableText } from "@/server/core/text/text";
import { MAX_TITLE_LENGTH } from "./limits";
import { invalidScript, literalText, propertyName } from "./syntax";

const EXAMPLE = '`export const meta = { name: "my-workflow", description: "What it does" }`';
const REFUSED_KEYS = new Set(["__proto__", "constructor", "prototype"]);
const MAX_TEXT_LENGTH = 20_000;

export interface MetaStatement {
  meta: ScriptMeta;
  hasStringPhases: boolean;
  end: number;
}

/** Reads `meta` from the syntax tree, so that listing a script never runs it. */
export function readMeta(source: string, program: Program): MetaStatement {
  const [statement] = program.body;
  const object = statement && metaObject(statement);
  if (!object) throw invalidScript(source, statement?.start ?? 0, `a script must begin with ${EXAMPLE}.`);

  const fields = readObject(source, object);
  const refuse = (field: string, problem: string): never => {
    const property = object.properties.find(
      (entry) => entry.type === "Property" && propertyName(entry.key, entry.computed) === field,
    );
    throw invalidScript(source, (property ?? object).start, `meta.${field} ${problem}.`);
  };
  const required = `must be a non-empty string, as in ${EXAMPLE}`;
  const entries = fields.phases ?? [];
  const listed: unknown[] = Array.isArray(entries) ? entries : refuse("phases", "must be an array");
  const phases = listed.map(
    (entry, index) =>
      readPhase(entry) ?? refuse("phases", `entry ${index + 1} must be a title, or { title, detail }`),
  );
  const whenToUse = readText(fields.whenToUse);
  return {
    meta: {
      name: readText(fields.name, MAX_TITLE_LENGTH) ?? refuse("name", required),
      description: readText(fields.description) ?? refuse("description", required),
      ...(whenToUse && { whenToUse }),
      phases,
    },
    hasStringPhases: listed.length > 0 && listed.every((entry) => typeof entry === "string"),
    end: statement.end,
  };
}

function metaObject(statement: AnyNode): ObjectExpression | undefined {
  const declaration = statement.type === "ExportNamedDeclaration" ? statement.declaration : undefined;
  if (declaration?.type !== "VariableDeclaration" || declaration.kind !== "const") return undefined;
  const [only, ...others] = declaration.declarations;
  if (others.length > 0 || only?.id.type !== "Identifier" || only.id.name !== "meta") return undefined;
  return only.init?.type === "ObjectExpression" ? only.init : undefined;
}

function readText(value: unknown, maxLength = MAX_TEXT_LENGTH): string | undefined {
  return typeof value === "string" && value.trim() !== "" ? storableText(value.trim(), maxLength) : undefined;
}

function readPhase(entry: unknown): ScriptPhase | undefined {
  const fields = isRecord(entry) ? entry : { title: entry };
  const title = readText(fields.title, MAX_TITLE_LENGTH);
  const detail = readText(fields.detail);
  const model = readText(fields.model, MAX_TITLE_LENGTH);
  return title === undefined ? undefined : { title, ...(detail && { detail }), ...(model && { model }) };
}

function readValue(source: string, node: AnyNode): unknown {
  if (node.type === "Literal") return node.value;
  if (node.type === "Identifier" && node.name === "undefined") return undefined;
  if (node.type === "ObjectExpression") return readObject(source, node);
  if (node.type === "ArrayExpression") return node.elements.map((item) => item && readValue(source, item));
  if (node.type === "BinaryExpression") return readSum(source, node);
  if (node.type === "UnaryExpression" && node.argument.type === "Literal") {
    // A minifier writes `true` as `!0`.
    if (node.operator === "!") return !node.argument.value;
    if (node.operator === "-") return -Number(node.argument.value);
  }
  return literalText(node) ?? refuseExpression(source, node);
}

function readSum(source: string, sum: BinaryExpression): string {
  const terms: AnyNode[] = [];
  let rest: AnyNode = sum;
  for (; rest.type === "BinaryExpression"; rest = rest.left) {
    if (rest.operator !== "+") refuseExpression(source, rest);
    terms.push(rest.right);
  }
  const texts = [rest, ...terms.reverse()].map((term) => {
    const value = readValue(source, term);
    return typeof value === "string" ? value : refuseExpression(source, term);
  });
  return texts.join("");
}

function readObject(source: string, object: ObjectExpression): Record<string, unknown> {
  const entries = object.properties.map((property): [string, unknown] => {
    if (property.type !== "Property") return refuseExpression(source, property);
    const key = propertyName(property.key, property.computed) ?? refuseExpression(source, property);
    if (REFUSED_KEYS.has(key)) {
      throw invalidScript(source, property.start, `meta cannot have a key named "${key}". Remove it.`);
    }
    return [key, readValue(source, property.value)];
  });
  return Object.fromEntries(entries);
}

function refuseExpression(source: string, node: AnyNode): never {
  throw invalidScript(
    source,
    node.start,
    "meta is read without running the script, so it can hold only literals, arrays, objects and + between strings. Write the value out: no variables, calls, spreads or ${…}.",
  );
}

/** Options and phases that a script names, and that would silently do nothing or not what was meant. */
import type { AnyNode, CallExpression, ObjectExpression, Property } from "acorn";
import { diffChars } from "diff";
import type { ScriptMeta } from "@/server/core/runs/script-protocol";
import { SCRIPT_GLOBALS, type ScriptOption } from "@/server/core/scripts/globals";
import { truncate } from "@/server/core/text/text";
import { readTitle } from "./agent-request";
import { globalUses } from "./global-uses";
import { literalText, propertyName, type Visit } from "./syntax";

const SHOWN_NAME_LENGTH = 80;

export interface Doubt {
  node: AnyNode;
  message: string;
}

/** It sees what is written in a call or in a constant that the call names, and nothing that a script computes. */
export function findOptionDoubts(visits: Visit[], meta: ScriptMeta): Doubt[] {
  const resolve = constantsOf(visits);
  const titles = meta.phases.map(({ title }) => title);
  const phases = callsOf(visits, "phase").flatMap((call) => call.arguments[0] ?? []);
  const doubts: Doubt[] = [];
  for (const [name, { options }] of Object.entries(SCRIPT_GLOBALS)) {
    if (!options) continue;
    const given = callsOf(visits, name).flatMap((call) => call.arguments[1] ?? []);
    for (const property of propertiesOf(given, resolve)) {
      const key = propertyName(property.key, property.computed);
      if (key === undefined) continue;
      if (key === "phase") phases.push(property.value);
      const message = describeOption(name, options.fields, key, resolve(property.value));
      if (message) doubts.push({ node: property, message });
    }
  }
  // A script that lists no phases has promised none.
  const unlisted =
    titles.length === 0 ? [] : phases.flatMap((node) => doubtPhase(node, resolve(node), titles));
  return [...doubts, ...new Map(unlisted.reverse().map((doubt) => [doubt.message, doubt])).values()];
}

function describeOption(
  global: string,
  fields: Record<string, ScriptOption>,
  key: string,
  value: AnyNode,
): string | null {
  const names = Object.keys(fields);
  if (!names.includes(key)) {
    const advice = suggest(key, names) ?? `Its options are ${names.join(", ")}.`;
    return `${global}() has no option ${quote(key)}, so it is ignored. ${advice}`;
  }
  if (key === "cache" && value.type === "ObjectExpression" && !mayHave(value, "files"))
    return 'The cache option has no "files", so it is ignored. Write cache: { files: ["src/**"] }.';
  const [values, text] = [fields[key]?.values, literalText(value)];
  if (!values || text === undefined) return null;
  if (values.includes(key === "effort" ? text.trim().toLowerCase() : text)) return null;
  return `${quote(text)} is no value of ${key}. ${suggest(text, values) ?? `Write ${values.map(quote).join(" or ")}.`}`;
}

function doubtPhase(node: AnyNode, value: AnyNode, titles: string[]): Doubt[] {
  const title = readTitle(literalText(value));
  if (title === undefined || titles.includes(title)) return [];
  const advice = suggest(title, titles) ?? "Add it there, so that the plan describes it.";
  return [{ node, message: `The phase ${quote(title)} is not in meta.phases. ${advice}` }];
}

function mayHave({ properties }: ObjectExpression, name: string): boolean {
  return properties.some(
    (entry) => entry.type !== "Property" || (propertyName(entry.key, entry.computed) ?? name) === name,
  );
}

function callsOf(visits: Visit[], name: string): CallExpression[] {
  return globalUses(visits, name).flatMap(({ parent, key }) =>
    parent?.node.type === "CallExpression" && key === "callee" ? parent.node : [],
  );
}

/** Through spreads and conditions. Each is given once, however many calls share it. */
function propertiesOf(roots: AnyNode[], resolve: (node: AnyNode) => AnyNode): Property[] {
  const reached = new Set(roots);
  for (const node of reached) {
    reached.add(resolve(node));
    if (node.type === "ObjectExpression") for (const entry of node.properties) reached.add(entry);
    if (node.type === "SpreadElement") reached.add(node.argument);
    if (node.type === "LogicalExpression") reached.add(node.right);
    if (node.type === "ConditionalExpression") reached.add(node.consequent).add(node.alternate);
  }
  return [...reached].filter((node): node is Property => node.type === "Property");
}

/** Gives the value of a `const` whose name the script declares only once, and any other node as it is. */
function constantsOf(visits: Visit[]): (node: AnyNode) => AnyNode {
  const values = new Map<string, AnyNode | null>();
  for (const { node, parent, key } of visits) {
    if (node.type !== "Identifier" || !parent) continue;
    const isInPattern = parent.node.type.endsWith("Pattern") || parent.parent?.node.type === "ObjectPattern";
    if (key !== "id" && key !== "params" && key !== "param" && !isInPattern) continue;
    const [declarator, statement] = [parent.node, parent.parent?.node];
    const isConstant = statement?.type === "VariableDeclaration" && statement.kind === "const";
    const value = isConstant && declarator.type === "VariableDeclarator" ? declarator.init : null;
    values.set(node.name, values.has(node.name) ? null : (value ?? null));
  }
  return (node) => (node.type === "Identifier" ? (values.get(node.name) ?? node) : node);
}

function suggest(typed: string, known: readonly string[]): string | null {
  const lettersOf = (text: string): string => text.toLowerCase().replace(/[\s_-]/g, "");
  const letters = lettersOf(typed).slice(0, SHOWN_NAME_LENGTH);
  for (const maxEditLength of letters.length > 5 ? [0, 1, 2, 3] : [0, 1, 2]) {
    const meant = known.find((name) => {
      const other = lettersOf(name);
      return other === letters || (maxEditLength > 0 && diffChars(other, letters, { maxEditLength }));
    });
    if (meant !== undefined) return `Did you mean ${quote(meant)}?`;
  }
  return null;
}

function quote(name: string): string {
  return JSON.stringify(truncate(name, SHOWN_NAME_LENGTH));
}

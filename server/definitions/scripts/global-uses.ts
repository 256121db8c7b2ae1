import type { AnyNode } from "acorn";
import type { Visit } from "./syntax";

/** The places that read the global `name`, leaving out those that mean a variable of the script's own. */
export function globalUses(visits: Visit[], name: string): Visit[] {
  const mentions = visits.filter(
    (visit) => visit.node.type === "Identifier" && visit.node.name === name && isVariable(visit),
  );
  const scopes = mentions.map(declaringScope).filter((scope) => scope !== undefined);
  if (scopes.includes(null)) return [];
  const ranges = [...new Set(scopes)].filter((scope) => scope !== null);
  return mentions.filter(
    ({ node }) => !ranges.some(({ start, end }) => start <= node.start && node.end <= end),
  );
}

function isVariable({ parent, key }: Visit): boolean {
  if (key !== "key" && key !== "property") return key !== "label";
  return parent !== null && "computed" in parent.node && parent.node.computed;
}

/** The node in which an identifier declares a variable: null for the whole body, undefined if it declares none. */
function declaringScope(identifier: Visit): AnyNode | null | undefined {
  let visit = identifier;
  while (visit.parent && isPartOfPattern(visit)) visit = visit.parent;
  if (visit.key === "params" || visit.key === "param") return visit.parent?.node;
  if (visit.key !== "id") return undefined;
  let scope = visit.parent;
  while (scope && !/^(Block|For\w*|Switch)Statement$/.test(scope.node.type)) scope = scope.parent;
  return scope?.node ?? null;
}

function isPartOfPattern({ parent, key }: Visit): boolean {
  if (parent?.node.type === "Property")
    return key === "value" && parent.parent?.node.type === "ObjectPattern";
  if (parent?.node.type === "AssignmentPattern") return key === "left";
  return ["ObjectPattern", "ArrayPattern", "RestElement"].includes(parent?.node.type ?? "");
}

/**
 * Only an Error knows where it was made. So that any failure can name its line, the sandbox runs a script in which
 * each value that is thrown, rejected with or returned first passes through a function that notes the place.
 */
import type { AnyNode } from "acorn";
import type { LineMark, Script } from "@/server/core/runs/script-protocol";
import type { Visit } from "./syntax";

/** The parameter by which a script's wrapper gets `Link.mark`. */
export const MARK = "__musterMark";

export function findLineMarks(visits: Visit[]): LineMark[] {
  const rejecters = new Set(["reject", ...visits.flatMap(({ node }) => rejecterOf(node) ?? [])]);
  return visits.flatMap((visit): LineMark[] => {
    const { node } = visit;
    const isResult = node.type === "ReturnStatement" && !isInFunction(visit);
    const value = isResult || node.type === "ThrowStatement" ? node.argument : rejectedBy(node, rejecters);
    if (!value || value.type === "SpreadElement" || (!isResult && isNewError(value))) return [];
    return [{ start: value.start, end: value.end, isResult }];
  });
}

/** The script's body with its marks. Each line stays where it was. */
export function markedBody({ source, bodyOffset, marks }: Script, file: string): string {
  const edges = marks
    .filter(({ isResult }) => !isResult || file === "script")
    .flatMap((mark) => [
      { at: mark.start, opens: mark },
      { at: mark.end, opens: null },
    ])
    .sort((first, second) => first.at - second.at);
  let body = source.slice(0, bodyOffset).replace(/[^\n]/g, "");
  let [reached, line] = [bodyOffset, body.length + 1];
  for (const { at, opens } of edges) {
    const text = source.slice(reached, at);
    line += text.split("\n").length - 1;
    body += text + (opens ? ` ${MARK}(" ${file}.js:${line}", ${opens.isResult}, (` : "))");
    reached = at;
  }
  return body + source.slice(reached);
}

/** The name of the second parameter in `new Promise((resolve, reject) => …)`. */
function rejecterOf(node: AnyNode): string | undefined {
  if (node.type !== "NewExpression" || nameOf(node.callee) !== "Promise") return undefined;
  const [executor] = node.arguments;
  return executor && "params" in executor ? nameOf(executor.params[1]) : undefined;
}

function rejectedBy(node: AnyNode, rejecters: Set<string>): AnyNode | undefined {
  if (node.type !== "CallExpression") return undefined;
  const name = nameOf(node.callee.type === "MemberExpression" ? node.callee.property : node.callee);
  return name !== undefined && rejecters.has(name) ? node.arguments[0] : undefined;
}

function isNewError(node: AnyNode): boolean {
  return node.type === "NewExpression" && /^(Type|Range)?Error$/.test(nameOf(node.callee) ?? "");
}

function isInFunction(visit: Visit): boolean {
  for (let outer = visit.parent; outer; outer = outer.parent) if ("params" in outer.node) return true;
  return false;
}

function nameOf(node: AnyNode | undefined): string | undefined {
  return node?.type === "Identifier" ? node.name : undefined;
}

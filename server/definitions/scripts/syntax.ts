import { type AnyNode, parse, type Program, type Token, tokTypes } from "acorn";
import { errorMessage, MusterError } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import { LOST_CHARACTER, LOST_CHARACTER_CAUSE } from "@/server/core/text/lost-characters";
import { MAX_NESTING } from "./limits";

const OPENERS = new Set([tokTypes.parenL, tokTypes.bracketL, tokTypes.braceL, tokTypes.dollarBraceL]);
const CLOSERS = new Set([tokTypes.parenR, tokTypes.bracketR, tokTypes.braceR]);

/** Counts only line feeds, as editors and the sandbox do. The parser would count U+2028 too. */
export function lineAt(source: string, offset: number): number {
  return source.slice(0, offset).split("\n").length;
}

export function invalidScript(source: string, offset: number, message: string): MusterError {
  const line = lineAt(source, offset);
  return new MusterError("invalid-script", `Line ${line}: ${message}`, line);
}

export function parseScript(source: string): Program {
  let depth = 0;
  let reached = 0;
  const onToken = ({ type, start }: Token): void => {
    reached = start;
    if (CLOSERS.has(type)) depth--;
    if (OPENERS.has(type) && ++depth > MAX_NESTING) throw new RangeError("Too deep");
  };
  try {
    return parse(source, {
      ecmaVersion: 2025,
      allowAwaitOutsideFunction: true,
      allowReturnOutsideFunction: true,
      // They are refused later, with a better message than the parser's.
      allowImportExportEverywhere: true,
      onToken,
    });
  } catch (error) {
    if (error instanceof RangeError || errorMessage(error).includes("stack space")) {
      const message = `the code is nested more than ${MAX_NESTING} levels deep. Split it into named parts.`;
      throw invalidScript(source, reached, message);
    }
    const offset = isRecord(error) && typeof error.pos === "number" ? error.pos : reached;
    throw invalidScript(source, offset, describeSyntaxError(source, offset, errorMessage(error)));
  }
}

function describeSyntaxError(source: string, offset: number, parserMessage: string): string {
  if (source.trimStart().startsWith("```")) return "remove the Markdown code fence around the script.";
  if (source[offset] === LOST_CHARACTER) return LOST_CHARACTER_CAUSE;
  const cause = parserMessage.replace(/ \(\d+:\d+\)$/, "");
  if (offset >= source.trimEnd().length) {
    return `syntax error: the script ends too early. Close every bracket and quote. (${cause})`;
  }
  const lineStart = source.slice(0, offset).lastIndexOf("\n") + 1;
  const [excerpt = ""] = source.slice(Math.max(lineStart, offset - 40), offset + 40).split("\n");
  const hint = /^(Unexpected token|Missing initializer|The keyword)/.test(cause)
    ? " A script is plain JavaScript: no type annotations, `await` only in async functions, and a backtick inside a template is written \\`."
    : "";
  return `syntax error at column ${offset - lineStart + 1}: ${cause}, near ${JSON.stringify(excerpt.trim())}.${hint}`;
}

export interface Visit {
  node: AnyNode;
  parent: Visit | null;
  /** The parent's field that holds the node. */
  key: string;
}

/** Every node, in source order. It keeps its own stack, since a long chain of `+` is a very deep tree. */
export function listNodes(roots: AnyNode[]): Visit[] {
  const visits: Visit[] = [];
  const pending: Visit[] = roots.map((node) => ({ node, parent: null, key: "body" }));
  for (let visit = pending.pop(); visit; visit = pending.pop()) {
    visits.push(visit);
    for (const [key, field] of Object.entries(visit.node)) {
      for (const node of [field].flat()) if (isNode(node)) pending.push({ node, parent: visit, key });
    }
  }
  return visits.sort((first, second) => first.node.start - second.node.start);
}

function isNode(value: unknown): value is AnyNode {
  return isRecord(value) && typeof value.type === "string";
}

/** The text of a string literal, or of a template with no substitution. */
export function literalText(node: AnyNode | undefined): string | undefined {
  if (node?.type === "Literal" && typeof node.value === "string") return node.value;
  if (node?.type !== "TemplateLiteral" || node.expressions.length > 0) return undefined;
  return node.quasis[0]?.value.cooked ?? undefined;
}

export function propertyName(key: AnyNode, isComputed: boolean): string | undefined {
  if (key.type === "Identifier") return isComputed ? undefined : key.name;
  return key.type === "Literal" ? String(key.value) : literalText(key);
}

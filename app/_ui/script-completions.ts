import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import { optionsOfGlobal, SCRIPT_GLOBALS } from "@/server/core/scripts/globals";

type SyntaxNode = ReturnType<typeof syntaxTree>["topNode"];
type TextOf = (node: SyntaxNode | null | undefined) => string;

const WORD = /^[\w$]*$/;
const PROSE = /^(TemplateString|RegExp|LineComment|BlockComment)$/;

const GLOBALS = Object.entries(SCRIPT_GLOBALS).map(([label, { doc, signatures }]): Completion => {
  return { label, info: doc, type: signatures[0]?.startsWith(":") ? "variable" : "function", boost: 1 };
});

/** Offers a script's globals, their options, the values that an option takes, and the titles in `meta.phases`. */
export function completeScript(context: CompletionContext): CompletionResult | null {
  const { state, pos, explicit } = context;
  const textOf: TextOf = (node) => (node ? state.sliceDoc(node.from, node.to) : "");
  const node = syntaxTree(state).resolveInner(pos, -1);
  if (node.name === "String") {
    const options = valuesFor(node, textOf).map((label) => ({ label, type: "enum" }));
    const isClosed = pos === node.to && /^(["']).*\1$/.test(textOf(node));
    return isClosed || options.length === 0 ? null : { from: node.from + 1, options };
  }
  const from = context.matchBefore(/[\w$]*/)?.from ?? pos;
  if (PROSE.test(node.name) || (from === pos && !explicit)) return null;
  const before = state.sliceDoc(Math.max(0, from - 200), from).trimEnd();
  if (before.endsWith(".") && !before.endsWith("...")) return null;
  const object = /[{,]$/.test(before) || node.name === "PropertyDefinition" ? enclosingObject(node) : null;
  if (!object) return node.name === "VariableDefinition" ? null : { from, options: GLOBALS, validFor: WORD };

  const written = object.getChildren("Property").filter((property) => property.from !== from);
  const options = Object.entries(optionsOfGlobal(calleeTaking(object, textOf)) ?? {})
    .filter(([name]) => !written.some((property) => textOf(property.firstChild) === name))
    .map(([label, { type, doc }]) => ({
      label,
      apply: `${label}: `,
      detail: type,
      info: doc,
      type: "property",
    }));
  return { from, options: options.map((option) => ({ ...option, boost: 1 })), validFor: WORD };
}

function enclosingObject(node: SyntaxNode): SyntaxNode | null {
  const holder = node.name === "ObjectExpression" ? node : node.parent;
  const object = holder?.name === "Property" ? holder.parent : holder;
  return object?.name === "ObjectExpression" ? object : null;
}

/** The name of the function whose options this object is, or "". */
function calleeTaking({ parent, prevSibling }: SyntaxNode, textOf: TextOf): string {
  return parent?.name === "ArgList" && prevSibling?.name === "," ? textOf(parent.prevSibling) : "";
}

function valuesFor({ parent }: SyntaxNode, textOf: TextOf): readonly string[] {
  if (parent?.name === "ArgList")
    return textOf(parent.prevSibling) === "phase" ? phaseTitles(parent, textOf) : [];
  if (parent?.name !== "Property" || !parent.parent) return [];
  const key = textOf(parent.firstChild);
  const options = optionsOfGlobal(calleeTaking(parent.parent, textOf));
  if (!options) return [];
  return key === "phase" ? phaseTitles(parent, textOf) : (options[key]?.values ?? []);
}

function phaseTitles(inside: SyntaxNode, textOf: TextOf): string[] {
  let script = inside;
  while (script.parent) script = script.parent;
  const valueOf = (object: SyntaxNode | null | undefined, key: string): SyntaxNode | null | undefined =>
    object?.getChildren("Property").find((property) => textOf(property.firstChild) === key)?.lastChild;
  const meta = script
    .getChild("ExportDeclaration")
    ?.getChild("VariableDeclaration")
    ?.getChild("ObjectExpression");
  const entries = valueOf(meta, "phases")?.getChildren("Expression") ?? [];
  return entries.flatMap((entry) => {
    const title = valueOf(entry, "title") ?? entry;
    return title.name === "String" ? textOf(title).slice(1, -1) : [];
  });
}

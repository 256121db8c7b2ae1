import type { Nodes } from "mdast";

export interface InstructionSyntax {
  /** Without its block-level HTML comments, which are notes for people. */
  text: string;
  /** What follows each `@` outside code. Many are no files, such as a package's or a person's name. */
  imports: string[];
}

/** Reads an instruction file's Markdown as Claude Code does. */
export async function readInstructionSyntax(source: string): Promise<InstructionSyntax> {
  if (!/@|<!--/.test(source)) return { text: source, imports: [] };
  const [{ unified }, { default: remarkParse }] = await Promise.all([
    import("unified"),
    import("remark-parse"),
  ]);
  const root = unified().use(remarkParse).parse(source);
  let text = source;
  for (const node of root.children.toReversed()) {
    if (node.type !== "html") continue;
    const { start, end } = rangeOf(node);
    text = text.slice(0, start) + node.value.replace(/<!--[^]*?-->/g, "") + text.slice(end);
  }
  return { text, imports: importsIn(root, source) };
}

function importsIn(root: Nodes, source: string): string[] {
  const imports: string[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if ("children" in node) for (const child of node.children.toReversed()) pending.push(child);
    if (node.type !== "text") continue;
    // The source is read, because the node's value has lost the backslash of an escaped space.
    const { start, end } = rangeOf(node);
    for (const [, name = ""] of source.slice(start, end).matchAll(/(?:^|[\s(])@((?:\\ |\S)+)/g))
      imports.push(name.replace(/\\([ _])/g, "$1"));
  }
  return imports;
}

function rangeOf({ position }: Nodes): { start: number; end: number } {
  return { start: position?.start.offset ?? 0, end: position?.end.offset ?? 0 };
}

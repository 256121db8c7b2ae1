import { count } from "@/server/core/text/text";
import { invalid, type Line } from "./lines";

export interface Row {
  line: Line;
  cells: string[];
}

const PLAIN_CELL = /((?:\\.|[^\\|])*\\?)\|/gy;
/** A cell whose pipes are inside quotes, a code span, a /regex/ or parentheses. */
const GUARDED_CELL =
  /(\s*(?:`[^`]*`|"[^"]*"|“[^”]*”|\/(?:[^|]|\|(?!\s))+?\/[gimsu]*)\s*(?=\|)|(?:\\.|\([^()]{0,500}\)|[^\\|])*)\|/gy;

export function isTableLine(line: Line): boolean {
  return line.role !== "fence" && line.text.includes("|");
}

/**
 * Reads the table among `lines`. It is more forgiving than GitHub's Markdown, which ends a table at a
 * blank line and silently drops what follows a pipe in a pattern.
 */
export function readTable(lines: Line[]): { header: Row; rows: Row[] } | null {
  const [first, ...rest] = lines.filter((line) => isTableLine(line) && !isFiller(line));
  if (!first) return null;
  const header = { line: first, cells: splitCells(first, PLAIN_CELL) };
  return { header, rows: rest.map((line) => readRow(line, header.cells.length)) };
}

function isFiller({ text }: Line): boolean {
  return /^[\s|:–—-]*$/.test(text);
}

function readRow(line: Line, width: number): Row {
  const plain = splitCells(line, PLAIN_CELL);
  const cells = plain.length > width ? splitCells(line, GUARDED_CELL) : plain;
  if (cells.slice(width).some(Boolean)) {
    throw invalid(
      line,
      `this row has ${count(cells.length, "cell")} and the header has ${width}. Write a pipe inside a cell as \\|.`,
    );
  }
  return { line, cells };
}

function splitCells({ text }: Line, cell: RegExp): string[] {
  const inner = text.trim().replace(/^\|/, "");
  const closed = /(?<!\\)\|$/.test(inner) ? inner : `${inner} |`;
  return [...closed.matchAll(cell)].map(([, content = ""]) => content.trim().replaceAll("\\|", "|"));
}

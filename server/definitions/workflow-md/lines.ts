import remarkParse from "remark-parse";
import { unified } from "unified";
import { MusterError } from "@/server/core/errors";
import { count, normalizeFileText } from "@/server/core/text/text";

/** A line exactly as it was typed, so that Markdown never changes a command or a pattern. */
export interface Line {
  number: number;
  text: string;
  role: "text" | "fence" | "code";
}

const MAX_FILE_LENGTH = 500_000;
const MAX_LINE_LENGTH = 20_000;
const MAX_LINES = 10_000;

/** Only fences are taken from Markdown: a command may look like a list, a quote, a link or HTML. */
const IGNORED_SYNTAX =
  "attention autolink blockQuote characterEscape characterReference codeIndented codeText definition " +
  "htmlFlow htmlText labelEnd labelStartImage labelStartLink list setextUnderline";
const parser = unified()
  .use(remarkParse)
  .data("micromarkExtensions", [{ disable: { null: IGNORED_SYNTAX.split(" ") } }]);

export function invalid(line: Pick<Line, "number">, message: string): MusterError {
  return new MusterError("invalid-workflow", `Line ${line.number}: ${message}`, line.number);
}

/** A file's lines, without its front matter, HTML comments, or a fence around the whole of it. */
export function readLines(text: string): { lines: Line[]; frontMatter: string } {
  const lines = splitWithinLimits(normalizeFileText(text));
  const frontMatter = takeFrontMatter(lines);
  const [first, last] = [lines.find(hasText), lines.findLast(hasText)];
  if (
    first &&
    last &&
    /^(`{3,}|~{3,})(markdown|md)\s*$/i.test(first.text) &&
    /^[`~]{3,}\s*$/.test(last.text)
  ) {
    first.text = last.text = "";
  }
  markCode(lines);
  return { lines: withoutComments(lines), frontMatter };
}

function splitWithinLimits(source: string): Line[] {
  const texts = source.length > MAX_FILE_LENGTH ? null : source.split("\n");
  if (!texts || texts.length > MAX_LINES) {
    const limits = `${count(MAX_FILE_LENGTH, "character")} or ${count(MAX_LINES, "line")}`;
    throw new MusterError(
      "too-large",
      `The file has more than ${limits}. Move long content to other files.`,
      1,
    );
  }
  return texts.map((text, index) => {
    const line: Line = { number: index + 1, text, role: "text" };
    if (text.includes("\0")) throw invalid(line, "this is not UTF-8 text. Save the file as UTF-8.");
    if (text.length > MAX_LINE_LENGTH)
      throw invalid(line, `it has over ${count(MAX_LINE_LENGTH, "character")}. Split it.`);
    return line;
  });
}

function takeFrontMatter(lines: Line[]): string {
  const start = lines.findIndex(hasText);
  const mark = lines[start]?.text.trim();
  if (mark !== "---" && mark !== "+++") return "";
  const end = lines.findIndex((line, index) => index > start && line.text.trim() === mark);
  const block = lines.slice(start, end + 1);
  if (block.some((line) => /^#+\s*(run command|workflow:)/i.test(line.text))) return "";
  const frontMatter = joinLines(block.slice(1, -1));
  for (const line of block) line.text = "";
  return frontMatter;
}

function markCode(lines: Line[]): void {
  for (const node of parser.parse(joinLines(lines)).children) {
    if (node.type !== "code" || !node.position) continue;
    const block = lines.slice(node.position.start.line - 1, node.position.end.line);
    if (block.length < 2 || !/^\s*(`{3,}|~{3,})\s*$/.test(block.at(-1)?.text ?? "")) {
      throw invalid(
        { number: node.position.start.line },
        "this code fence is never closed. End it with ```.",
      );
    }
    const body = node.value.split("\n");
    block.forEach((line, index) => {
      line.role = index === 0 || index === block.length - 1 ? "fence" : "code";
      if (line.role === "code") line.text = body[index - 1] ?? "";
    });
  }
}

function withoutComments(lines: Line[]): Line[] {
  let opening: Line | undefined;
  const kept: Line[] = [];
  for (const line of lines) {
    if (line.role === "text" && /^\s*<!--/.test(line.text)) opening ??= line;
    const end = line.text.indexOf("-->");
    if (!opening) kept.push(line);
    else if (end >= 0) {
      opening = undefined;
      if (line.text.slice(end + 3).trim()) kept.push({ ...line, text: line.text.slice(end + 3) });
    }
  }
  if (opening) throw invalid(opening, "this comment is never closed. End it with -->.");
  return kept;
}

export function hasText(line: Line): boolean {
  return line.text.trim() !== "";
}

export function isRule(line: Line): boolean {
  return line.role === "text" && /^(?:-{3,}|\*{3,}|_{3,}|={3,})$/.test(line.text.replace(/\s/g, ""));
}

/** Drops blank lines and horizontal rules from both ends. */
export function trimLines(lines: Line[]): Line[] {
  const counts = (line: Line): boolean => hasText(line) && !isRule(line);
  return lines.slice(Math.max(0, lines.findIndex(counts)), lines.findLastIndex(counts) + 1);
}

export function joinLines(lines: Line[]): string {
  return lines.map((line) => line.text).join("\n");
}

/** What a project says per category: custom rules, recovery commands and advice for the fixer. */
import { CATEGORIES, type Category, type CustomRule, parseCategory } from "@/server/core/categories/category";
import { hasText, invalid, isRule, joinLines, type Line, readLines, trimLines } from "./lines";
import type { MarkdownWorkflow } from "./markdown-workflow";
import { readCommand } from "./read-subject";
import { readHeading } from "./sections";
import { readTable } from "./tables";
import { escapeRegex, labelOf, readPattern, splitLabel, unquote, withoutBullet } from "./typed-text";

const MAX_RULES = 100;

/** Reads a file that holds a `Category | Pattern` table. */
export function readCustomRules(text: string): CustomRule[] {
  return readRuleTable(readLines(text).lines);
}

export function readRuleTable(lines: Line[]): CustomRule[] {
  const table = readTable(lines);
  const first =
    table?.header.line ?? lines.find((line) => splitLabel(line.text)?.value && !readHeading(line));
  if (!first) return [];
  const labels = table?.header.cells.map(labelOf) ?? [];
  const [nameAt, patternAt] = [
    labels.indexOf("category"),
    labels.findIndex((label) => /^(pattern|regex)/.test(label)),
  ];
  if (!table || nameAt < 0 || patternAt < 0)
    throw invalid(first, "write rules as a table: | Category | Pattern |.");
  return table.rows.map(({ line, cells }, index) => {
    if (index >= MAX_RULES) throw invalid(line, `there are more than ${MAX_RULES} rules. Join some with |.`);
    const name = unquote(cells[nameAt] ?? "").replaceAll("*", "");
    const written = unquote(cells[patternAt] ?? "");
    if (!name || !written)
      throw invalid(line, "a rule needs a category and a pattern, as in | AUTH | /logged out/i |.");
    const { text, as, flags } = readPattern(line, written, "either");
    const category = parseCategory(name);
    return {
      category: category ?? "UNKNOWN",
      pattern: { regex: text, text: escapeRegex(text), either: `${escapeRegex(text)}|${text}` }[as],
      flags: as === "regex" ? flags : "i",
      detail: category ? null : name,
    };
  });
}

/** Takes `- AUTH: command`, a table row, or a command under a category's heading. */
export function readRecovery(all: Line[]): MarkdownWorkflow["recovery"] {
  const entries: { category: Category; lines: Line[] }[] = [];
  for (const line of all.filter((line) => !isRule(line))) {
    const row = line.role === "text" ? /^\|([^|]*)\|(.*)\|$/.exec(line.text.trim()) : null;
    if (row && /^(category|)$/.test(labelOf(row[1] ?? ""))) continue;
    const labeled = splitLabel(
      row ? `${labelOf(row[1] ?? "")}: ${row[2]?.replaceAll("\\|", "|") ?? ""}` : line.text,
    );
    const category =
      line.role === "text" ? parseCategory(readHeading(line)?.title ?? labeled?.name ?? "") : null;
    const last = entries.at(-1);
    const isItem = line.role === "text" && (row !== null || withoutBullet(line.text) !== line.text.trim());
    if (category) {
      if (entries.some((entry) => entry.category === category))
        throw invalid(line, `${category} has two recovery commands. Join them with &&.`);
      entries.push({ category, lines: [{ ...line, text: labeled?.value ?? "" }] });
    } else if (last && !(isItem && labeled)) last.lines.push(line);
    else if (hasText(line))
      throw invalid(line, `write a recovery as "- AUTH: command", with one of ${CATEGORIES.join(", ")}.`);
  }
  const recovery: MarkdownWorkflow["recovery"] = {};
  for (const entry of entries) {
    const command = readCommand(entry);
    if (command) recovery[entry.category] = command;
  }
  return recovery;
}

export interface FixerAdvice {
  /** What stands under no category, and so applies to all. */
  general: string;
  byCategory: Partial<Record<Category, string>>;
}

export function readFixerMd(text: string): FixerAdvice {
  const general: Line[] = [];
  const sections = new Map<Category, Line[]>();
  let open: { categories: Category[]; depth: number } | null = null;
  for (const line of readLines(text).lines) {
    const heading =
      readHeading(line) ??
      (line.role === "text" && /^\*\*[^*]+\*\*:?\s*$/.test(line.text)
        ? { title: line.text, depth: 6 }
        : null);
    const categories = heading ? categoriesIn(heading.title) : [];
    if (heading && categories.length > 0) open = { categories, depth: heading.depth };
    else if (!heading || !/^fixer\b/i.test(heading.title)) {
      if (heading && open && heading.depth <= open.depth) open = null;
      if (!open) general.push(line);
      for (const category of open?.categories ?? [])
        (sections.get(category) ?? sections.set(category, []).get(category))?.push(line);
    }
  }
  const textOf = (lines: Line[]): string => joinLines(trimLines(lines));
  return {
    general: textOf(general),
    byCategory: Object.fromEntries([...sections].map(([category, lines]) => [category, textOf(lines)])),
  };
}

function categoriesIn(title: string): Category[] {
  const names = title
    .replace(/\(.*|\s[–—-]\s.*|\b(failures?|errors?|issues?)\b/gi, "")
    .split(/[,/&]| and | or /i);
  return names.map(parseCategory).filter((category) => category !== null);
}

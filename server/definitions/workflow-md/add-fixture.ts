/** Writes one more case into a workflow.md. */
import { isDeepStrictEqual } from "node:util";
import { MusterError } from "@/server/core/errors";
import { isRecord, type Json } from "@/server/core/json";
import { parseArgs } from "@/server/definitions/scripts/args";
import { fillSubject } from "./fill-subject";
import { readLines } from "./lines";
import type { Fixture, SavedScript } from "./markdown-workflow";
import { PLACEHOLDER } from "./placeholders";
import { AT_COMMIT, columnName, ID, JUDGE_NOTES } from "./read-fixtures";
import { readWorkflowMd } from "./read-workflow-md";
import { readSections } from "./sections";
import { isTableLine, readTable } from "./tables";
import { unquote } from "./typed-text";

export interface NewCase {
  id: string;
  args: Json | undefined;
  atCommit: string | null;
  judgeNotes: string | null;
}

/** The file's text with a row that gives its script exactly these args. Only its table changes. */
export function addFixture(source: string, added: NewCase): string {
  const { subject, fixtures } = readWorkflowMd(source, "workflow");
  if (subject.kind !== "script")
    throw new MusterError(
      "invalid-input",
      'Its Run Command is not "Script: …", so a run cannot be one of its cases.',
    );
  if (fixtures.some(({ id }) => id === added.id))
    throw new MusterError("conflict", `It already has a case "${added.id}". Give another ID.`);
  const text = withRow(source, {
    [ID]: added.id,
    ...valuesFor(subject, added.args),
    ...(added.atCommit && { [AT_COMMIT]: added.atCommit }),
    ...(added.judgeNotes && { [JUDGE_NOTES]: added.judgeNotes.replace(/\s+/g, " ") }),
  });
  const after = readWorkflowMd(text, "workflow").fixtures;
  const expected = [...fixtures.map((fixture) => argsOf(subject, fixture)), added.args];
  if (
    isDeepStrictEqual(
      after.map((fixture) => argsOf(subject, fixture)),
      expected,
    )
  )
    return text;
  throw new MusterError(
    "invalid-input",
    'This run\'s args do not fit its columns and its "Args:" line. "Args: ${args}" with a column named args takes any JSON, and any text on one line.',
  );
}

function argsOf(subject: SavedScript, fixture: Fixture): Json | undefined {
  const filled = fillSubject(subject, { fixture, marker: "marker" });
  return parseArgs((filled.kind === "script" && filled.args) || undefined);
}

/** Fills the template with a stand-in for each variable, and reads what the args have in its place. */
function valuesFor(subject: SavedScript, args: Json | undefined): Record<string, string> {
  const asCell = (value: Json | undefined): string =>
    typeof value === "string" ? value : value === undefined ? "" : JSON.stringify(value);
  if (subject.args === null)
    return Object.fromEntries(
      Object.entries(isRecord(args) ? args : {}).map(([key, value]) => [key, asCell(value)]),
    );
  const names = [...subject.args.matchAll(PLACEHOLDER)]
    .map(([, name = ""]) => name)
    .filter((name) => !/^(id|marker)$/i.test(name));
  const standIn = (name: string): string => `<<${name}>>`;
  const values = Object.fromEntries(names.map((name) => [name, standIn(name)]));
  const found = new Map<string, string>();
  const walk = (shape: Json | undefined, value: Json | undefined): void => {
    const name = names.find((candidate) => standIn(candidate) === shape);
    if (name !== undefined) found.set(name, asCell(value));
    else if (shape && value && typeof shape === "object" && typeof value === "object")
      for (const [key, inner] of Object.entries(shape)) walk(inner, (value as Record<string, Json>)[key]);
  };
  walk(argsOf(subject, { id: "", values, successPattern: null }), args);
  return Object.fromEntries(found);
}

function withRow(source: string, cells: Record<string, string>): string {
  const section = readSections(readLines(source).lines).sections.fixtures;
  const table = readTable(section?.lines ?? []);
  const header = [...(table?.header.cells ?? [])];
  const row: string[] = [];
  for (const [title, value] of Object.entries(cells)) {
    const known = header.map(columnName).indexOf(columnName(title));
    const at = known < 0 ? header.push(title) - 1 : known;
    row[at] = unquote(value) === value && value.trim() === value ? value : quoted(value);
  }
  const rows = [header, header.map(() => "---"), ...(table?.rows.map((it) => it.cells) ?? []), row];
  const escape = (cell = ""): string => cell.replace(/\s*\n\s*/g, " ").replaceAll("|", "\\|");
  const written = rows.map((own) => `| ${header.map((_, at) => escape(own[at])).join(" | ")} |`).join("\n");
  if (!section) return `${source.trimEnd()}\n\n## Fixtures\n\n${written}\n`;
  const old = section.lines.filter(isTableLine).map(({ number }) => number);
  return source
    .split("\n")
    .flatMap((line, at) => {
      if (old.includes(at + 1)) return at + 1 === old[0] ? [written] : [];
      return old.length === 0 && at + 1 === section.heading.number ? [line, "", written] : [line];
    })
    .join("\n");
}

/** Quotes around a whole cell are dropped when it is read, so a value that has some needs another pair. */
function quoted(value: string): string {
  return [`"${value}"`, `'${value}'`, `\`${value}\``].find((cell) => unquote(cell) === value) ?? value;
}

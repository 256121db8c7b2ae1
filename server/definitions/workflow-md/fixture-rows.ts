/** Takes cases out of a workflow.md's text, and puts them back. Every text here has line feeds only. */
import { isDeepStrictEqual } from "node:util";
import { isMusterError } from "@/server/core/errors";
import { readLines } from "./lines";
import type { Fixture } from "./markdown-workflow";
import { readFixtures } from "./read-fixtures";
import { readSections } from "./sections";
import { readTable } from "./tables";

interface FixtureTable {
  fixtures: Fixture[];
  /** Indexes of lines. */
  header: number;
  rows: number[];
}

/** Null when the cases are not in a table of this text. */
export function withoutCases(source: string, ids: readonly string[]): string | null {
  const table = findTable(source);
  if (!table) return null;
  const dropped = table.rows.filter((_, index) => ids.includes(table.fixtures[index]?.id ?? ""));
  // Blank lines among the last rows go with them, so that the table's end is where `withCasesBack` looks for it.
  const end = table.rows.findLast((row) => !dropped.includes(row)) ?? table.header;
  const isTail = (index: number): boolean => index > end && index < (table.rows.at(-1) ?? 0);
  return source
    .split("\n")
    .filter((_, index) => !dropped.includes(index) && !isTail(index))
    .join("\n");
}

/** Undoes `withoutCases` in a text that was edited since. One whose cases were edited is given back as it is. */
export function withCasesBack(edited: string, source: string, ids: readonly string[]): string {
  const [whole, shown, now] = [source, withoutCases(source, ids) ?? "", edited].map(findTable);
  if (!whole || !now || !isDeepStrictEqual(now.fixtures, shown?.fixtures)) return edited;
  const endOf = ({ header, rows }: FixtureTable): number => (rows.at(-1) ?? header) + 1;
  const table = source.split("\n").slice(whole.header, endOf(whole));
  return edited
    .split("\n")
    .toSpliced(now.header, endOf(now) - now.header, ...table)
    .join("\n");
}

function findTable(source: string): FixtureTable | null {
  try {
    const lines = readSections(readLines(source).lines).sections.fixtures?.lines ?? [];
    const table = readTable(lines);
    if (!table) return null;
    const rows = table.rows.map(({ line }) => line.number - 1);
    return { fixtures: readFixtures(lines), header: table.header.line.number - 1, rows };
  } catch (error) {
    if (isMusterError(error)) return null;
    throw error;
  }
}

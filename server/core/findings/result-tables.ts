import { isRecord, type Json } from "@/server/core/json";

const MAX_COLUMNS = 100;
const MAX_TABLES = 30;
const MAX_DEPTH = 2;

export type Cell = string | number | null;

export interface ResultTable {
  /** Where it lies in the result, as in "issues.major". The result itself is "result". */
  name: string;
  path: string[];
  columns: string[];
  rows: Cell[][];
}

/** The arrays of objects in a result. A null in one is an agent that failed, and is left out. */
export function tablesOf(value: unknown, path: string[] = []): ResultTable[] {
  if (isRecord(value) && path.length < MAX_DEPTH)
    return Object.entries(value)
      .flatMap(([name, inner]) => tablesOf(inner, [...path, name]))
      .slice(0, MAX_TABLES);
  const entries = Array.isArray(value) ? (value as unknown[]).filter((entry) => entry !== null) : [];
  if (!entries.every(isRecord)) return [];
  const columns = [...new Set(entries.flatMap((entry) => Object.keys(entry)))];
  if (columns.length === 0 || columns.length > MAX_COLUMNS) return [];
  const rows = entries.map((entry) =>
    columns.map((column) => (Object.hasOwn(entry, column) ? toCell(entry[column]) : null)),
  );
  return [{ name: path.join(".") || "result", path, columns, rows }];
}

/** What is left of a result without these tables. Undefined when nothing is. */
export function withoutTables(value: Json, paths: string[][]): Json | undefined {
  if (paths.some(({ length }) => length === 0)) return undefined;
  if (paths.length === 0 || !isRecord(value)) return value;
  const entries = Object.entries(value as Record<string, Json>).flatMap(([name, inner]) => {
    const left = withoutTables(
      inner,
      paths.filter(([first]) => first === name).map((path) => path.slice(1)),
    );
    return left === undefined ? [] : [[name, left] as const];
  });
  return entries.length === 0 ? undefined : Object.fromEntries(entries);
}

function toCell(value: unknown): Cell {
  return value === null || typeof value === "string" || typeof value === "number"
    ? value
    : JSON.stringify(value);
}

import { isRecord } from "@/server/core/json";

const MAX_COLUMNS = 100;
const MAX_TABLES = 30;
const MAX_DEPTH = 2;

export type Cell = string | number | null;

export interface ResultTable {
  /** Where it lies in the result, as in "issues.major". The result itself is "result". */
  name: string;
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
  return [{ name: path.join(".") || "result", columns, rows }];
}

function toCell(value: unknown): Cell {
  return value === null || typeof value === "string" || typeof value === "number"
    ? value
    : JSON.stringify(value);
}

import { setImmediate as nextTurn } from "node:timers/promises";
import { dialectOf, type Prisma } from "./database";
import { slotOf, type SqlTx } from "./direct-sql";
import type { Environment } from "./environment";

/** Well under either database's limit on the values of one statement. */
const MAX_VALUES = 5000;

/** A statement's text is copied several times on its way, and Prisma keeps the last 100 for its debug log. */
const MAX_TEXT_LENGTH = 250_000;

/** A function gives a large text only when its statement is made. */
type Value = string | number | boolean | Date | null | (() => string);

/**
 * Inserts whole rows, which all have the same columns. Prisma's `createMany` compiles a query for each call,
 * and for 10,000 rows that blocks the process for many seconds and takes a gigabyte.
 */
export async function insertRows(
  tx: SqlTx,
  env: Environment,
  table: Prisma.ModelName,
  rows: Record<string, Value>[],
): Promise<void> {
  if (!rows[0]) return;
  const columns = Object.keys(rows[0]).filter((column) => rows.some((row) => row[column] !== null));
  const into = `INSERT INTO "${table}" (${columns.map((column) => `"${column}"`).join()})`;
  const dialect = dialectOf(env);
  let statement = newStatement();
  const bind = (given: Value | undefined): string => {
    const value = typeof given === "function" ? given() : given;
    if (typeof value === "string") statement.textLength += value.length;
    return slotOf(dialect, statement.values.push(value) - 1);
  };
  for (const [index, row] of rows.entries()) {
    const { tuples, values } = statement;
    tuples.push(`(${columns.map((column) => bind(row[column])).join()})`);
    const isFull = values.length + columns.length > MAX_VALUES || statement.textLength > MAX_TEXT_LENGTH;
    if (!isFull && index < rows.length - 1) continue;
    await tx.$executeRawUnsafe(`${into} VALUES ${tuples.join()}`, ...values);
    // SQLite frees a statement's copy of its values only between turns of the event loop.
    if (statement.textLength > MAX_TEXT_LENGTH) await nextTurn();
    statement = newStatement();
  }
}

function newStatement(): { tuples: string[]; values: unknown[]; textLength: number } {
  return { tuples: [], values: [], textLength: 0 };
}

import { dialectOf, type Prisma, type Tx } from "./database";
import type { Environment } from "./environment";

/** Well under either database's limit on the values of one statement. */
const MAX_VALUES = 5000;

type Value = string | number | boolean | Date | null;

/**
 * Inserts whole rows, which all have the same columns. Prisma's `createMany` compiles a query for each call,
 * and for 10,000 rows that blocks the process for many seconds and takes a gigabyte.
 */
export async function insertRows(
  tx: Tx,
  env: Environment,
  table: Prisma.ModelName,
  rows: Record<string, Value>[],
): Promise<void> {
  if (!rows[0]) return;
  const columns = Object.keys(rows[0]).filter((column) => rows.some((row) => row[column] !== null));
  const into = `INSERT INTO "${table}" (${columns.map((column) => `"${column}"`).join()})`;
  const rowsAtOnce = Math.floor(MAX_VALUES / columns.length);
  const isSqlite = dialectOf(env) === "sqlite";
  for (let start = 0; start < rows.length; start += rowsAtOnce) {
    const values: unknown[] = [];
    const bind = (value: unknown): string => {
      values.push(value);
      return isSqlite ? "?" : `$${values.length}`;
    };
    const tuples = rows
      .slice(start, start + rowsAtOnce)
      .map((row) => `(${columns.map((column) => bind(row[column])).join()})`);
    await tx.$executeRawUnsafe(`${into} VALUES ${tuples.join()}`, ...values);
  }
}

import { dialectOf, type Prisma } from "./database";
import { slotOf, type SqlTx } from "./direct-sql";
import type { Environment } from "./environment";

type Change = Record<string, string | number | boolean | Date | null | undefined> & { id: string };

/** For writes that every agent causes, where Prisma's `update` would cost more than the statement itself. */
export async function updateRow(
  tx: SqlTx,
  env: Environment,
  table: Prisma.ModelName,
  change: Change,
): Promise<void> {
  const { assignments, where, values } = clausesOf(env, change);
  await tx.$executeRawUnsafe(`UPDATE "${table}" SET ${assignments} ${where}`, ...values);
}

/** Also raises the row's revision, and gives the new one. */
export async function reviseRow(
  tx: SqlTx,
  env: Environment,
  table: Prisma.ModelName,
  change: Change,
): Promise<number> {
  const { assignments, where, values } = clausesOf(env, change);
  const sql = `UPDATE "${table}" SET ${assignments}, "revision" = "revision" + 1 ${where} RETURNING "revision"`;
  const [row] = (await tx.$queryRawUnsafe(sql, ...values)) as [{ revision: number | bigint }];
  return Number(row.revision);
}

function clausesOf(
  env: Environment,
  { id, ...columns }: Change,
): { assignments: string; where: string; values: unknown[] } {
  const entries = Object.entries(columns).filter(([, value]) => value !== undefined);
  const dialect = dialectOf(env);
  return {
    // These are names of the schema's fields, never data.
    assignments: entries.map(([name], index) => `"${name}" = ${slotOf(dialect, index)}`).join(),
    where: `WHERE "id" = ${slotOf(dialect, entries.length)}`,
    values: [...entries.map(([, value]) => value), id],
  };
}

import { dialectOf, type Prisma, type Tx } from "./database";
import type { Environment } from "./environment";

type Value = string | number | boolean | Date | null | undefined;

/** For writes that every agent causes, where Prisma's `update` would cost more than the statement itself. */
export async function updateRow(
  tx: Tx,
  env: Environment,
  table: Prisma.ModelName,
  { id, ...columns }: Record<string, Value> & { id: string },
): Promise<void> {
  const entries = Object.entries(columns).filter(([, value]) => value !== undefined);
  const slot = (index: number): string => (dialectOf(env) === "sqlite" ? "?" : `$${index + 1}`);
  // These are names of the schema's fields, never data.
  const assignments = entries.map(([name], index) => `"${name}" = ${slot(index)}`);
  await tx.$executeRawUnsafe(
    `UPDATE "${table}" SET ${assignments.join()} WHERE "id" = ${slot(entries.length)}`,
    ...entries.map(([, value]) => value),
    id,
  );
}

import { dialectOf, type Rows } from "@/server/platform/database";
import type { SqlTx } from "@/server/platform/direct-sql";
import type { Environment } from "@/server/platform/environment";
import { updateRow } from "@/server/platform/update-row";

export type CallChange = Partial<Rows.AgentCall> & { id: string };

/**
 * Gives each call its own change. PostgreSQL gets them in one statement: with a round trip for each, a wide run's
 * transaction on a busy worker would outlast its lease.
 */
export async function updateCalls(tx: SqlTx, env: Environment, changes: CallChange[]): Promise<void> {
  if (dialectOf(env) === "sqlite") {
    for (const change of changes) await updateRow(tx, env, "AgentCall", change);
    return;
  }
  if (changes.length === 0) return;
  // These are names of the schema's fields, never data.
  const names = new Set(changes.flatMap((change) => Object.keys(change)));
  const columns = [...names].flatMap((name) => (name === "id" ? [] : `"${name}"`)).join(", ");
  await tx.$executeRawUnsafe(
    `UPDATE "AgentCall" AS stored SET (${columns}) = (SELECT ${columns} FROM jsonb_populate_record(stored, change))
     FROM jsonb_array_elements($1::text::jsonb) AS change
     WHERE stored."id" = change ->> 'id' AND stored."id" = ANY($2::text[])`,
    JSON.stringify(changes, (_key, value: unknown) =>
      typeof value === "string" ? value.toWellFormed() : value,
    ),
    changes.map(({ id }) => id),
  );
}

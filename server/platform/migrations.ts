import fs from "node:fs/promises";
import path from "node:path";
import { MusterError } from "@/server/core/errors";
import { MINUTE_MS } from "@/server/core/time";
import type { Database, Dialect, Tx } from "./database";
import { packagePath } from "./package-root";

/** Any number will do, as long as every Muster process uses the same one. */
const POSTGRES_LOCK = 4780;
const LONGEST_MIGRATION_MS = 30 * MINUTE_MS;
const MIGRATION_NAME = /^\d{4}-[a-z-]+$/;
const LIST_APPLIED = `SELECT "name" FROM "_Migration"`;

type RunSql = (sql: string) => unknown;

/**
 * Applies the missing migrations in one transaction. Safe when several processes start together.
 * @param sqliteFile The file behind `db`, or null for PostgreSQL.
 */
export async function migrate(
  db: Database,
  sqliteFile: string | null,
  folder = packagePath("prisma", "migrations"),
): Promise<void> {
  const known = (await fs.readdir(folder)).filter((name) => MIGRATION_NAME.test(name)).sort();
  // The usual start finds nothing to do, and so takes no write lock.
  const alreadyApplied = await appliedMigrations(db).catch(() => []);
  if (missingMigrations(known, alreadyApplied).length === 0) return;

  const apply = async (names: string[], dialect: Dialect, run: RunSql): Promise<void> => {
    for (const name of names) {
      const sql = await fs.readFile(path.join(folder, name, `${dialect}.sql`), "utf8");
      for (const statement of sql.split(/;\s*$/m)) if (statement.trim()) await run(statement);
      await run(`INSERT INTO "_Migration" ("name") VALUES ('${name}')`);
    }
  };
  const createLedger = `CREATE TABLE IF NOT EXISTS "_Migration" ("name" TEXT PRIMARY KEY)`;

  if (sqliteFile === null) {
    await db.$transaction(
      async (tx) => {
        await tx.$executeRaw`SELECT pg_advisory_xact_lock(${POSTGRES_LOCK})`;
        await tx.$executeRawUnsafe(createLedger);
        const missing = missingMigrations(known, await appliedMigrations(tx));
        await apply(missing, "postgresql", (sql) => tx.$executeRawUnsafe(sql));
      },
      { timeout: LONGEST_MIGRATION_MS },
    );
    return;
  }

  const { changeSqliteSchema, copySqlite } = await import("./sqlite-schema-change");
  await changeSqliteSchema(sqliteFile, LONGEST_MIGRATION_MS, async (client) => {
    client.execute(createLedger);
    const applied = client.execute(LIST_APPLIED).rows.flat() as string[];
    const missing = missingMigrations(known, applied);
    if (applied.length > 0 && missing[0]) await copySqlite(sqliteFile, `${sqliteFile}.before-${missing[0]}`);
    await apply(missing, "sqlite", (sql) => client.execute(sql));
  });
}

async function appliedMigrations(tx: Tx): Promise<string[]> {
  const rows = await tx.$queryRawUnsafe<{ name: string }[]>(LIST_APPLIED);
  return rows.map((row) => row.name);
}

function missingMigrations(known: string[], applied: string[]): string[] {
  const newer = applied.find((name) => !known.includes(name));
  if (newer) {
    throw new MusterError(
      "conflict",
      `This database was written by a newer Muster (it has migration ${newer}). Upgrade Muster to open it.`,
    );
  }
  return known.filter((name) => !applied.includes(name));
}

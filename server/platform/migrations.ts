import fs from "node:fs/promises";
import path from "node:path";
import { MusterError } from "@/server/core/errors";
import type { Database, Dialect, Tx } from "./database";
import { packagePath } from "./package-root";

/** Any number will do, as long as every Muster process uses the same one. */
const POSTGRES_LOCK = 4780;

/** Applies the missing migrations in one transaction. Safe when several processes start together. */
export async function migrate(db: Database, dialect: Dialect): Promise<void> {
  const folder = packagePath("prisma", "migrations");
  const known = (await fs.readdir(folder)).sort();
  // The usual start finds nothing to do, and so takes no write lock.
  const alreadyApplied = await appliedMigrations(db).catch(() => []);
  if (missingMigrations(known, alreadyApplied).length === 0) return;

  await db.$transaction(async (tx) => {
    if (dialect === "postgresql") await tx.$executeRaw`SELECT pg_advisory_xact_lock(${POSTGRES_LOCK})`;
    await tx.$executeRaw`CREATE TABLE IF NOT EXISTS "_Migration" ("name" TEXT PRIMARY KEY)`;
    for (const name of missingMigrations(known, await appliedMigrations(tx))) {
      const sql = await fs.readFile(path.join(folder, name, `${dialect}.sql`), "utf8");
      for (const statement of sql.split(/;\s*$/m))
        if (statement.trim()) await tx.$executeRawUnsafe(statement);
      await tx.$executeRaw`INSERT INTO "_Migration" ("name") VALUES (${name})`;
    }
  });
}

async function appliedMigrations(tx: Tx): Promise<string[]> {
  const rows = await tx.$queryRaw<{ name: string }[]>`SELECT "name" FROM "_Migration"`;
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

import fs from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, MusterError } from "@/server/core/errors";
import { isBusy, SqliteConnection } from "./sqlite-connection";

const WITHOUT_KEYS = ["journal_mode = WAL", "synchronous = FULL", "foreign_keys = OFF"];

/**
 * Runs `change` in one transaction with foreign keys off, and commits only if it left no row without its parent.
 * SQLite redefines a table by dropping it, which would otherwise delete its children by cascade. The keys cannot be
 * turned off inside a transaction, and Prisma's connection turns them on again, so this has a connection of its own.
 */
export async function changeSqliteSchema(
  file: string,
  lockWaitMs: number,
  change: (client: SqliteConnection) => Promise<void>,
): Promise<void> {
  const client = await beginWithoutKeys(file, Date.now() + lockWaitMs);
  try {
    const before = countOrphans(client);
    await change(client);
    const damaged = [...countOrphans(client)].filter(([table, n]) => n > (before.get(table) ?? 0));
    if (damaged.length > 0) {
      throw new MusterError(
        "unavailable",
        `Upgrading the database would leave rows of ${damaged.map(([table]) => table).join(", ")} without their parents, so nothing was changed. Keep using the earlier Muster, and report this.`,
      );
    }
    client.execute("COMMIT");
  } finally {
    client.close();
  }
}

/** Copies what is committed in `file`. It only reads, so it works while another connection holds the write lock. */
export async function copySqlite(file: string, copy: string): Promise<void> {
  const partial = `${copy}.partial`;
  const client = SqliteConnection.open(file);
  try {
    await fs.writeFile(partial, "", { mode: 0o600, flush: true });
    client.execute("VACUUM INTO ?", [partial]);
    await fs.rename(partial, copy);
  } catch (error) {
    await fs.rm(partial, { force: true, recursive: true });
    throw new MusterError(
      "unavailable",
      `Muster copies its database before upgrading it, but ${copy} cannot be written (${errorMessage(error)}). Nothing was changed. Free some disk space and start again.`,
    );
  } finally {
    client.close();
  }
}

async function beginWithoutKeys(file: string, giveUpAt: number): Promise<SqliteConnection> {
  while (true) {
    let client: SqliteConnection | undefined;
    try {
      client = SqliteConnection.open(file, WITHOUT_KEYS);
      client.execute("BEGIN IMMEDIATE");
      return client;
    } catch (error) {
      client?.close();
      if (!isBusy(error) || Date.now() > giveUpAt) throw error;
      await sleep(10 + Math.random() * 40);
    }
  }
}

/** By table. Someone who deleted rows by hand may have left orphans, which must not bar them from upgrading. */
function countOrphans(client: SqliteConnection): Map<string, number> {
  const { rows } = client.execute(`SELECT "table", count(*) FROM pragma_foreign_key_check GROUP BY 1`);
  return new Map(rows as [string, number][]);
}

import fs from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { type Client, createClient } from "@libsql/client/sqlite3";
import { errorMessage, MusterError, systemCode } from "@/server/core/errors";

/**
 * Runs `change` in one transaction with foreign keys off, and commits only if it left no row without its parent.
 * SQLite redefines a table by dropping it, which would otherwise delete its children by cascade. The keys cannot be
 * turned off inside a transaction, and Prisma's connection turns them on again, so this has a connection of its own.
 */
export async function changeSqliteSchema(
  file: string,
  lockWaitMs: number,
  change: (client: Client) => Promise<void>,
): Promise<void> {
  const client = await beginWithoutKeys(file, Date.now() + lockWaitMs);
  try {
    const before = await countOrphans(client);
    await change(client);
    const damaged = [...(await countOrphans(client))].filter(([table, n]) => n > (before.get(table) ?? 0));
    if (damaged.length > 0) {
      throw new MusterError(
        "unavailable",
        `Upgrading the database would leave rows of ${damaged.map(([table]) => table).join(", ")} without their parents, so nothing was changed. Keep using the earlier Muster, and report this.`,
      );
    }
    await client.execute("COMMIT");
  } finally {
    // Closing alone would keep the lock until the statements are garbage collected.
    await client.execute("ROLLBACK").catch(() => undefined);
    client.close();
  }
}

/** Copies what is committed in `file`. It only reads, so it works while another connection holds the write lock. */
export async function copySqlite(file: string, copy: string): Promise<void> {
  const partial = `${copy}.partial`;
  const client = open(file);
  try {
    await fs.writeFile(partial, "", { mode: 0o600, flush: true });
    await client.execute({ sql: "VACUUM INTO ?", args: [partial] });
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

function open(file: string): Client {
  return createClient({ url: pathToFileURL(file).href });
}

async function beginWithoutKeys(file: string, giveUpAt: number): Promise<Client> {
  while (true) {
    const client = open(file);
    try {
      await client.executeMultiple(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = OFF;",
      );
      await client.execute("BEGIN IMMEDIATE");
      return client;
    } catch (error) {
      // A connection that has met SQLITE_BUSY may never commit again.
      client.close();
      if (!systemCode(error)?.startsWith("SQLITE_BUSY") || Date.now() > giveUpAt) throw error;
      await sleep(10 + Math.random() * 40);
    }
  }
}

/** By table. Someone who deleted rows by hand may have left orphans, which must not bar them from upgrading. */
async function countOrphans(client: Client): Promise<Map<string, number>> {
  const { rows } = await client.execute(
    `SELECT "table", count(*) AS n FROM pragma_foreign_key_check GROUP BY 1`,
  );
  return new Map(rows.map((row) => [row.table as string, Number(row.n)]));
}

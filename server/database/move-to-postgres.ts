import { MusterError } from "@/server/core/errors";
import { connectSqlite, type Database, dialectOf, type Tx } from "@/server/platform/database";
import { migrate } from "@/server/platform/migrations";
import { entryAt } from "@/server/platform/paths";
import type { Platform } from "@/server/platform/platform";
import { copyTables, countRows, listTables, type Table, WHILE_COPYING } from "./copy-tables";

/** Copies every row of a SQLite installation, or of a backup, into an empty PostgreSQL database: all, or none. */
export async function moveToPostgres(
  { db, env }: Platform,
  file: string,
): Promise<{ file: string; rows: number }> {
  if (dialectOf(env) !== "postgresql") {
    throw new MusterError(
      "not-configured",
      "Set MUSTER_DATABASE_URL to the PostgreSQL database to move into.",
    );
  }
  const source = await openSource(file);
  try {
    await migrate(source, file);
    const tables = await listTables(source);
    // A transaction on SQLite also keeps every writer out until the copy is done.
    const rows = await source.$transaction(async (from) => {
      await refuseLiveWorkers(from);
      return db.$transaction(async (to) => {
        await to.$executeRaw`SET LOCAL idle_in_transaction_session_timeout = 0`;
        await refuseUsedTarget(to, tables);
        return copyTables(tables, from, to);
      }, WHILE_COPYING);
    }, WHILE_COPYING);
    return { file, rows };
  } finally {
    await source.$disconnect();
  }
}

async function openSource(file: string): Promise<Database> {
  const missing = new MusterError(
    "not-found",
    `There is no Muster database at ${file}. Set MUSTER_HOME to the installation's data folder, or name a backup with --from.`,
  );
  if (!(await entryAt(file))) throw missing;
  const source = await connectSqlite(file);
  try {
    await source.$queryRaw`SELECT 1 FROM "_Migration"`;
    return source;
  } catch {
    await source.$disconnect().catch(() => undefined);
    throw missing;
  }
}

async function refuseLiveWorkers(source: Tx): Promise<void> {
  const soon = { gt: new Date() };
  const workers = await source.worker.count({ where: { state: { not: "left" }, aliveUntil: soon } });
  const jobs = await source.job.count({ where: { state: "held", leaseUntil: soon } });
  if (workers + jobs === 0) return;
  throw new MusterError(
    "conflict",
    "Muster is still working on the SQLite database, and what it wrote later would be left behind. Stop it, and try again in ten seconds.",
  );
}

async function refuseUsedTarget(target: Tx, tables: Table[]): Promise<void> {
  for (const table of tables) {
    if ((await countRows(target, table)) === 0) continue;
    throw new MusterError(
      "conflict",
      `The PostgreSQL database is in use already (${table.name} has rows). Move into a new, empty one, before Muster is started on it.`,
    );
  }
}

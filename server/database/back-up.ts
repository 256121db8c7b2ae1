import fs from "node:fs/promises";
import path from "node:path";
import { errorMessage, MusterError } from "@/server/core/errors";
import { connectSqlite, type Database, dialectOf, type Prisma } from "@/server/platform/database";
import { migrate } from "@/server/platform/migrations";
import { entryAt } from "@/server/platform/paths";
import type { Platform } from "@/server/platform/platform";
import { copyTables, listTables, WHILE_COPYING } from "./copy-tables";

/** SQLite's client, whose types serve for both databases, does not know this level. */
const ONE_SNAPSHOT = "RepeatableRead" as Prisma.TransactionIsolationLevel;

/** Writes the database as it is at one moment to a SQLite file, from either kind of database. Work may go on. */
export async function backUp({ db, env }: Platform, file: string): Promise<{ file: string; bytes: number }> {
  if (await entryAt(file)) throw new MusterError("conflict", `${file} exists already. Name a new file.`);
  const folder = await fs.mkdtemp(`${file}.partial-`).catch((error: unknown) => {
    throw new MusterError(
      "invalid-input",
      `${path.dirname(file)} cannot be written (${errorMessage(error)}). Name a file in another folder.`,
    );
  });
  try {
    const partial = path.join(folder, "backup.db");
    if (dialectOf(env) === "sqlite") await db.$executeRaw`VACUUM INTO ${partial}`;
    else await copyOfPostgres(db, partial);
    const handle = await fs.open(partial, "r+");
    await handle
      .chmod(0o600)
      .then(() => handle.sync())
      .finally(() => handle.close());
    await fs.rename(partial, file);
    return { file, bytes: (await fs.stat(file)).size };
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}

async function copyOfPostgres(db: Database, file: string): Promise<void> {
  const draft = `${file}.draft`;
  const copy = await connectSqlite(draft);
  try {
    await migrate(copy, draft);
    const tables = await listTables(copy);
    await db.$transaction(
      async (from) => {
        await from.$executeRaw`SET LOCAL idle_in_transaction_session_timeout = 0`;
        await copy.$transaction((to) => copyTables(tables, from, to), WHILE_COPYING);
      },
      { ...WHILE_COPYING, isolationLevel: ONE_SNAPSHOT },
    );
    // The draft's newest pages are in a second file.
    await copy.$executeRaw`VACUUM INTO ${file}`;
  } finally {
    await copy.$disconnect();
  }
}

import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Prisma, PrismaClient } from "@/prisma/generated/sqlite/client";
import { type DirectSql, directSql, type DriverAdapter } from "./direct-sql";
import type { Environment } from "./environment";

export type { Prisma };
export type * as Rows from "@/prisma/generated/sqlite/client";

/** Both clients come from one schema, so SQLite's types serve for PostgreSQL too. */
export type Database = PrismaClient & { $direct: DirectSql };

/** A transaction, or the database itself. On SQLite, using the database inside a transaction never returns. */
export type Tx = Prisma.TransactionClient;

export type Dialect = "sqlite" | "postgresql";

const OPTIONS = {
  transactionOptions: { maxWait: 120_000, timeout: 120_000 },
  // Any other format takes a stack trace for every query.
  errorFormat: "minimal",
} as const;

export function dialectOf(env: Environment): Dialect {
  return env.databaseUrl ? "postgresql" : "sqlite";
}

export function sqliteFile(env: Environment): string {
  return path.join(env.home, "muster.db");
}

export function connectDatabase(env: Environment): Promise<Database> {
  return env.databaseUrl ? connectPostgres(env.databaseUrl, env.leaseMs) : connectSqlite(sqliteFile(env));
}

export async function connectSqlite(file: string): Promise<Database> {
  const [{ PrismaClient }, { DurableSqliteAdapter }] = await Promise.all([
    import("@/prisma/generated/sqlite/client"),
    import("./sqlite-adapter"),
  ]);
  const adapter = new DurableSqliteAdapter({ url: pathToFileURL(file).href });
  return withDirectSql(new PrismaClient({ adapter, ...OPTIONS }), "sqlite", adapter);
}

async function connectPostgres(connectionString: string, leaseMs: number): Promise<Database> {
  const [{ PrismaClient }, { PrismaPg }] = await Promise.all([
    import("@/prisma/generated/postgresql/client"),
    import("@prisma/adapter-pg"),
  ]);
  const adapter = new PrismaPg({
    connectionString,
    connectionTimeoutMillis: 30_000,
    // A frozen worker must not keep its row locks for longer than its lease.
    idle_in_transaction_session_timeout: Math.max(leaseMs, 5000),
  });
  const client = new PrismaClient({ adapter, ...OPTIONS }) as unknown as PrismaClient;
  return withDirectSql(client, "postgresql", adapter);
}

/** Both use the same connections, so on SQLite they take turns. */
function withDirectSql(
  client: PrismaClient,
  dialect: Dialect,
  factory: { connect(): Promise<DriverAdapter> },
): Database {
  const connect = factory.connect.bind(factory);
  let adapter: DriverAdapter | undefined;
  factory.connect = async () => (adapter = await connect());
  const $direct = directSql(dialect, async () => {
    if (!adapter) await client.$connect();
    return adapter as DriverAdapter;
  });
  return Object.assign(client, { $direct });
}

/** The one clock that every process agrees on. SQLite's is this machine's. */
export async function databaseNow(tx: Tx, env: Environment): Promise<Date> {
  if (dialectOf(env) === "sqlite") return new Date();
  const [row] = await tx.$queryRaw<
    [{ ms: number }]
  >`SELECT (extract(epoch FROM clock_timestamp()) * 1000)::float8 AS ms`;
  return new Date(row.ms);
}

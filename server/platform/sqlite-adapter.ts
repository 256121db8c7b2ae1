import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { PrismaLibSql } from "@prisma/adapter-libsql";
import { isBusy, SqliteConnection, type SqliteResult } from "./sqlite-connection";

/** SQLite waits for a lock synchronously, which blocks the event loop, so most of the waiting is done here. */
const BLOCKING_WAIT_MS = 20;
const LOCK_WAIT_LIMIT_MS = 60_000;

const PRAGMAS = [
  `busy_timeout = ${BLOCKING_WAIT_MS}`,
  "journal_mode = WAL",
  "synchronous = FULL",
  "foreign_keys = ON",
];

type Client = ReturnType<PrismaLibSql["createClient"]>;

interface Query {
  sql: string;
  args?: unknown[];
}

/**
 * The stock adapter loses acknowledged writes after one SQLITE_BUSY: the failed statement stays active, so later
 * ones never commit. It also begins transactions deferred and opens a connection for each. This one keeps a single
 * connection, begins immediately, and replaces the connection after every BUSY. It relies on the stock adapter
 * running one statement or transaction at a time.
 */
export class DurableSqliteAdapter extends PrismaLibSql {
  override createClient({ url }: { url: string }): Client {
    // It has all the members that the adapter calls.
    return new DurableClient(fileURLToPath(url)) as unknown as Client;
  }
}

class DurableClient {
  private connection: SqliteConnection | null = null;
  private isClosed = false;

  constructor(private readonly file: string) {}

  async execute({ sql, args }: Query): Promise<SqliteResult> {
    const giveUpAt = Date.now() + LOCK_WAIT_LIMIT_MS;
    while (true) {
      try {
        return this.connect().execute(sql, args);
      } catch (error) {
        if (!isBusy(error)) throw error;
        this.disconnect();
        if (Date.now() > giveUpAt) throw error;
        await sleep(2 + Math.random() * 20);
      }
    }
  }

  async transaction(): Promise<object> {
    await this.execute({ sql: "BEGIN IMMEDIATE" });
    return {
      execute: ({ sql, args }: Query) => this.connect().execute(sql, args),
      commit: () => this.commit(),
      rollback: () => this.rollback(),
    };
  }

  close(): void {
    this.isClosed = true;
    this.disconnect();
  }

  private commit(): void {
    try {
      this.connect().execute("COMMIT");
    } catch (error) {
      this.rollback();
      throw error;
    }
  }

  private rollback(): void {
    try {
      this.connection?.execute("ROLLBACK");
    } catch {
      // After some errors, a full disk among them, SQLite has already rolled back.
      this.disconnect();
    }
  }

  private connect(): SqliteConnection {
    if (this.connection) return this.connection;
    if (this.isClosed) throw new Error("The database is closed.");
    return (this.connection = SqliteConnection.open(this.file, PRAGMAS));
  }

  private disconnect(): void {
    const { connection } = this;
    this.connection = null;
    connection?.close();
  }
}

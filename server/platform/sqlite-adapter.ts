import { setTimeout as sleep } from "node:timers/promises";
import type { Client, Config, InStatement, ResultSet } from "@libsql/client";
import { PrismaLibSql } from "@prisma/adapter-libsql";
import { systemCode } from "@/server/core/errors";

/** SQLite waits for a lock synchronously, which blocks the event loop, so most of the waiting is done here. */
const BLOCKING_WAIT_MS = 20;
const LOCK_WAIT_LIMIT_MS = 60_000;

/**
 * The stock adapter loses acknowledged writes after one SQLITE_BUSY: the failed statement stays active, so later
 * ones never commit. It also begins transactions deferred and opens a connection for each. This one keeps a single
 * connection, begins immediately, and replaces the connection after every BUSY. It relies on the stock adapter
 * running one statement or transaction at a time.
 */
export class DurableSqliteAdapter extends PrismaLibSql {
  override createClient(config: Config): Client {
    const connection = new Connection(super.createClient(config));
    const transaction = {
      execute: (statement: InStatement) => connection.executeInTransaction(statement),
      commit: () => connection.commit(),
      rollback: () => connection.rollback(),
    };
    const client = {
      execute: (statement: InStatement) => connection.executeWhenFree(statement),
      transaction: async () => {
        await connection.executeWhenFree("BEGIN IMMEDIATE");
        return transaction;
      },
      close: () => connection.close(),
    };
    // These are all the members that the adapter calls.
    return client as unknown as Client;
  }
}

class Connection {
  private isConfigured = false;

  constructor(private readonly client: Client) {}

  async executeWhenFree(statement: InStatement): Promise<ResultSet> {
    const giveUpAt = Date.now() + LOCK_WAIT_LIMIT_MS;
    while (true) {
      try {
        await this.configure();
        return await this.client.execute(statement);
      } catch (error) {
        if (!systemCode(error)?.startsWith("SQLITE_BUSY")) throw error;
        this.replace();
        if (Date.now() > giveUpAt) throw error;
        await sleep(2 + Math.random() * 20);
      }
    }
  }

  executeInTransaction(statement: InStatement): Promise<ResultSet> {
    return this.client.execute(statement);
  }

  async commit(): Promise<void> {
    try {
      await this.client.execute("COMMIT");
    } catch (error) {
      await this.rollback();
      throw error;
    }
  }

  async rollback(): Promise<void> {
    // After some errors, a full disk among them, SQLite has already rolled back.
    await this.client.execute("ROLLBACK").catch(() => this.replace());
  }

  close(): void {
    this.client.close();
  }

  private replace(): void {
    this.isConfigured = false;
    this.client.reconnect();
  }

  private async configure(): Promise<void> {
    if (this.isConfigured) return;
    await this.client.executeMultiple(
      `PRAGMA busy_timeout = ${BLOCKING_WAIT_MS}; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;`,
    );
    this.isConfigured = true;
  }
}

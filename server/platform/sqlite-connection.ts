import Sqlite from "libsql";
import { systemCode } from "@/server/core/errors";

/** Far more than Muster has kinds of query. Lists of each length make a statement of their own. */
const KEPT_STATEMENTS = 500;
/** Longer ones insert many rows, and hardly come twice. */
const KEPT_SQL_LENGTH = 10_000;

export interface SqliteResult {
  columns: string[];
  columnTypes: string[];
  rows: unknown[][];
  rowsAffected: number;
}

interface Prepared extends Pick<SqliteResult, "columns" | "columnTypes"> {
  statement: Sqlite.Statement;
}

/** It keeps its prepared statements: preparing one costs more than running it, and only a full collection frees it. */
export class SqliteConnection {
  private readonly prepared = new Map<string, Prepared>();

  private constructor(private readonly db: Sqlite.Database) {}

  static open(file: string, pragmas: string[] = []): SqliteConnection {
    const connection = new SqliteConnection(new Sqlite(file));
    try {
      for (const pragma of pragmas) connection.execute(`PRAGMA ${pragma}`);
      return connection;
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  execute(sql: string, args: unknown[] = []): SqliteResult {
    try {
      const { statement, columns, columnTypes } = this.prepared.get(sql) ?? this.prepare(sql);
      const values = args.map(toSqliteValue);
      return columns.length > 0
        ? { columns, columnTypes, rows: statement.all(values) as unknown[][], rowsAffected: 0 }
        : { columns, columnTypes, rows: [], rowsAffected: statement.run(values).changes };
    } catch (error) {
      // Prisma passes on only the message.
      if (error instanceof Sqlite.SqliteError) error.message = `${error.code}: ${error.message}`;
      throw error;
    }
  }

  /** Closing alone would keep a transaction's lock until the statements are collected. */
  close(): void {
    try {
      this.execute("ROLLBACK");
    } catch {
      // There was none.
    }
    this.prepared.clear();
    this.db.close();
  }

  private prepare(sql: string): Prepared {
    const statement = this.db.prepare(sql);
    const described = statement.columns();
    const prepared = {
      statement: described.length > 0 ? statement.raw() : statement,
      columns: described.map(({ name }) => name),
      columnTypes: described.map(({ type }) => type ?? ""),
    };
    if (this.prepared.size >= KEPT_STATEMENTS) this.prepared.clear();
    if (sql.length <= KEPT_SQL_LENGTH) this.prepared.set(sql, prepared);
    return prepared;
  }
}

/** A connection that has met this may never commit again, and has to be replaced. */
export function isBusy(error: unknown): boolean {
  return systemCode(error)?.startsWith("SQLITE_BUSY") ?? false;
}

function toSqliteValue(value: unknown): unknown {
  // SQLite would store NaN as NULL.
  if (typeof value === "number" && !Number.isFinite(value))
    throw new RangeError(`${value} cannot be stored.`);
  return typeof value === "boolean" ? Number(value) : value;
}

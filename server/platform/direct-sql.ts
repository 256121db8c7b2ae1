/**
 * SQL that goes straight to Prisma's driver adapter. Prisma's client spends several times as long on a statement as
 * the database does, and every agent waits for the journal's statements before the next one starts.
 */
import { systemCode } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import type { Dialect } from "./database";

/** The part of a transaction that takes SQL. Prisma's own transactions have it too. */
export interface SqlTx {
  $executeRaw(parts: TemplateStringsArray, ...values: unknown[]): Promise<number>;
  $executeRawUnsafe(sql: string, ...values: unknown[]): Promise<number>;
  /** Only for numbers and texts, which need none of Prisma's conversions. */
  $queryRawUnsafe(sql: string, ...values: unknown[]): Promise<unknown>;
}

export interface DirectSql extends SqlTx {
  $queryRaw(parts: TemplateStringsArray, ...values: unknown[]): Promise<unknown[]>;
  transaction<Result>(change: (tx: SqlTx) => Promise<Result>): Promise<Result>;
}

interface Query {
  sql: string;
  args: unknown[];
  argTypes: { scalarType: "unknown"; arity: "scalar" | "list" }[];
}

interface Queryable {
  executeRaw(query: Query): Promise<number>;
  queryRaw(query: Query): Promise<{ columnNames: string[]; rows: unknown[][] }>;
}

interface AdapterTransaction extends Queryable {
  /** Without it, `commit` and `rollback` only hand the connection back. */
  options: { usePhantomQuery: boolean };
  commit(): Promise<void>;
  rollback(): Promise<void>;
}

export interface DriverAdapter extends Queryable {
  startTransaction(): Promise<AdapterTransaction>;
}

export function directSql(dialect: Dialect, connect: () => Promise<DriverAdapter>): DirectSql {
  return {
    ...sqlOn(dialect, connect),
    async transaction(change) {
      const tx = await (await connect()).startTransaction().catch(inDatabaseWords);
      const end = async (how: "commit" | "rollback"): Promise<void> => {
        try {
          if (!tx.options.usePhantomQuery) await tx.executeRaw(toQuery(how, []));
        } finally {
          await tx[how]();
        }
      };
      const result = await change(sqlOn(dialect, () => tx)).catch(async (error: unknown) => {
        await end("rollback").catch(() => undefined);
        throw error;
      });
      await end("commit");
      return result;
    },
  };
}

/** What stands for the value at `index` in a statement. */
export function slotOf(dialect: Dialect, index: number): string {
  return dialect === "sqlite" ? "?" : `$${index + 1}`;
}

function sqlOn(dialect: Dialect, open: () => Queryable | Promise<Queryable>): Omit<DirectSql, "transaction"> {
  const fill = (parts: TemplateStringsArray): string =>
    parts.reduce((sql, part, index) => sql + slotOf(dialect, index - 1) + part);
  const execute = async (sql: string, ...values: unknown[]): Promise<number> =>
    (await open()).executeRaw(toQuery(sql, values)).catch(inDatabaseWords);
  const query = async (sql: string, ...values: unknown[]): Promise<unknown[]> => {
    const { columnNames, rows } = await (await open()).queryRaw(toQuery(sql, values)).catch(inDatabaseWords);
    return rows.map((row) => Object.fromEntries(columnNames.map((name, index) => [name, row[index]])));
  };
  return {
    $executeRaw: (parts, ...values) => execute(fill(parts), ...values),
    $executeRawUnsafe: execute,
    $queryRaw: (parts, ...values) => query(fill(parts), ...values),
    $queryRawUnsafe: query,
  };
}

/** The adapter's message for a fault that it knows is only a name, such as SocketTimeout for a locked file. */
function inDatabaseWords(error: unknown): never {
  const words = adapterFaultOf(error)?.originalMessage;
  if (error instanceof Error && typeof words === "string") error.message = words;
  throw error;
}

/** Whether it came through Prisma's client or not. */
export function isDeadlock(error: unknown): boolean {
  const inner = isRecord(error) && isRecord(error.meta) ? error.meta.driverAdapterError : error;
  return systemCode(error) === "P2034" || adapterFaultOf(inner)?.kind === "TransactionWriteConflict";
}

function adapterFaultOf(error: unknown): Record<string, unknown> | undefined {
  return error instanceof Error && isRecord(error.cause) ? error.cause : undefined;
}

function toQuery(sql: string, values: unknown[]): Query {
  return {
    sql,
    args: values.map((value) => value ?? null),
    argTypes: values.map((value) => ({
      scalarType: "unknown",
      arity: Array.isArray(value) ? "list" : "scalar",
    })),
  };
}

import type { Tx } from "@/server/platform/database";

const ROWS_PER_PAGE = 200;
/** One row of these can be tens of megabytes. */
const HEAVY_TABLES = ["Artifact", "RunResult", "RunFindings", "TaskOutput"];

export interface Table {
  name: string;
  key: string[];
}

type Row = Record<string, unknown>;

interface Model {
  count(): Promise<number>;
  findMany(query: object): Promise<Row[]>;
  createMany(query: { data: Row[] }): Promise<{ count: number }>;
}

/** Every table, each after those that it refers to. Read from SQLite's catalog, so that no new one is forgotten. */
export async function listTables(sqlite: Tx): Promise<Table[]> {
  const keys = await sqlite.$queryRaw<{ owner: string; part: string }[]>`
    SELECT t.name AS owner, c.name AS part FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.name <> '_Migration' AND c.pk > 0 ORDER BY t.name, c.pk`;
  const references = await sqlite.$queryRaw<{ owner: string; parent: string }[]>`
    SELECT t.name AS owner, f."table" AS parent FROM sqlite_master t, pragma_foreign_key_list(t.name) f
    WHERE t.type = 'table'`;
  const ordered = new Set<string>();
  const visit = (name: string): void => {
    for (const { owner, parent } of references) if (owner === name && parent !== name) visit(parent);
    ordered.add(name);
  };
  for (const { owner } of keys) visit(owner);
  return [...ordered].map((name) => ({
    name,
    key: keys.filter(({ owner }) => owner === name).map(({ part }) => part),
  }));
}

export function countRows(tx: Tx, table: Table): Promise<number> {
  return modelOf(tx, table).count();
}

/** Gives the number of rows. Call it inside a transaction on each side. */
export async function copyTables(tables: Table[], from: Tx, to: Tx): Promise<number> {
  let total = 0;
  for (const table of tables) {
    const orderBy = table.key.map((column) => ({ [column]: "asc" }));
    const take = HEAVY_TABLES.includes(table.name) ? 1 : ROWS_PER_PAGE;
    let last: Row | undefined;
    do {
      const data = await modelOf(from, table).findMany({
        where: last && after(table.key, last),
        orderBy,
        take,
      });
      if (data.length > 0) await modelOf(to, table).createMany({ data });
      last = data[take - 1];
    } while (last);
    const [read, written] = [await countRows(from, table), await countRows(to, table)];
    if (read !== written) throw new Error(`${table.name} has ${read} rows, but ${written} were copied.`);
    total += written;
  }
  return total;
}

/** The `gte` lets the key's index skip the earlier pages. */
function after([column = "", ...rest]: string[], row: Row): object {
  const greater = { [column]: { gt: row[column] } };
  return rest.length === 0 ? greater : { [column]: { gte: row[column] }, OR: [greater, after(rest, row)] };
}

function modelOf(tx: Tx, { name }: Table): Model {
  return Reflect.get(tx, name.charAt(0).toLowerCase() + name.slice(1)) as Model;
}

/** Copying takes as long as there is data. */
export const WHILE_COPYING = { timeout: 24 * 3_600_000 };

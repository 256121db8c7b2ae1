import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { DAY_MS } from "@/server/core/time";
import { connectDatabase, sqliteFile } from "@/server/platform/database";
import { readEnvironment } from "@/server/platform/environment";
import { migrate } from "@/server/platform/migrations";
import { scrubbedVariables } from "@/test/support/platform";
import { git, scratchFolder } from "@/test/support/scratch";
import { SETTINGS } from "./story";

const FIXTURES = path.join(import.meta.dirname, "fixtures");

/** Tables and columns whose values a migration has moved to the spend ledger. */
const MOVED = ["DailySpend", "Trial.loggedUsd"];

/** Each release that brought a migration, by the name of its last one. */
export const RELEASES = fs.readdirSync(FIXTURES).map((file) => path.basename(file, ".json"));

/** A folder with only these migrations, and any that a test adds. */
export function migrationFolder(names: string[], added: Record<string, string> = {}) {
  const folder = scratchFolder(added);
  for (const name of names)
    fs.cpSync(`prisma/migrations/${name}`, path.join(folder, name), { recursive: true });
  return folder;
}

/** The database and the project as `release` left them, within the last day. Nothing newer has opened them. */
export async function restoreRelease(release: string, extra: Record<string, string> = {}) {
  const variables = scrubbedVariables({ ...SETTINGS, ...extra });
  const env = readEnvironment(variables);
  const directory = scratchFolder();
  // The repository keeps its dates: another byte in a file would change the commits that the tables name.
  const { repository, ...rest } = JSON.parse(fs.readFileSync(path.join(FIXTURES, `${release}.json`), "utf8"));
  const { tables, ...recorded } = JSON.parse(
    asIfRecent(JSON.stringify(rest)).replaceAll("<project>", directory).replaceAll("<home>", variables.HOME),
  );

  git(directory, "init", "--initial-branch=main");
  execFileSync("git", ["fast-import", "--quiet"], { cwd: directory, input: repository, env: variables });
  git(directory, "reset", "--hard");

  fs.mkdirSync(env.home, { recursive: true });
  const db = await connectDatabase(env);
  onTestFinished(() => db.$disconnect());
  const file = env.databaseUrl ? null : sqliteFile(env);
  const { _Migration, ...stored } = tables;
  const migrations = _Migration.map(({ name }) => name);
  await migrate(db, file, migrationFolder(migrations));
  await db.$transaction(async (tx) => {
    // Parents come before their children, since the tables are in the order of their creation.
    for (const [table, rows] of Object.entries<object[]>(stored)) {
      const names = Object.keys(rows[0]);
      const source = file
        ? `${names.map((name) => `value ->> '${name}'`)} FROM json_each($1)`
        : `${quoted(names)} FROM json_populate_recordset(NULL::"${table}", $1::text::json)`;
      await tx.$executeRawUnsafe(
        `INSERT INTO "${table}" (${quoted(names)}) SELECT ${source}`,
        JSON.stringify(rows),
      );
    }
  });

  /** Every value in the columns that the release had, except those that have moved and the tables `without`. */
  const readStored = async (from = db, without: string[] = []) => {
    const all = {};
    for (const [table, rows] of Object.entries<object[]>(stored)) {
      if (without.includes(table) || MOVED.includes(table)) continue;
      const kept = Object.keys(rows[0]).filter((name) => !MOVED.includes(`${table}.${name}`));
      // Without the table's name, SQLite takes a column that is gone for a string.
      const columns = kept.map((name) => `"${table}"."${name}"`);
      all[table] = await from.$queryRawUnsafe(`SELECT ${columns} FROM "${table}" ORDER BY ${columns}`);
    }
    return all;
  };
  return { ...recorded, variables, directory, db, file, migrations, readStored };
}

function quoted(names: string[]) {
  return names.map((name) => `"${name}"`).join();
}

/** Moves every date by whole days, so that links have not expired and retention has not begun. */
function asIfRecent(text: string) {
  const shiftMs = Math.floor((Date.now() - Date.parse(JSON.parse(text).recordedAt)) / DAY_MS) * DAY_MS;
  return text.replace(/(?<=")\d{4}-\d\d-\d\d(?=[T"\\])/g, (day) =>
    new Date(Date.parse(day) + shiftMs).toISOString().slice(0, 10),
  );
}

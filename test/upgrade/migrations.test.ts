import { createHash } from "node:crypto";
import fs from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { MIGRATED_SCHEMA, PROVIDERS, readSchema } from "@/prisma/schema-text.mjs";
import { connectSqlite } from "@/server/platform/database";
import { migrate } from "@/server/platform/migrations";
import { migrationFolder, RELEASES, restoreRelease } from "./restore";

const RELEASED_SQL = { "0001-initial": "7a819087bd57e430" };
const [RELEASE] = RELEASES;

async function withNextMigration(write: (db) => string | Promise<string>) {
  const old = await restoreRelease(RELEASE);
  const added = { "0900-next/sqlite.sql": await write(old.db), ".DS_Store": "" };
  const folder = migrationFolder(old.migrations, added);
  return { ...old, before: await old.readStored(), upgrade: () => migrate(old.db, old.file, folder) };
}

/** As Prisma changes a column on SQLite. */
async function redefine(db, table: string) {
  const [{ sql }] = await db.$queryRaw`SELECT sql FROM sqlite_master WHERE name = ${table}`;
  return `PRAGMA foreign_keys=OFF;
    ${sql.replace(`"${table}"`, '"next"')};
    INSERT INTO "next" SELECT * FROM "${table}";
    DROP TABLE "${table}";
    ALTER TABLE "next" RENAME TO "${table}";
    PRAGMA foreign_keys=ON;\n`;
}

it("redefines a table without emptying its children, after copying the database", async () => {
  const { db, file, before, readStored, upgrade, runs } = await withNextMigration(
    async (db) => (await redefine(db, "Run")) + (await redefine(db, "Project")),
  );
  await upgrade();
  expect(await readStored()).toEqual(before);

  const copyFile = `${file}.before-0900-next`;
  expect(fs.statSync(copyFile).mode & 0o777).toBe(0o600);
  const copy = await connectSqlite(copyFile);
  onTestFinished(() => copy.$disconnect());
  expect(await readStored(copy)).toEqual(before);
  expect(await copy.$queryRaw`SELECT name FROM _Migration`).toEqual([{ name: RELEASE }]);

  await db.$executeRaw`DELETE FROM Run WHERE id = ${runs.completed}`;
  expect(await db.$queryRaw`SELECT id FROM AgentCall WHERE runId = ${runs.completed}`).toEqual([]);
});

it.each([
  [
    "leaves rows without their parent",
    `DELETE FROM "AgentCall";`,
    /rows of AgentMessage without their parents/,
  ],
  ["fails half way", `DELETE FROM "LogLine";\nDROP TABLE "Nothing";`, /no such table/],
])("changes nothing when a migration %s", async (_, sql, cause) => {
  const { db, before, readStored, upgrade } = await withNextMigration(() => sql);
  await expect(upgrade()).rejects.toThrow(cause);
  expect(await readStored()).toEqual(before);
  expect(await db.$executeRaw`DELETE FROM _Migration`).toBe(1);
});

it("changes nothing when the copy cannot be written", async () => {
  const { file, before, readStored, upgrade } = await withNextMigration(() => `DELETE FROM "LogLine";`);
  fs.mkdirSync(`${file}.before-0900-next/taken`, { recursive: true });
  await expect(upgrade()).rejects.toThrow(/before-0900-next cannot be written/);
  expect(await readStored()).toEqual(before);
});

it("upgrades a database from which someone once deleted rows by hand", async () => {
  const { db, upgrade } = await withNextMigration(() => `CREATE TABLE "Next" ("id" TEXT);`);
  await db.$executeRaw`PRAGMA foreign_keys = OFF`;
  await db.$executeRaw`DELETE FROM AgentCall`;
  await upgrade();
  expect(await db.$queryRaw`SELECT * FROM "Next"`).toEqual([]);
});

it("has a migration for every change of the schema", () => {
  const withoutComments = (schema: string) => schema.replace(/\/\/.*/g, "").replace(/\s+/g, " ");
  expect(withoutComments(readSchema()), "Run npm run migration -- some-name").toBe(
    withoutComments(fs.readFileSync(MIGRATED_SCHEMA, "utf8")),
  );
});

it.each(Object.entries(RELEASED_SQL))("leaves the released migration %s as it was", (name, hash) => {
  const sql = PROVIDERS.map((provider) =>
    fs.readFileSync(`prisma/migrations/${name}/${provider}.sql`, "utf8"),
  );
  expect(createHash("sha256").update(sql.join("")).digest("hex").slice(0, 16)).toBe(hash);
});

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { Prisma } from "@/prisma/generated/sqlite/client";
import { backUp } from "@/server/database/back-up";
import { moveToPostgres } from "@/server/database/move-to-postgres";
import { connectSqlite, databaseNow, sqliteFile } from "@/server/platform/database";
import { isDeadlock } from "@/server/platform/direct-sql";
import { readEnvironment } from "@/server/platform/environment";
import { insertRows } from "@/server/platform/insert-rows";
import { openPlatform } from "@/server/platform/platform";
import { commandLine } from "@/test/support/cli";
import { scrubbedVariables, testContext } from "@/test/support/platform";
import { describeOnEachDatabase, describeOnPostgres } from "@/test/support/postgres";
import { fanOut, setUpRuns } from "@/test/support/runs";
import { scratchFolder } from "@/test/support/scratch";
import { startWorker } from "@/worker/start-worker";

const ODD_TEXT = "a\0b \ud800 😀 'quoted';\n";

/** Every row of every model, in an order that does not depend on the database. */
async function contentsOf(db) {
  const tables = {};
  for (const name of Object.keys(Prisma.ModelName)) {
    const rows = await db[name[0].toLowerCase() + name.slice(1)].findMany();
    tables[name] = rows.map((row) => JSON.stringify(row)).sort();
  }
  return tables;
}

async function openFile(file: string) {
  const db = await connectSqlite(file);
  onTestFinished(() => db.$disconnect());
  return db;
}

it("keeps the writes that it acknowledges after SQLite was busy", async () => {
  const { db, env } = await testContext();
  const holdLock = `
    const lock = new (require("libsql"))(process.argv[1]);
    lock.exec("BEGIN IMMEDIATE");
    console.log("locked");
    process.stdin.on("end", () => lock.exec("COMMIT")).resume();`;
  const other = spawn(process.execPath, ["-e", holdLock, sqliteFile(env)], { env: {} });
  onTestFinished(() => void other.kill());
  await once(other.stdout, "data");
  const write = (key: string) => db.setting.create({ data: { key, valueJson: "1" } });

  // Longer than one wait for the lock, so the write meets SQLITE_BUSY.
  setTimeout(() => other.stdin.end(), 300);
  await write("blocked");
  for (let index = 0; index < 10; index++) await write(`later ${index}`);

  expect(await (await openFile(sqliteFile(env))).setting.count()).toBe(11);
});

describeOnEachDatabase("the database", (databaseVariables) => {
  it("is migrated once by processes that start together, and refused by an older program", async () => {
    const variables = scrubbedVariables(await databaseVariables({ empty: true }));
    const muster = commandLine(scratchFolder(), variables);

    const starts = await Promise.all([1, 2, 3].map(() => muster("token", "list")));

    expect(starts.map(({ status }) => status)).toEqual([0, 0, 0]);
    const { db } = await testContext(variables);
    expect(await db.$queryRaw`SELECT "name" FROM "_Migration"`).toHaveLength(
      fs.readdirSync("prisma/migrations").filter((name) => /^\d/.test(name)).length,
    );
    await db.$executeRaw`INSERT INTO "_Migration" ("name") VALUES ('9999-future')`;
    await expect(openPlatform(readEnvironment(variables))).rejects.toThrow(/newer Muster.*9999-future/);
  });

  it("loses no write among transactions that contend, or that roll back", async () => {
    const variables = scrubbedVariables(await databaseVariables());
    const clients = [await testContext(variables), await testContext(variables)];
    const { db, env } = clients[0];
    await db.job.create({
      data: { id: "job", kind: "run", state: "idle", leaseUntil: await databaseNow(db, env) },
    });
    const count = (tx) => tx.job.update({ where: { id: "job" }, data: { wakes: { increment: 1 } } });
    const undone = async (tx) => {
      await count(tx);
      throw new Error("Undone");
    };

    await Promise.all(
      Array.from({ length: 20 }, (_, index) => clients[index % 2].db).flatMap((client) => [
        expect(client.$transaction(undone)).rejects.toThrow("Undone"),
        count(client),
        client.$transaction(count),
      ]),
    );

    expect(await db.job.findMany()).toMatchObject([{ wakes: 40 }]);
  });

  it("stores the same values through direct SQL as through Prisma, and undoes a failed transaction", async () => {
    const { db, env } = await testContext(await databaseVariables());
    const job = {
      kind: "run 😀 'quoted'",
      state: "idle",
      host: null,
      wakes: 3,
      leaseUntil: new Date(1e12 + 7),
    };
    await db.job.create({ data: { id: "prisma", ...job } });
    const insert = (id: string) => (tx) => insertRows(tx, env, "Job", [{ id, ...job }]);

    await db.$direct.transaction(insert("direct"));
    const twice = db.$direct.transaction((tx) => insert("undone")(tx).then(() => insert("direct")(tx)));
    await expect(twice).rejects.toThrow(/unique/i);
    await db.$direct.transaction(insert("later"));

    const [expected] = await db.job.findMany({ where: { id: "prisma" } });
    expect(await db.job.findMany({ orderBy: { id: "asc" } })).toEqual(
      ["direct", "later", "prisma"].map((id) => ({ ...expected, id })),
    );
    expect(await db.$direct.$queryRaw`SELECT "wakes" FROM "Job" WHERE "id" = ${"later"}`).toEqual([
      { wakes: 3 },
    ]);
  });

  it("is backed up as it was at one moment, while writes go on", async () => {
    const ctx = await testContext(await databaseVariables());
    const file = path.join(scratchFolder(), "backup.db");
    const writePair = (name: string) =>
      ctx.db.$transaction(async (tx) => {
        await tx.modelAlias.create({ data: { name, model: "local/test" } });
        await tx.setting.create({ data: { key: name, valueJson: JSON.stringify(ODD_TEXT) } });
      });
    await writePair("first");

    let isDone = false;
    const backup = backUp(ctx, file).finally(() => (isDone = true));
    for (let index = 0; !isDone; index++) await writePair(`pair ${index}`).then(() => fs.promises.stat("."));
    await backup;

    expect(fs.readdirSync(path.dirname(file))).toEqual(["backup.db"]);
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    const copy = await openFile(file);
    expect(await copy.setting.count()).toBe(await copy.modelAlias.count());
    expect(JSON.parse((await copy.setting.findUniqueOrThrow({ where: { key: "first" } })).valueJson)).toBe(
      ODD_TEXT,
    );
    await expect(backUp(ctx, file)).rejects.toThrow("exists already");
  });
});

describeOnPostgres("a SQLite installation", (databaseVariables) => {
  it("moves with every row, goes on with its paused run, and comes back from a backup", async () => {
    const runs = await setUpRuns({ worker: false, respond: ({ prompt }) => `${prompt} 😀` });
    const worker = await startWorker(runs.ctx);
    await runs.run(`log(${JSON.stringify(ODD_TEXT)}); return ${JSON.stringify(ODD_TEXT)}`);
    // Its log lines fill more than one page.
    const paused = await runs.run(`for (let i = 0; i < 450; i++) log("line " + i); ${fanOut(3)}`, {
      maxAgents: 2,
    });
    const variables = { ...runs.variables, ...(await databaseVariables()) };
    const muster = commandLine(runs.directory, variables);
    const target = await testContext(variables);
    const move = (file = sqliteFile(runs.ctx.env)) => moveToPostgres(target, file);
    await expect(move()).rejects.toThrow("still working");
    await expect(move(path.join(runs.directory, "README.md"))).rejects.toThrow("no Muster database");
    await worker.drain();

    expect(await muster("db", "move")).toMatchObject({ status: 0 });

    const contents = await contentsOf(runs.ctx.db);
    expect(contents.LogLine.length).toBeGreaterThan(450);
    expect(await contentsOf(target.db)).toEqual(contents);
    await expect(move()).rejects.toThrow("in use already");
    const { json: backup } = await muster("db", "backup", path.join(scratchFolder(), "backup.db"));
    const restored = await testContext(await databaseVariables());
    await moveToPostgres(restored, backup.file);
    expect(await contentsOf(restored.db)).toEqual(contents);
    const { json: resumed } = await muster("resume", paused.id, "--max-agents", "3");
    expect(resumed).toMatchObject({ status: "completed", agents: { answered: 3, reused: 2 } });
  });
});

describeOnPostgres("a deadlock", (databaseVariables) => {
  it("is known for one, in direct SQL and in Prisma's raw statements", async () => {
    const { db } = await testContext(await databaseVariables());
    await db.setting.createMany({ data: ["a", "b", "c", "d"].map((key) => ({ key, valueJson: "1" })) });
    const lock = (tx, key: string) =>
      tx.$executeRaw`UPDATE "Setting" SET "valueJson" = '2' WHERE "key" = ${key}`;
    async function faultOf(begin, keys: string[]) {
      let holders = 0;
      const lockBoth = ([first, second]: string[]) =>
        begin(async (tx) => {
          await lock(tx, first);
          holders++;
          await expect.poll(() => holders).toBe(2);
          await lock(tx, second);
        });
      const endings = await Promise.allSettled([lockBoth(keys), lockBoth(keys.toReversed())]);
      return endings.find(({ status }) => status === "rejected").reason;
    }

    const faults = await Promise.all([
      faultOf((change) => db.$direct.transaction(change), ["a", "b"]),
      faultOf((change) => db.$transaction(change), ["c", "d"]),
    ]);

    expect([...faults, new Error("Another")].map(isDeadlock)).toEqual([true, true, false]);
    expect(faults[0].message).toBe("deadlock detected");
  });
});

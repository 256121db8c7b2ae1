import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connectDatabase, dialectOf, sqliteFile } from "@/server/platform/database";
import { readEnvironment } from "@/server/platform/environment";
import { insertRows } from "@/server/platform/insert-rows";
import { migrate } from "@/server/platform/migrations";
import { packagePath } from "@/server/platform/package-root";
import { groupSpend, readSpendTotals, readSpentUnder } from "@/server/spend/read-spend";
import { scrubbedVariables } from "@/test/support/platform";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { scratchFolder } from "@/test/support/scratch";

const [MONDAY, TUESDAY] = ["2026-03-02", "2026-03-03"];
const noonOf = (day: string) => new Date(`${day}T12:00:00Z`);
const by = (name: string) => ({ projectId: "p", proposerId: name, proposerName: name, status: "completed" });

/** A database as the first release made it, with shorthands to fill it. */
async function releasedDatabase(variables: Record<string, string>) {
  const env = readEnvironment(scrubbedVariables(variables));
  fs.mkdirSync(env.home, { recursive: true });
  const db = await connectDatabase(env);
  onTestFinished(() => db.$disconnect());
  const file = dialectOf(env) === "sqlite" ? sqliteFile(env) : null;
  const released = scratchFolder();
  fs.cpSync(packagePath("prisma/migrations/0001-initial"), path.join(released, "0001-initial"), {
    recursive: true,
  });
  await migrate(db, file, released);

  const add = (table: string, row: object) => insertRows(db, env, table, [row]);
  await add("Project", { id: "p", slug: "p", name: "p" });
  const text = { name: "post", hash: "h", format: "script", description: "", sourceJson: '""' };
  await add("WorkflowVersion", { id: "v", projectId: "p", ...text });
  const work = { versionId: "v", workflow: "post", settingsJson: "{}" };
  let calls = 0;
  return {
    ...{ db, add, upgrade: () => migrate(db, file) },
    run: async (id: string, row: object, ...usages: object[]) => {
      await add("Run", { id, ...work, ...by("system"), maxAgents: 9, ...row });
      for (const { day = MONDAY, ...usage } of usages) {
        const call = { id: `c${++calls}`, runId: id, key: "", label: "", phase: "", status: "answered" };
        const counts = { position: calls, firstAttempt: 1, lastAttempt: 1, revision: 1 };
        const times = { queuedAt: noonOf(MONDAY), lastActivityAt: noonOf(day) };
        await add("AgentCall", { ...call, ...counts, ...times, requestJson: "{}", ...usage });
      }
    },
    measurement: async (id: string, row: object, ...trials: object[]) => {
      const at = noonOf(MONDAY);
      await add("Measurement", {
        id,
        ...work,
        ...by("bo"),
        plannedRuns: 1,
        figuresJson: "{}",
        endedAt: at,
        ...row,
      });
      for (const [index, trial] of trials.entries())
        await add("Trial", { measurementId: id, index, marker: "", startedAt: at, endedAt: at, ...trial });
    },
  };
}

describeOnEachDatabase("an upgrade to the ledger", (databaseVariables) => {
  test("keeps every total, and counts nothing twice", async () => {
    const { db, add, run, measurement, upgrade } = await releasedDatabase(
      await databaseVariables({ empty: true }),
    );
    const paid = (pricedCostUsd: number, more = {}) => ({ model: "a/big", turns: 2, pricedCostUsd, ...more });
    await run(
      "own",
      by("ann"),
      paid(1, { inputTokens: 100, cacheReadTokens: 40 }),
      paid(2, { model: "a/big#high", outputTokens: 7 }),
      paid(0, { model: "local/free", hasUnpricedUsage: true }),
      // It spent 1 on Monday and 3 on Tuesday.
      paid(4, { day: TUESDAY }),
    );
    await measurement("command", { spentUsd: 8 }, { runId: "reports", costUsd: 8 });
    await run("reports", { parentId: "command" }, { turns: 5, pricedCostUsd: 8 });
    const loop = { workflow: "post", baselineId: "side", optionsJson: "{}", progressJson: "{}" };
    await add("Optimization", { id: "loop", ...by("cy"), ...loop });
    const side = { ...by("system"), parentId: "loop", variant: "a/big", spentUsd: 48 };
    await measurement("side", side, { runId: "logs", costUsd: 48, loggedUsd: 32 });
    await run("logs", { parentId: "side", workflow: "its script" }, paid(16));
    await run("fixer", { parentId: "loop" }, paid(64));
    await measurement("erased agents", { variant: "a/big", spentUsd: 128 }, { costUsd: 128 });
    await measurement("erased command", { spentUsd: 256 }, { costUsd: 200 }, { costUsd: 56 });
    await measurement("imported", { versionId: null }, { costUsd: 9999 });
    const [chats, agentsOnMonday] = [512, 1 + 2 + 1 + 16 + 64 + 128];
    await add("DailySpend", { projectId: "p", day: MONDAY, costUsd: chats + agentsOnMonday });
    await add("DailySpend", { projectId: "p", day: TUESDAY, costUsd: 3 });
    await upgrade();

    const costs = async (key: string) =>
      Object.fromEntries((await groupSpend(db, [key])).map((row) => [row[key], row.costUsd]));
    const reported = 8 + 32 + 256;
    expect(await costs("day")).toEqual({ [MONDAY]: chats + agentsOnMonday + reported, [TUESDAY]: 3 });
    expect(await costs("personId")).toEqual({ ann: 7, bo: 8 + 128 + 256, cy: 48 + 64, "": chats });
    expect(await costs("workflow")).toEqual({ post: 511, "": chats });
    expect(await costs("model")).toEqual({
      "a/big": 7 + 16 + 64,
      "local/free": 0,
      "": chats + 128 + reported,
    });
    const parents = [
      ["command"],
      ["side"],
      ["loop", "side"],
      ["erased agents"],
      ["erased command"],
      ["imported"],
    ];
    expect(await Promise.all(parents.map((ids) => readSpentUnder(db, ids)))).toEqual([
      8, 48, 112, 128, 256, 0,
    ]);
    expect(await readSpendTotals(db, { workId: "own" })).toEqual({
      ...{ calls: 8, unpricedCalls: 2, costUsd: 7 },
      ...{ inputTokens: 100, outputTokens: 7, cacheReadTokens: 40, cacheWriteTokens: 0 },
    });
  });
});

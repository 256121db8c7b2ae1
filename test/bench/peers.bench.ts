import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { DIALECTS, programVariables } from "@/test/runtimes/dialects";
import installPrograms, { programFile } from "@/test/runtimes/install-programs";
import { installOnce } from "@/test/support/install-once";
import { callTool } from "@/test/support/model-server";
import { scrubbedVariables } from "@/test/support/platform";
import { startPostgres } from "@/test/support/postgres";
import { fanOut, script } from "@/test/support/runs";
import { scratchFolder, scratchRepository } from "@/test/support/scratch";
import { alternate, MUSTER_FILE, report, runToEnd, sized, timedModel } from "./support";

const AGENTS = sized(400);
const SCRIPT = script(fanOut(AGENTS));
const REQUEST = "Run the workflow.";
const PEERS = path.join(os.homedir(), ".cache", "muster", "peers");
const QWEN_SETTINGS = {
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
};

/** The time from the first agent's request to the last one's reply. A peer's chat is told to call its workflow tool. */
async function spanOf(start: (model) => { argv: string[]; env: object; input?: string }) {
  const asked = new Set<string>();
  let [first, last] = [Infinity, 0];
  const model = await timedModel(async ({ messages, toolNames, turn }) => {
    const texts = messages.flatMap(({ role, text }) => (role === "user" ? text : [])).join("\n");
    const task = texts.includes(REQUEST) ? undefined : /\btask \d+\b/.exec(texts)?.[0];
    const tool = toolNames.find((name) => name.toLowerCase() === "workflow");
    if (!task) return tool && turn === 1 ? callTool(tool, { script: SCRIPT }) : "Done.";
    first = Math.min(first, performance.now());
    asked.add(task);
    await sleep(200);
    last = performance.now();
    return "Done.";
  });
  const { argv, env, input } = start(model);
  await runToEnd(argv, { cwd: scratchRepository({ "fan-out.js": SCRIPT }), env, input });
  expect(asked.size).toBe(AGENTS);
  return last - first;
}

const pool = (model) => ({
  argv: [process.execPath, path.join(import.meta.dirname, "baseline.mjs"), "fetch", model.url],
  env: {},
  input: `${AGENTS}\n`,
});

const muster = (database: object) => (model) => ({
  argv: [
    process.execPath,
    path.resolve(MUSTER_FILE),
    "run",
    "fan-out.js",
    "--yes",
    "--json",
    "--max-agents",
    `${AGENTS}`,
  ],
  env: scrubbedVariables({ ...model.variables, ...database }),
});

const claude = (model) => ({
  argv: [
    programFile("claude"),
    "-p",
    REQUEST,
    "--model",
    DIALECTS.claude.model.split("/")[1],
    "--allowedTools",
    "Workflow",
  ],
  env: scrubbedVariables({
    ...programVariables(),
    ...model.variablesFor("anthropic"),
    ANTHROPIC_BASE_URL: new URL(model.url).origin,
    CLAUDE_CODE_WORKFLOW_MAX_CONCURRENT_AGENTS: "8",
  }),
});

const qwen = (model) => ({
  argv: [
    path.join(PEERS, "node_modules/.bin/qwen"),
    "-p",
    REQUEST,
    "--auth-type",
    "openai",
    "--allowed-tools",
    "workflow",
  ],
  env: scrubbedVariables({
    HOME: scratchFolder({ ".qwen/settings.json": JSON.stringify(QWEN_SETTINGS) }),
    ...model.variablesFor("openai"),
    OPENAI_MODEL: "test-model",
    QWEN_CODE_ENABLE_WORKFLOWS: "1",
    QWEN_CODE_MAX_WORKFLOW_CONCURRENCY: "8",
  }),
});

test(`muster run and its peers, with ${AGENTS} agents of 200 ms`, async () => {
  installPrograms();
  installOnce(PEERS, { "@qwen-code/qwen-code": "0.24.4" });
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const [bare, onSqlite, onPostgres, ...peers] = await alternate(
    sized(3) || 1,
    () => spanOf(pool),
    () => spanOf(muster({})),
    async () => spanOf(muster(await postgres.databaseVariables())),
    () => spanOf(claude),
    () => spanOf(qwen),
  );
  const against = (ms: number) => `${ms | 0} ms against ${bare | 0} ms.`;
  report("muster run, times a fetch pool", onSqlite / bare, 1.05, against(onSqlite));
  report("The same on PostgreSQL", onPostgres / bare, 1.05, against(onPostgres));
  for (const [index, name] of ["Claude Code", "Qwen Code"].entries()) {
    const ms = peers[index];
    report(
      `muster run, times ${name}`,
      onSqlite / ms,
      1,
      `That takes ${(ms / bare).toFixed(2)} times the pool: ${against(ms)}`,
    );
  }
});

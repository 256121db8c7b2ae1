import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { deserialize } from "node:v8";
import { expect, test } from "vitest";
import { commandLine, MUSTER } from "@/test/support/cli";
import { startModelServer } from "@/test/support/model-server";
import { scrubbedVariables } from "@/test/support/platform";
import { fanOut, script } from "@/test/support/runs";
import { scratchFolder } from "@/test/support/scratch";

const DIST = path.join(path.dirname(MUSTER), "../../dist");

const cacheOf = (command: string) =>
  path.join(
    DIST,
    fs.readdirSync(DIST).find((name) => new RegExp(`^${command}-\\w+\\.cache$`).test(name)),
  );

const asModule = (code: string) => `data:text/javascript,${encodeURIComponent(code)}`;

/** Next.js is loaded from its own files. The model SDKs are bundled, and register symbols when they are evaluated. */
async function heavyLibrariesOf(words: string[], cwd: string, variables: object) {
  const list = path.join(scratchFolder(), "loaded");
  const preload = `import fs from "node:fs"; import Module from "node:module";
    const [names, register] = [[], Symbol.for];
    Symbol.for = (name) => (names.push(name), register(name));
    process.on("exit", () => fs.appendFileSync(${JSON.stringify(list)}, [...names, ...Object.keys(Module._cache)].join()));`;
  const watched = { ...variables, NODE_OPTIONS: `--import=${asModule(preload)}` };
  const { status, stderr } = await commandLine(cwd, watched)(...words);
  expect(status, stderr).toBe(0);
  const loaded = fs.readFileSync(list, "utf8");
  return ["vercel.ai.error", "node_modules/next/"].filter((mark) => loaded.includes(mark));
}

test("commands that only read load neither Next.js nor a model SDK", async () => {
  const model = await startModelServer();
  const variables = scrubbedVariables(model.variables);
  const project = scratchFolder({ "demo.js": script(fanOut(1)) });
  const heavy = (...words: string[]) => heavyLibrariesOf(words, project, variables);

  expect(await heavy("run", "demo.js", "--yes")).toEqual(["vercel.ai.error"]);
  const [{ id }] = (await commandLine(project, variables)("runs")).json;
  for (const words of [["show", id], ["leaderboard"], ["check", "demo.js"]]) {
    expect(await heavy(...words), words[0]).toEqual([]);
  }
});

test("a busy port, an unwritable data folder and too old a Node each get a plain message", async () => {
  const folder = scratchFolder({ "a-file": "" });
  const { port } = new URL((await startModelServer()).url);
  const busy = await commandLine(folder, scrubbedVariables())("serve", "--port", port);
  expect(busy).toMatchObject({ status: 2, json: { error: { message: expect.stringContaining("--port") } } });

  const underAFile = scrubbedVariables({ MUSTER_HOME: path.join(folder, "a-file", "muster") });
  const unwritable = await commandLine(folder, underAFile)("runs");
  expect(unwritable.json.error.message).toMatch(/cannot be written.*set MUSTER_HOME/);

  const asNode18 = asModule(`Object.defineProperty(process.versions, "node", { value: "18.20.0" });`);
  const old = spawnSync(process.execPath, ["--import", asNode18, MUSTER], { env: {}, encoding: "utf8" });
  expect(old).toMatchObject({ status: 2, stderr: expect.stringContaining("Muster needs Node 20.20") });
});

test("a command's compiled code is kept for its next start, and a damaged copy is replaced", async () => {
  const muster = commandLine(scratchFolder(), scrubbedVariables());
  await muster("types");
  const cache = cacheOf("types");
  fs.truncateSync(cache, 1000);

  expect((await muster("types")).status).toBe(0);
  expect(fs.statSync(cache).size).toBeGreaterThan(1000);
});

test("the query plans that a command keeps hold none of its values, and no time", async () => {
  const muster = commandLine(scratchFolder(), scrubbedVariables());
  await muster("token", "create", "--role", "viewer", "--name", "Privateword");
  const secondStartedAt = Date.now();
  await muster("token", "create", "--role", "viewer", "--name", "Otherword");

  const plans = [...deserialize(fs.readFileSync(cacheOf("token"))).keptByPrisma].filter(([key]) =>
    key.includes('"action"'),
  );
  const text = JSON.stringify(plans.map(([query, plan]) => [query, deserialize(plan)]));
  expect(text).toContain("INSERT INTO");
  expect(text).not.toMatch(/Privateword|Otherword|\d{4}-\d\d-\d\dT/);
  const tokens = (await muster("token", "list")).json;
  const second = tokens.find(({ name }) => name === "Otherword");
  expect(Date.parse(second.createdAt)).toBeGreaterThanOrEqual(secondStartedAt);
});

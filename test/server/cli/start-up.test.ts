import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { commandLine, MUSTER } from "@/test/support/cli";
import { startModelServer } from "@/test/support/model-server";
import { scrubbedVariables } from "@/test/support/platform";
import { fanOut, script } from "@/test/support/runs";
import { scratchFolder } from "@/test/support/scratch";

const asModule = (code: string) => `data:text/javascript,${encodeURIComponent(code)}`;

/** The packages that a command loads, as files of their own or inside a bundle. */
async function packagesLoadedBy(words: string[], cwd: string, variables: object) {
  const list = path.join(scratchFolder(), "loaded");
  const hook = `import fs from "node:fs";
    export const load = (url, context, next) => (fs.appendFileSync(${JSON.stringify(list)}, url + "\\n"), next(url, context));`;
  const preload = `import { register } from "node:module"; register(${JSON.stringify(asModule(hook))});`;
  const watched = { ...variables, NODE_OPTIONS: `--import=${asModule(preload)}` };
  const { status, stderr } = await commandLine(cwd, watched)(...words);
  expect(status, stderr).toBe(0);
  const files = fs.readFileSync(list, "utf8").match(/^file:.*/gm);
  const bundled = files
    .filter((url) => !url.includes("/node_modules/"))
    .flatMap((url) => fs.readFileSync(new URL(url), "utf8").match(/^\/\/ node_modules\/.*/gm) ?? []);
  const names = [...files, ...bundled].flatMap(
    (file) => /node_modules\/((@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? [],
  );
  return [...new Set(names)];
}

test("commands that only read load neither Next.js nor a model SDK", async () => {
  const model = await startModelServer();
  const variables = scrubbedVariables(model.variables);
  const project = scratchFolder({ "demo.js": script(fanOut(1)) });
  const heavy = async (...words: string[]) =>
    (await packagesLoadedBy(words, project, variables)).filter((name) =>
      /^(next|ai|@ai-sdk\/.*)$/.test(name),
    );

  expect(await heavy("run", "demo.js", "--yes")).toContain("@ai-sdk/openai-compatible");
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

// A plan, its approval and a real run. Its agents use the tools that need files beside the bundle.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";

const SCRIPT = `export const meta = { name: "count", description: "Counts lines" };
return pipeline(await glob("*.txt"), (file) => agent(file));`;

export async function startModel(scratch) {
  const outfile = path.join(scratch, "model.mjs");
  const entryPoints = [path.join(import.meta.dirname, "../support/model-wire/listen.ts")];
  buildSync({ entryPoints, outfile, bundle: true, format: "esm", platform: "node" });
  const { listenAsModel } = await import(pathToFileURL(outfile).href);
  return listenAsModel(({ prompt, toolResults }) => {
    if (toolResults.length > 0) return toolResults.map(({ output }) => output).join("\n");
    const search = { name: "search_files", input: { pattern: `in ${prompt}` } };
    return { toolCalls: [search, { name: "shell", input: { command: `echo lines=$(wc -l < ${prompt})` } }] };
  });
}

/** `call` calls a procedure of the server, which has `directory` as a project. */
export async function runMainJob(call, directory) {
  fs.writeFileSync(path.join(directory, "a.txt"), "in a.txt\n");
  fs.writeFileSync(path.join(directory, "b.txt"), "first\nin b.txt\n");
  const [{ id: projectId }] = await call("projects.list", {});
  const { id } = await call("runs.propose", { projectId, workflow: { script: SCRIPT } });
  assert.equal((await call("runs.plan", { id })).estimate.agents, 2);

  await call("runs.approve", { id });
  let run = await call("runs.get", { id });
  for (let polls = 0; ["queued", "running"].includes(run.status) && polls < 600; polls++) {
    await sleep(200);
    run = await call("runs.get", { id });
  }
  assert.equal(run.status, "completed", JSON.stringify(run));
  assert.match(run.result[0], /a\.txt:1:.*lines=1/s);
  assert.match(run.result[1], /b\.txt:2:.*lines=2/s);
}

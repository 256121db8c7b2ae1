import path from "node:path";
import { expect, test } from "vitest";
import { commandLine, startMuster } from "@/test/support/cli";
import { badRequest, startModelServer } from "@/test/support/model-server";
import { scrubbedVariables } from "@/test/support/platform";
import { script } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";

const FILES = {
  "greet.js": script(`phase("Greet"); return { args, answer: await agent("hello " + (args?.who ?? args)) }`),
  "broken.js": script("\nconst = 1"),
  "throws.js": script("\n\nnull.x"),
  "src/index.js": "",
};

async function setUp() {
  const model = await startModelServer(({ prompt }) =>
    prompt.includes("fail") ? badRequest("\x1b[2Jwiped") : "hi",
  );
  const directory = scratchRepository(FILES);
  const variables = scrubbedVariables(model.variables);
  return { model, directory, variables, muster: commandLine(directory, variables) };
}

test("run --yes prints the contract's document, and the project is the git root", async () => {
  const { model, directory, variables, muster } = await setUp();
  const fromSubfolder = commandLine(path.join(directory, "src"), variables);
  const args = ["--args", '{"who":"you"}', "--phase-model", "Greet=local/small"];
  const { status, json } = await fromSubfolder("run", "../greet.js", "--yes", ...args);
  expect(status).toBe(0);
  expect(json).toMatchObject({
    url: `http://127.0.0.1:4780/runs/${json.id}`,
    workflow: "demo",
    status: "completed",
    reason: null,
    error: null,
    result: { args: { who: "you" }, answer: "hi" },
  });
  expect(json.agents).toEqual({ total: 1, answered: 1, failed: 0, reused: 0 });
  expect(json.usage).toEqual({
    inputTokens: 10,
    outputTokens: 5,
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
    costUsd: null,
  });
  expect(model.requests).toMatchObject([{ prompt: "hello you", model: "small" }]);

  const listed = (await muster("runs")).json;
  expect(listed).toMatchObject([{ id: json.id }]);
  expect(listed[0]).not.toHaveProperty("result");
});

test("without a terminal a run awaits approval, and wait does the work once it has it", async () => {
  const { model, muster } = await setUp();
  const proposed = await muster("run", "greet.js");
  const { id, url } = proposed.json;
  expect([proposed.status, proposed.json.status]).toEqual([3, "awaiting-approval"]);
  expect(proposed.stderr).toMatch(/Greet +1 agent +local\/test-model/);

  expect(await muster("approve", id)).toMatchObject({ status: 0, json: { status: "running" } });
  expect(model.requests).toHaveLength(0);
  expect(await muster("wait", url)).toMatchObject({ status: 0, json: { status: "completed" } });
  expect((await muster("delete", id)).status).toBe(0);
  expect(await muster("show", id)).toMatchObject({ status: 2, json: { error: { code: "not-found" } } });
});

test("failed work exits with 1, and a model's text cannot steer the terminal", async () => {
  const { directory, variables, muster } = await setUp();
  expect(await muster("run", "throws.js", "--yes")).toMatchObject({
    status: 1,
    json: { error: { line: 4 } },
  });
  const { status, stdout, stderr } = await startMuster(["run", "greet.js", "-y", "--args", "fail"], {
    cwd: directory,
    variables,
  }).exited;
  expect(status).toBe(1);
  expect(stdout).toContain("1 of 1 agent failed");
  expect(stdout + stderr).toContain("wiped");
  expect(stdout + stderr).not.toContain("\x1b");
});

test("bad input exits with 2, names its cause, and starts nothing", async () => {
  const { directory, variables, muster } = await setUp();
  const withoutModel = commandLine(directory, { ...variables, MUSTER_MODEL: "" });
  const refusals = [
    [await muster("check", "broken.js"), /line 3/i],
    [await muster("run", "./missing.js", "--yes"), /missing\.js/],
    [await muster("run", "greet.js", "--concurrency", "0"), /from 1 to 256/],
    [await muster("run", "greet.js", "--yes", "--model", "nobody/x"), /nobody/],
    [await withoutModel("run", "greet.js", "--yes"), /No model is set/],
  ];
  for (const [{ status, json }, cause] of refusals) {
    expect([status, json.error.message]).toEqual([2, expect.stringMatching(cause)]);
  }
  expect((await muster("runs")).json).toEqual([]);
});

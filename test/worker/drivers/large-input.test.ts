import path from "node:path";
import { expect, test } from "vitest";
import { insertRows } from "@/server/platform/insert-rows";
import { readAgent } from "@/server/runs/read-agent";
import { commandLine } from "@/test/support/cli";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { setUpRuns } from "@/test/support/runs";
import { scratchFolder } from "@/test/support/scratch";

const ASK_TWELVE = `const filler = "w".repeat(500_000);
  const asked = Array.from({ length: 12 }, (_, i) => agent(i + filler, { label: "call " + i }));`;

test("large prompts reach the model and the database whole and in order", async () => {
  const { ctx, run } = await setUpRuns({
    respond: ({ prompt }) => `${parseInt(prompt)}: ${prompt.length > 500_000}`,
  });
  const { result } = await run(`${ASK_TWELVE} return Promise.all(asked);`);
  const calls = await ctx.db.agentCall.findMany({ orderBy: { position: "asc" } });
  const numbers = [...Array(12).keys()];

  expect(result).toEqual(numbers.map((i) => `${i}: true`));
  expect(calls.map(({ requestJson }) => parseInt(JSON.parse(requestJson).prompt))).toEqual(numbers);
});

test("a long prompt is stored once, and reads whole on its page, in a fork and in a run that reuses it", async () => {
  const { ctx, model, run, propose, finish, calls } = await setUpRuns({ respond: () => "Done." });
  const prompt = "long \0 ".repeat(300);
  const first = `await agent(${JSON.stringify(prompt)}, { id: "a" });`;
  const earlier = await run(first);
  const fork = `${first} return agent("more", { forkFrom: "a" });`;
  const later = await finish((await propose(fork, { incremental: true, approve: true })).id);

  expect(later.agents).toMatchObject({ answered: 2, reused: 1 });
  expect(model.requests.at(-1)).toMatchObject({ prompt, lastUserText: "more" });
  expect(JSON.stringify(await ctx.db.agentMessage.findMany())).not.toContain("long");
  for (const { id } of [earlier, later]) {
    const { messages } = await readAgent(ctx, { callId: (await calls(id))[0].id, fromMessage: 0 });
    expect(messages[0]).toEqual({ role: "user", text: prompt });
  }
});

test("large prompts of a step that then throws start no agent", async () => {
  const { model, run } = await setUpRuns();

  expect(await run(`${ASK_TWELVE} throw new Error("No");`)).toMatchObject({ agents: { total: 0 } });
  expect(model.requests).toEqual([]);
});

test("large rows are made and written a few at a time", async () => {
  let made = 0;
  const madeAtEachWrite = [];
  const tx = { $executeRawUnsafe: async () => madeAtEachWrite.push(made) };
  const rows = Array.from({ length: 7 }, () => ({ bodyJson: () => (made++, "x".repeat(100_000)) }));
  await insertRows(tx, {}, "AgentMessage", rows);

  expect(madeAtEachWrite).toEqual([3, 6, 7]);
});

test("a baseline of 3 MB is imported", async () => {
  const { measure, directory, variables } = await setUpMeasuring({
    files: { "workflow.md": workflowMd("true") },
  });
  const measured = await measure({ name: "post" }, { runs: 1 });
  const folder = scratchFolder({ "copy.json": JSON.stringify(measured) + " ".repeat(3_000_000) });
  const muster = commandLine(directory, variables);

  expect(await muster("baseline", "import", path.join(folder, "copy.json"))).toMatchObject({ status: 0 });
});

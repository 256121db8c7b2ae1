import { expect, test } from "vitest";
import { deleteRun } from "@/server/runs/delete-run";
import { readConversation } from "@/server/runs/read-conversation";
import { runWork } from "@/server/runs/run-work";
import { stopWork } from "@/server/work/stop";
import { badRequest, createLatch, silence } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { fanOut, script, setUpRuns } from "@/test/support/runs";

test("eight agents work at once, and a pipeline has no barrier", async () => {
  const latch = createLatch();
  const { model, start, finish, timesAsked } = await setUpRuns({
    respond: ({ prompt }) => (/^first [0-6]$/.test(prompt) ? latch.opened.then(() => prompt) : prompt),
  });
  const id = await start(
    `return pipeline([...Array(12).keys()], (i) => agent("first " + i), (_, i) => agent("second " + i))`,
  );
  await expect.poll(() => timesAsked("second 11")).toBe(1);
  latch.open();
  expect((await finish(id)).result).toEqual([...Array(12).keys()].map((i) => `second ${i}`));
  expect(model.peakConcurrency).toBe(8);
});

test("the script sees an answer only after it is committed", async () => {
  let committed: unknown;
  const { ctx, run } = await setUpRuns({
    async respond({ prompt }) {
      if (prompt === "second") committed = await ctx.db.agentCall.findFirst({ where: { label: "first" } });
      return "ok";
    },
  });
  await run(`await agent("first"); await agent("second")`);
  expect(committed).toMatchObject({ status: "answered", answerJson: '"ok"' });
});

test("identical calls are separate agents", async () => {
  const { model, run } = await setUpRuns({ respond: () => `vote ${model.requests.length}` });
  const { result } = await run(`return Promise.all([1, 2, 3].map(() => agent("vote")))`, { concurrency: 1 });
  expect(result).toEqual(["vote 1", "vote 2", "vote 3"]);
});

test("agents still at work when the script returns are cancelled, and do not count as failed", async () => {
  const { model, run, calls } = await setUpRuns({
    respond: ({ prompt }) => (prompt === "slow" ? silence() : "fast"),
  });
  const { id, status, result } = await run(`return Promise.race([agent("slow"), agent("fast")])`);
  expect([status, result]).toEqual(["completed", "fast"]);
  expect((await calls(id)).map((call) => call.status)).toEqual(["cancelled", "answered"]);
  await expect.poll(() => model.active).toBe(0);
});

test("a fork starts from its source's conversation, also after Resume", async () => {
  let isMended = false;
  const { model, run, resume, timesAsked } = await setUpRuns({
    respond: ({ lastUserText }) =>
      lastUserText === "third" && !isMended ? badRequest() : `re: ${lastUserText}`,
  });
  const { id } = await run(
    `await agent("first", { id: "a" }); await agent("second", { id: "b", forkFrom: "a" });
     return agent("third", { forkFrom: "b" })`,
  );
  isMended = true;
  expect((await resume(id)).result).toBe("re: third");
  const said = model.requests.at(-1).messages.map((message) => message.text);
  expect(said).toEqual(["first", "re: first", "second", "re: second", "third"]);
  expect(timesAsked("first")).toBe(1);
});

test("a profile gives instructions, tools and a model, and unknown names fall back with a warning", async () => {
  const profile = "---\nname: reviewer\ntools: Read\nmodel: local/careful\n---\nBe thorough.";
  const { model, run } = await setUpRuns({ files: { ".claude/agents/reviewer.md": profile } });
  const { warnings } = await run(
    `await agent("a", { agentType: "reviewer" }); await agent("b", { agentType: "nobody", model: "opus" })`,
  );
  expect(model.requests).toMatchObject([
    { model: "careful", toolNames: ["read_file"], system: expect.stringContaining("Be thorough.") },
    { model: "test-model" },
  ]);
  expect(warnings).toEqual([expect.stringContaining('"nobody"'), expect.stringContaining('"opus"')]);
});

test("Resume stores no log line twice, and leaves out answers that are no longer asked for", async () => {
  let isMended = false;
  const { run, resume, log } = await setUpRuns({
    respond: ({ prompt }) => (prompt === "flaky" && !isMended ? badRequest() : prompt),
  });
  const { id } = await run(`log("start"); log("start"); return agent("sum up " + await agent("flaky"))`);
  isMended = true;
  expect(await resume(id)).toMatchObject({
    result: "sum up flaky",
    agents: { total: 2, answered: 2, reused: 0 },
  });
  expect(await log(id)).toEqual(["start", "start"]);
});

test("a script that hogs memory or can never settle fails alone", async () => {
  const { run } = await setUpRuns();
  const [hog, stuck, healthy] = await Promise.all([
    run(`const all = []; while (true) all.push(new Array(1e6).fill(1.5))`),
    run(`await new Promise(() => {})`),
    run(fanOut(3)),
  ]);
  expect([hog.status, stuck.status, healthy.status]).toEqual(["failed", "failed", "completed"]);
  expect(hog.error.message).toMatch(/memory/);
});

test("a dry run needs no approval, asks no model, and fits each schema", async () => {
  const { model, propose, finish } = await setUpRuns();
  const { id } = await propose(`return agent("count", { schema: { type: "integer", minimum: 7 } })`, {
    dryRun: true,
  });
  expect(await finish(id)).toMatchObject({ status: "completed", dryRun: true, result: 7 });
  expect(model.requests).toHaveLength(0);
});

describeOnEachDatabase("a run", (databaseVariables) => {
  test("keeps a result of 34 MB, and any text, whole", async () => {
    const odd = "nul \0, lone \uD800, 'quotes'";
    const { run, log } = await setUpRuns({ respond: () => odd, variables: await databaseVariables() });
    const { id, result } = await run(
      `const odd = await agent(${JSON.stringify(odd)}); log(odd); return [odd, "x".repeat(34e6)]`,
    );
    expect([result[0], result[1].length]).toEqual([odd, 34e6]);
    expect(await log(id)).toEqual([odd]);
  });

  test("can be deleted only once it has ended, and its conversations stay", async () => {
    const { ctx, model, start, finish, read, calls } = await setUpRuns({
      respond: ({ prompt }) => (prompt === "task 1" ? silence() : "ok"),
      variables: await databaseVariables(),
    });
    const id = await start(fanOut(2));
    await expect.poll(async () => [(await read(id)).agents.answered, model.active]).toEqual([1, 1]);
    await expect(deleteRun(ctx, { id })).rejects.toThrow("Stop it before you delete it");
    await stopWork(ctx, runWork, { id });
    await finish(id);
    await deleteRun(ctx, { id });

    await expect(read(id)).rejects.toThrow("was deleted");
    expect(await readConversation(ctx.db, (await calls(id))[0].id)).toMatchObject([
      { text: "task 0" },
      { text: "ok" },
    ]);
  });
});

test("a child workflow shares the run's slots and tally", async () => {
  const files = { ".claude/workflows/kid.js": script(`return agent("kid " + args.n)`, { name: "kid" }) };
  const { run } = await setUpRuns({ files });
  const { result, agents } = await run(
    `const name = "k" + "id".slice(0);
     return [await workflow(name, { n: 1 }), await workflow(name, { n: 2 }), await workflow("none").catch(() => "missing")]`,
  );
  expect(result).toEqual(["re: kid 1", "re: kid 2", "missing"]);
  expect(agents.total).toBe(2);
});

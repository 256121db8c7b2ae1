import { describe, expect, test } from "vitest";
import { setPrice } from "@/server/models/model-settings";
import { updateProject } from "@/server/projects/update-project";
import { readPlan } from "@/server/runs/read-plan";
import { resumeRun } from "@/server/runs/resume-run";
import { runWork } from "@/server/runs/run-work";
import { approveWork } from "@/server/work/decide";
import { callTool } from "@/test/support/model-server";
import { fanOut, setUpRuns } from "@/test/support/runs";
import { keepWithinOneDay } from "@/test/support/utc-day";

/** Every model call costs ten cents. */
async function withPricedModel(reply = ({ prompt }): object => ({ text: `re: ${prompt}` })) {
  const runs = await setUpRuns({
    respond: (request) => ({ ...reply(request), usage: { input: 1000, output: 0 } }),
  });
  await setPrice(runs.ctx, { model: "local/test-model", input: 100, output: 0 });
  return runs;
}

describe("the cost cap", () => {
  test("pauses a fan-out with its answers kept, and only a higher cap lets it go on", async () => {
    const { model, run, resume } = await withPricedModel();
    const paused = await run(fanOut(100), { maxCostUsd: 1, concurrency: 2 });
    expect(paused).toMatchObject({ status: "paused", pausedFor: "cost-cap", agents: { failed: 0 } });
    const started = model.requests.length;
    expect([10, 11]).toContain(started);
    expect(paused.agents.answered).toBe(started);

    expect((await resume(paused.id)).status).toBe("paused");
    expect(model.requests).toHaveLength(started);

    const done = await resume(paused.id, { maxCostUsd: 20 });
    expect(done).toMatchObject({
      status: "completed",
      agents: { total: 100, answered: 100, reused: started },
    });
    expect(done.usage.costUsd).toBe(10);
    expect(model.requests).toHaveLength(100);
  });

  test("stops one agent between its turns, and Resume continues its conversation", async () => {
    const { model, run, resume } = await withPricedModel(({ turn }) =>
      turn < 6 ? callTool("read_file", { path: "README.md" }) : { text: "done" },
    );
    const paused = await run(`return agent("read")`, { maxCostUsd: 0.3 });
    expect(paused.status).toBe("paused");
    expect(model.requests).toHaveLength(3);

    expect(await resume(paused.id, { maxCostUsd: 1 })).toMatchObject({
      result: "done",
      caps: { agentsStarted: 1 },
    });
    expect(model.requests.map((request) => request.turn)).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test("does not pause a run whose last answer reaches it", async () => {
    const { run } = await withPricedModel();
    expect((await run(fanOut(3), { maxCostUsd: 0.3, concurrency: 1 })).status).toBe("completed");
  });

  test("cannot be raised by an agent", async () => {
    const { ctx, run } = await withPricedModel();
    const { id } = await run(fanOut(3), { maxCostUsd: 0.1, concurrency: 1 });
    const asAgent = { ...ctx, actor: { ...ctx.actor, kind: "agent" } };
    await expect(resumeRun(asAgent, { id, options: { maxCostUsd: 5 } })).rejects.toThrow("An agent cannot");
  });
});

test("the agent cap counts calls started over all attempts, and a script cannot catch it", async () => {
  const { model, run, resume } = await setUpRuns();
  const body = `try { return await Promise.all([0, 1, 2, 3, 4].map((i) => agent("task " + i))) } catch { return "caught" }`;
  const paused = await run(body, { maxAgents: 3 });
  expect(paused).toMatchObject({
    status: "paused",
    pausedFor: "agent-cap",
    result: null,
    agents: { answered: 3 },
  });

  expect((await resume(paused.id, { maxAgents: 4 })).agents).toMatchObject({ answered: 4, reused: 3 });
  expect((await resume(paused.id, { maxAgents: 5 })).result).toHaveLength(5);
  expect(model.requests).toHaveLength(5);
});

test("a project's daily cap holds across its runs", async () => {
  await keepWithinOneDay();
  const { ctx, project, model, run } = await withPricedModel();
  await updateProject(ctx, { id: project.id, settings: { dailyCostUsd: 0.5 } });
  expect((await run(fanOut(3), { concurrency: 1 })).status).toBe("completed");
  expect(await run(fanOut(3), { concurrency: 1 })).toMatchObject({
    status: "paused",
    pausedFor: "daily-cap",
  });
  expect(model.requests).toHaveLength(5);
});

test("the approver's model for a phase is the one used and recorded", async () => {
  const { ctx, model, propose, finish, calls } = await setUpRuns();
  const body = `phase("Read"); await parallel([1, 2].map((i) => () => agent("read " + i, { model: "local/named" })));
    phase("Judge"); return agent("judge")`;
  const { id } = await propose(body, { options: { model: "local/large" } });
  expect((await readPlan(ctx, { id })).phases).toMatchObject([
    { title: "Read", agents: 2, models: ["local/named"] },
    { title: "Judge", agents: 1, models: ["local/large"] },
  ]);

  await approveWork(ctx, runWork, { id, options: { phaseModels: { Read: "local/small" } } });
  await finish(id);
  expect(model.requests.map((request) => request.model)).toEqual(["small", "small", "large"]);
  expect((await calls(id)).map((call) => call.model)).toEqual(["local/small", "local/small", "local/large"]);
});

test("cached input has its own price, and reused answers add nothing", async () => {
  const { ctx, run, resume } = await setUpRuns({
    respond: () => ({ text: "ok", usage: { input: 62_000, cached: 60_000, output: 0 } }),
  });
  await setPrice(ctx, { model: "local/test-model", input: 10, output: 0, cacheRead: 1 });
  const failed = await run(`await agent("a"); throw new Error("later")`);
  const usage = { inputTokens: 2000, cacheReadTokens: 60_000, costUsd: 0.08 };
  expect(failed.usage).toMatchObject(usage);
  expect(await resume(failed.id)).toMatchObject({ usage, agents: { reused: 1 } });
});

test("an unpriced model is flagged on the plan and costs unknown, never nothing", async () => {
  const { ctx, propose, run } = await setUpRuns();
  const { id } = await propose(fanOut(1));
  expect((await readPlan(ctx, { id })).warnings.join()).toContain("local/test-model has no price");
  expect((await run(fanOut(1))).usage.costUsd).toBeNull();
});

test("the plan gives a cost range from earlier runs, and the diff from the last approved text", async () => {
  const { ctx, propose, run } = await withPricedModel();
  expect(await readPlan(ctx, await propose(fanOut(1)))).toMatchObject({ costRange: null, diff: null });
  await run(fanOut(2));
  await run(fanOut(4));
  const plan = await readPlan(ctx, await propose(fanOut(5)));
  expect(plan.costRange).toEqual({ lowUsd: 0.2, highUsd: 0.4, runs: 2 });
  expect(plan.diff).toMatch(/^-.*length: 4.*\n(.*\n)?\+.*length: 5/m);
});

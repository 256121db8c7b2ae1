import { beforeEach, expect, test } from "vitest";
import { DAY_MS } from "@/server/core/time";
import { setPrice } from "@/server/models/model-settings";
import { updateProject } from "@/server/projects/update-project";
import { eraseExpiredRuns } from "@/server/runs/retention";
import { stopTurn } from "@/server/sessions/control-turn";
import { groupSpend, readSpendTotals, readSpentToday } from "@/server/spend/read-spend";
import { readUsage } from "@/server/spend/read-usage";
import { testModel } from "@/server/spend/test-model";
import { readOverview } from "@/server/views/read-overview";
import { readsFileThenRepeatsIt } from "@/test/support/local-servers";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { silence } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { fanOut, setUpRuns } from "@/test/support/runs";
import { setUpSessions } from "@/test/support/sessions";
import { keepWithinOneDay } from "@/test/support/utc-day";

const reporting = (usage: object) =>
  `echo '${JSON.stringify({ type: "usage", ...usage })}' >> "$MUSTER_EVENTS"`;

beforeEach(keepWithinOneDay);

describeOnEachDatabase("the ledger", (databaseVariables) => {
  test("keeps each model's calls, tokens and cost, and what has no price, after the run is erased", async () => {
    const { ctx, project, run } = await setUpRuns({
      respond: () => ({ text: "ok", usage: { input: 1500, cached: 500, output: 10 } }),
      variables: await databaseVariables(),
    });
    await setPrice(ctx, { model: "local/dear", input: 100, output: 0, cacheRead: 0 });
    await run(`await agent("a", { model: "local/dear#high" }); await agent("b", { model: "local/dear" });
      return agent("c")`);
    await updateProject(ctx, { id: project.id, settings: { retentionDays: 1 } });
    const longAgo = new Date(Date.now() - 2 * DAY_MS);
    await ctx.db.run.updateMany({ data: { createdAt: longAgo, endedAt: longAgo } });
    await eraseExpiredRuns(ctx);
    expect(await ctx.db.run.count()).toBe(0);

    const rows = await groupSpend(ctx.db, ["model", "personId", "workflow"]);
    const spender = { personId: ctx.actor.id, workflow: "demo", cacheWriteTokens: 0 };
    expect(rows.sort((a, b) => b.calls - a.calls)).toEqual([
      {
        ...{ ...spender, model: "local/dear", calls: 2, unpricedCalls: 0, costUsd: 0.2 },
        ...{ inputTokens: 2000, cacheReadTokens: 1000, outputTokens: 20 },
      },
      {
        ...{ ...spender, model: "local/test-model", calls: 1, unpricedCalls: 1, costUsd: 0 },
        ...{ inputTokens: 1000, cacheReadTokens: 500, outputTokens: 10 },
      },
    ]);
  });

  test("counts a model's test for who asked, and a chat's call that is stopped before its reply", async () => {
    const { ctx, project, open, settle, model } = await setUpSessions({
      respond: (request) => (request.prompt === "Hi" ? silence() : readsFileThenRepeatsIt(request)),
      variables: await databaseVariables(),
    });
    await setPrice(ctx, { model: "local/test-model", input: 1000, output: 0 });
    await testModel(ctx, {});
    expect((await readUsage(ctx, { by: ["person", "project"] })).rows).toMatchObject([
      { personId: ctx.actor.id, projectId: null, calls: 2, inputTokens: 20, costUsd: 0.02 },
    ]);

    const id = await open("Hi");
    await expect.poll(() => model.requests).toHaveLength(3);
    await stopTurn(ctx, { id });
    const { costUsd } = (await settle(id)).session.usage;
    expect(costUsd).toBeGreaterThan(1);
    expect(await groupSpend(ctx.db, ["source"], { projectId: project.id })).toMatchObject([
      { source: "lost", calls: 1, costUsd },
    ]);
  });
});

test("what a trial's command and its verifier report counts for the proposer, the team and the daily cap", async () => {
  const { ctx, measure, propose, api, projectId } = await setUpMeasuring();
  await measure(workflowMd("true", {}, "free"), { runs: 1 });
  await updateProject(ctx, { id: projectId, settings: { dailyCostUsd: 1 } });
  const workflow = workflowMd(reporting({ costUsd: 0.5, inputTokens: 70 }), {
    "Verify Command": reporting({ costUsd: 0.1 }),
  });
  expect(await measure(workflow, { runs: 5 })).toMatchObject({
    ...{ status: "stopped", stoppedFor: "daily-cap", passed: 2, runs: 2 },
    ...{ avgCostUsd: 0.5, caps: { spentUsd: 1.2 } },
  });
  expect((await readOverview(ctx, { days: 1 })).total.spentUsd).toBe(1.2);
  expect(await groupSpend(ctx.db, ["personId", "workflow", "source"])).toMatchObject([
    { personId: ctx.actor.id, workflow: "post", source: "reported", inputTokens: 140, costUsd: 1.2 },
  ]);

  const warningsOf = async (markdown: string) => (await api.plan(await propose(markdown))).warnings.join();
  expect(await warningsOf(workflow)).toContain("has spent its daily cost cap of $1.00");
  expect(await warningsOf(workflowMd("true", {}, "free"))).not.toContain("daily cost cap");
  expect((await measure(workflowMd("true", {}, "free"), { runs: 1 })).status).toBe("completed");
});

test("what a script logs as its cost counts once, however often it is replayed", async () => {
  const { ctx, project, run, resume, measure } = await setUpMeasuring({
    respond: () => ({ text: "ok", usage: { costUsd: 0.25 } }),
  });
  const body = `log(JSON.stringify({ type: "usage", costUsd: 1 })); await agent("a"); await agent("b");`;
  const paused = await run(body, { maxAgents: 1 });
  expect((await resume(paused.id, { maxAgents: 2 })).usage.costUsd).toBe(1.5);
  expect(await readSpentToday(ctx.db, project.id)).toBe(1.5);

  const measured = await measure({ versionId: paused.versionId }, { runs: 1 });
  expect(measured).toMatchObject({ avgCostUsd: 1.5, caps: { spentUsd: 1.5 } });
  expect(await readSpentToday(ctx.db, project.id)).toBe(3);
});

test("a dry run spends nothing, whatever its script logs", async () => {
  const { ctx, propose, finish } = await setUpRuns();
  const body = `log(JSON.stringify({ type: "usage", costUsd: 1 })); ${fanOut(1)}`;
  expect((await finish((await propose(body, { dryRun: true })).id)).status).toBe("completed");
  expect(await readSpendTotals(ctx.db)).toMatchObject({ calls: 0, costUsd: 0 });
});

test("a chat spends for the person who wrote to it", async () => {
  const respond = () => ({ text: "Hello.", usage: { costUsd: 0.3 } });
  const { ctx, open, settle } = await setUpSessions({ respond });
  await settle(await open("Hi"));
  expect(await groupSpend(ctx.db, ["personId", "source", "model"])).toMatchObject([
    { personId: ctx.actor.id, source: "chat", model: "local/test-model", calls: 1, costUsd: 0.3 },
  ]);
});

import { beforeEach, expect, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import { DAY_MS, utcDay } from "@/server/core/time";
import { USAGE_KEYS } from "@/server/core/usage/usage-view";
import { setPrice } from "@/server/models/model-settings";
import { proposeRun } from "@/server/runs/propose-run";
import { callWorkflowTool } from "@/server/workflow-tools/workflow-tools";
import { setUpMeasuring } from "@/test/support/measurements";
import { badRequest } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { fanOut, script, setUpRuns } from "@/test/support/runs";
import { keepWithinOneDay } from "@/test/support/utc-day";

const today = () => utcDay(new Date());

beforeEach(keepWithinOneDay);

describeOnEachDatabase("usage", (databaseVariables) => {
  test("adds up to what runs and the team page say, however it is grouped", async () => {
    const { ctx, project, run, finish } = await setUpRuns({
      respond: () => ({ text: "ok", usage: { input: 300_000, cached: 200_000, output: 10_000 } }),
      variables: await databaseVariables(),
    });
    const api = apiRouter.createCaller(ctx);
    await setPrice(ctx, { model: "local/test-model", input: 1, output: 10, cacheRead: 0.1 });
    const propose = (by, body: string, proposal: object) =>
      proposeRun(by, {
        projectId: project.id,
        workflow: { script: script(body) },
        approve: true,
        ...proposal,
      });
    const first = await run(fanOut(2));
    const rerun = await finish((await propose(ctx, fanOut(3), { from: first.id })).id);
    expect([first.usage.costUsd, rerun.usage.costUsd, rerun.savedUsd]).toEqual([0.44, 0.22, 0.44]);
    const former = { ...ctx, actor: { ...ctx.actor, id: "user_gone", name: "=1+1" } };
    await finish((await propose(former, fanOut(1), { options: { model: "local/unpriced" } })).id);
    await ctx.db.run.deleteMany();

    expect((await api.usage.report({ by: ["model"] })).rows).toMatchObject([
      {
        ...{ model: "local/test-model", costUsd: 0.66, inputTokens: 300_000, outputTokens: 30_000 },
        ...{ reusedAnswers: 2, reuseSavedUsd: 0.44, cacheSavedUsd: 0.54 },
      },
      { model: "local/unpriced", costUsd: null, calls: 1, unpricedCalls: 1, cacheSavedUsd: null },
    ]);
    for (const by of [...USAGE_KEYS.map((key) => [key]), [...USAGE_KEYS]]) {
      const { rows, total, unpriced } = await api.usage.report({ by, since: today(), until: today() });
      expect(rows.reduce((sum, row) => sum + row.pricedCostUsd, 0)).toBe(0.66);
      expect(total).toMatchObject({ costUsd: null, pricedCostUsd: 0.66, calls: 4, reuseSavedUsd: 0.44 });
      expect(unpriced).toEqual([{ model: "local/unpriced", calls: 1 }]);
    }
    const csv = (await api.usage.csv({ by: ["person"] })).split("\n");
    expect(csv[0]).toMatch(/^person,personId,costUsd,pricedCostUsd,inputTokens,outputTokens,/);
    expect(csv[2]).toMatch(/^'=1\+1,user_gone,,0,100000,10000,/);

    const yesterday = utcDay(new Date(Date.now() - DAY_MS));
    expect((await api.usage.report({ until: yesterday })).rows).toEqual([]);
    expect((await api.usage.report({ projectId: "project_other" })).rows).toEqual([]);
    await expect(api.usage.report({ since: today(), until: yesterday })).rejects.toThrow("is after until");
    await expect(api.usage.report({ since: "2026-02-30" })).rejects.toThrow("YYYY-MM-DD");

    await api.projects.remove({ id: project.id });
    expect((await api.usage.report({ by: ["project"] })).rows).toMatchObject([
      { project: null, pricedCostUsd: 0.66 },
    ]);
    expect((await api.overview.team({})).total.spentUsd).toBe(0.66);
  });

  test("of real runs leaves out trials and dry runs, and keeps the causes that Resume mended", async () => {
    let isBroken = true;
    const { ctx, project, run, resume, measure } = await setUpMeasuring({
      respond: ({ prompt }) =>
        isBroken && prompt === "task 1" ? badRequest() : { text: "ok", usage: { input: 100_000, output: 0 } },
      variables: await databaseVariables(),
    });
    await setPrice(ctx, { model: "local/test-model", input: 1, output: 0 });
    const api = apiRouter.createCaller(ctx);
    const [early, mended] = [await run(fanOut(1)), await run(fanOut(3))];
    await run(fanOut(2));
    await run(`throw new Error("no")`);
    await run(fanOut(1), { maxAgents: 1, maxCostUsd: 5 }).then(({ id }) => api.runs.delete({ id }));
    await measure({ script: script(fanOut(2)) }, { runs: 1 });
    const dry = await proposeRun(ctx, {
      projectId: project.id,
      workflow: { script: script(fanOut(1)) },
      dryRun: true,
    });
    await expect.poll(async () => (await api.runs.get(dry)).status).toBe("completed");
    isBroken = false;
    await resume(mended.id);
    const createdAt = new Date(Date.now() - 3 * DAY_MS);
    const times = { createdAt, startedAt: createdAt, endedAt: new Date(createdAt.getTime() + 1500) };
    await ctx.db.run.update({ where: { id: early.id }, data: times });

    expect(await api.usage.realRuns({})).toMatchObject([
      {
        ...{
          workflow: "demo",
          runs: 4,
          completed: 2,
          partial: 1,
          failed: 1,
          resumed: 1,
          completionRate: 0.5,
        },
        ...{ avgCostUsd: 0.2, avgDurationMs: 1500, causes: [{ cause: "provider", agents: 2, runs: 2 }] },
        trend: [
          { day: utcDay(createdAt), runs: 1, avgCostUsd: 0.1, avgDurationMs: 1500 },
          { day: today(), runs: 3, avgCostUsd: 0.3, avgDurationMs: null },
        ],
      },
    ]);
    expect(await api.usage.realRuns({ workflow: "demo", days: 3 })).toMatchObject([{ runs: 3 }]);
    expect(await api.usage.realRuns({ workflow: "other" })).toEqual([]);
    const scope = { projectId: project.id, signal: new AbortController().signal };
    const { text, data } = await callWorkflowTool(ctx, scope, "workflow_leaderboard", {});
    expect(text).toContain("2 of 4 runs completed, 1 partial, 1 failed, 2 agents failed as provider");
    expect(data).toMatchObject({ leaderboard: [{ runs: 1, passed: 0 }], realRuns: [{ runs: 4 }] });
  });
});

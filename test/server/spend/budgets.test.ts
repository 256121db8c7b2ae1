import { beforeEach, expect, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import { setPrice } from "@/server/models/model-settings";
import { projectForFolder } from "@/server/projects/add-project";
import { proposeRun } from "@/server/runs/propose-run";
import { readPlan } from "@/server/runs/read-plan";
import { UNREGISTERED_OWNER } from "@/server/team/owner";
import { alertBudgets } from "@/server/webhooks/alert-budgets";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { callTool, createLatch, submitAnswer } from "@/test/support/model-server";
import { setUpOptimizing } from "@/test/support/optimizations";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { fanOut, script } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";
import { setUpSessions } from "@/test/support/sessions";
import { keepWithinOneDay } from "@/test/support/utc-day";
import { listenForWebhooks } from "@/test/support/webhooks";

const TEN_CENTS = { text: "ok", usage: { input: 100_000, output: 0 } };

async function priced({ ctx }) {
  await setPrice(ctx, { model: "local/test-model", input: 1, output: 0 });
  return apiRouter.createCaller(ctx).usage;
}

beforeEach(keepWithinOneDay);

describeOnEachDatabase("a person's budget", (databaseVariables) => {
  test("counts their calls in flight in every project, and binds nobody else", async () => {
    const latch = createLatch();
    const setUp = await setUpSessions({
      respond: () => latch.opened.then(() => TEN_CENTS),
      variables: await databaseVariables(),
    });
    const { ctx, project, model, finish, open, transcript } = setUp;
    const usage = await priced(setUp);
    const hook = await listenForWebhooks(ctx, { topics: ["alerts"] });
    ctx.actor = UNREGISTERED_OWNER;
    await usage.setBudget({ scope: "person", holder: "OWNER", monthlyUsd: 1 });
    const start = async (projectId: string, agents: number, id = ctx.actor.id) => {
      const proposal = {
        projectId,
        workflow: { script: script(fanOut(agents)) },
        options: { concurrency: 20 },
      };
      return (await proposeRun({ ...ctx, actor: { ...ctx.actor, id } }, { ...proposal, approve: true })).id;
    };
    const other = await projectForFolder(ctx, scratchRepository(), true);
    const ids = [await start(project.id, 12), await start(other.id, 12)];
    const waiting = () => ctx.db.agentCall.count({ where: { waitingFor: { contains: "room under" } } });
    await expect.poll(async () => [model.requests.length, await waiting()]).toEqual([10, 14]);

    latch.open();
    for (const id of ids) {
      const reason = expect.stringContaining("Owner has reached their monthly budget of $1.00");
      expect(await finish(id)).toMatchObject({ pausedFor: "monthly-cap", reason, agents: { failed: 0 } });
    }
    expect((await transcript(await open("Hello"))).at(-1)).toContain("monthly budget of $1.00");
    expect((await finish(await start(project.id, 1, "user_other"))).status).toBe("completed");
    expect(await usage.budgets()).toMatchObject([{ name: "Owner", spentUsd: 1, state: "reached" }]);
    const reached = (await hook.settled()).filter(({ type }) => type === "budget.reached");
    expect(reached).toMatchObject([{ data: { project: null, budget: { scope: "person" } } }]);
  });
});

test("a project's budget warns once, then binds runs and trials, until it is raised or the month ends", async () => {
  const setUp = await setUpMeasuring({ respond: () => TEN_CENTS });
  const { ctx, project, run, resume, measure, api, propose } = setUp;
  const usage = await priced(setUp);
  const hook = await listenForWebhooks(ctx, { topics: ["alerts"] });
  const holder = { scope: "project", holder: project.slug };
  const alerts = async () => {
    await Promise.all([alertBudgets(ctx), alertBudgets(ctx)]);
    return (await hook.settled()).map(({ type }) => type);
  };
  const warnings = async () => {
    const plan = await proposeRun(ctx, { projectId: project.id, workflow: { script: script(fanOut(1)) } });
    return (await readPlan(ctx, plan)).warnings.join();
  };
  await usage.setBudget({ ...holder, monthlyUsd: 0.4, warnAtPercent: 50 });
  await run(fanOut(1));
  expect([await alerts(), await warnings()]).toEqual([[], ""]);
  await run(fanOut(1));
  expect(await alerts()).toEqual(["budget.warning"]);
  expect(await warnings()).toContain("has spent $0.20 of its monthly budget of $0.40");

  const paused = await run(fanOut(3));
  expect(paused).toMatchObject({ pausedFor: "monthly-cap", usage: { costUsd: 0.2 } });
  expect(await alerts()).toEqual(["budget.warning", "budget.reached"]);
  expect(await warnings()).toContain("so the run will pause at its first model call");
  for (const workflow of [{ script: script(fanOut(1)) }, workflowMd("true")]) {
    expect((await api.plan(await propose(workflow))).warnings.join()).toContain("this will stop at once");
    const reason = expect.stringContaining("its monthly budget of $0.40");
    expect(await measure(workflow)).toMatchObject({ stoppedFor: "monthly-cap", runs: 0, reason });
  }

  await usage.setBudget({ ...holder, monthlyUsd: 2 });
  expect((await resume(paused.id)).status).toBe("completed");
  await ctx.db.spend.updateMany({ data: { day: "2020-01-31" } });
  expect(await usage.budgets()).toMatchObject([{ spentUsd: 0, warnAtPercent: 50, state: "ok" }]);

  await expect(usage.setBudget({ ...holder, monthlyUsd: 0 })).rejects.toThrow("from $0.01");
  await expect(usage.setBudget({ scope: "person", holder: "nobody", monthlyUsd: 1 })).rejects.toThrow(
    "no member",
  );
  await usage.removeBudget(holder);
  await expect(usage.removeBudget(holder)).rejects.toThrow("has no monthly budget");
  expect(await ctx.db.auditEntry.count({ where: { action: { startsWith: "budget." } } })).toBe(3);
});

test("judges and fixers spend from the budget of whoever proposed the work, and a plan expects the judge's cost", async () => {
  const judged = workflowMd("Agent: Write", { "Success Criteria": "- Judge: First\n- Judge: Second" });
  const setUp = await setUpOptimizing({
    respond: ({ prompt, toolNames, turn }) => ({
      ...(prompt === "Write"
        ? { text: "Written" }
        : toolNames.includes("submit_answer")
          ? submitAnswer({ holds: true, reason: "It does." })
          : callTool("write_file", { path: "notes.txt", content: String(turn) })),
      usage: TEN_CENTS.usage,
    }),
  });
  const { ctx, projectId, model, measurements, optimize } = setUp;
  const usage = await priced(setUp);
  ctx.actor = UNREGISTERED_OWNER;
  const setBudget = (monthlyUsd: number) => usage.setBudget({ scope: "person", holder: "owner", monthlyUsd });
  const proposal = { projectId, workflow: { markdown: judged }, runs: 1 };
  const measure = async () => {
    const { id } = await measurements.propose({ ...proposal, approve: true });
    await expect.poll(async () => (await measurements.get({ id })).status).not.toBe("running");
    return measurements.get({ id });
  };

  await setBudget(0.2);
  expect(await measure()).toMatchObject({ stoppedFor: "monthly-cap", unverified: 1, failed: 0 });
  expect(model.requests).toHaveLength(2);
  await setBudget(0.7);
  expect(await measure()).toMatchObject({ passed: 1, avgCostUsd: 0.1 });
  expect((await measurements.preview({ ...proposal, runs: 10 })).estimatedCostUsd).toBe(3);

  expect(await optimize({ quick: true, runs: 1 })).toMatchObject({
    ...{ outcome: "budget", reason: expect.stringContaining("monthly budget"), caps: { spentUsd: 0.2 } },
    rounds: [{ kept: false }],
  });
  expect(await usage.budgets()).toMatchObject([{ spentUsd: 0.7, state: "reached" }]);
});

import { beforeEach, expect, onTestFinished, test } from "vitest";
import { setPrice } from "@/server/models/model-settings";
import { openPlatform } from "@/server/platform/platform";
import { updateProject } from "@/server/projects/update-project";
import { readPlan } from "@/server/runs/read-plan";
import { readSpentToday } from "@/server/spend/read-spend";
import { setUpMeasuring } from "@/test/support/measurements";
import { badRequest, createLatch } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { fanOut, script, setUpRuns } from "@/test/support/runs";
import { keepWithinOneDay } from "@/test/support/utc-day";
import { driveToEnd } from "@/worker/drivers/drive-job";

/** Every call costs ten cents, far more than its prompt suggests, and none ends before `latch` opens. */
async function withHeldCalls({ dailyCostUsd = null, setUp = setUpRuns, ...options } = {}) {
  const latch = createLatch();
  const runs = await setUp({
    ...options,
    respond: async ({ prompt }) => {
      await latch.opened;
      return prompt === "refuse" ? badRequest() : { text: "ok", usage: { input: 100_000, output: 0 } };
    },
  });
  const { ctx, project, model } = runs;
  await setPrice(ctx, { model: "local/test-model", input: 1, output: 0 });
  await updateProject(ctx, { id: project.id, settings: { dailyCostUsd } });
  const calls = async () => ({
    inFlight: model.requests.length,
    waiting: await ctx.db.agentCall.count({ where: { waitingFor: { contains: "room under the cost cap" } } }),
  });
  return { ...runs, latch, calls, spent: () => readSpentToday(ctx.db, project.id) };
}

beforeEach(keepWithinOneDay);

describeOnEachDatabase("the daily cap", (databaseVariables) => {
  test("counts the calls that other workers have in flight", async () => {
    const variables = await databaseVariables();
    const runs = await withHeldCalls({ dailyCostUsd: 2, variables, worker: false });
    const { ctx, start, read, latch, calls, spent } = runs;
    const other = await openPlatform(ctx.env);
    onTestFinished(() => other.db.$disconnect());
    const ids = [await start(fanOut(80), { concurrency: 80 }), await start(fanOut(80), { concurrency: 80 })];
    const signal = new AbortController().signal;
    const slice = { durationMs: null, drain: signal, halt: signal };
    const driven = Promise.all([driveToEnd(ctx, ids[0], slice), driveToEnd(other, ids[1], slice)]);
    await expect.poll(calls).toEqual({ inFlight: 20, waiting: 140 });

    latch.open();
    await driven;
    for (const id of ids)
      expect(await read(id)).toMatchObject({ pausedFor: "daily-cap", agents: { failed: 0 } });
    expect(await spent()).toBe(2);
  });

  test("frees what a worker reserved once its lease lapses", async () => {
    const runs = await withHeldCalls({ dailyCostUsd: 2, variables: await databaseVariables() });
    const { ctx, project, start, finish, latch, calls } = runs;
    const [jobId, epoch, leaseUntil] = ["run_dead", 3, new Date(Date.now() + 3_600_000)];
    await ctx.db.job.create({
      data: { id: jobId, kind: "run", state: "held", host: "gone", epoch, leaseUntil },
    });
    await ctx.db.reservation.create({ data: { jobId, epoch, projectId: project.id, amountUsd: 2 } });
    latch.open();
    const id = await start(fanOut(1));
    await expect.poll(calls).toEqual({ inFlight: 0, waiting: 1 });

    await ctx.db.job.update({ where: { id: jobId }, data: { leaseUntil: new Date(0) } });
    expect((await finish(id)).status).toBe("completed");
  });
});

test("a run's own cap counts its calls in flight", async () => {
  const { start, finish, latch, calls } = await withHeldCalls();
  const id = await start(fanOut(30), { concurrency: 30, maxCostUsd: 1 });
  await expect.poll(calls).toEqual({ inFlight: 10, waiting: 20 });
  latch.open();
  expect(await finish(id)).toMatchObject({ pausedFor: "cost-cap", usage: { costUsd: 1 } });
});

test("a measurement's cap counts the calls of its trials in flight", async () => {
  const { start, finish, latch, calls } = await withHeldCalls({ setUp: setUpMeasuring });
  const id = await start(
    { script: script(fanOut(4)) },
    { runs: 3, parallel: 3, options: { maxCostUsd: 0.5 } },
  );
  await expect.poll(calls).toEqual({ inFlight: 5, waiting: 7 });
  latch.open();
  expect(await finish(id)).toMatchObject({ stoppedFor: "cost-cap", caps: { spentUsd: 0.5 } });
});

test("far from its caps, a run has all its calls in flight at once", async () => {
  const { start, finish, latch, calls } = await withHeldCalls({ dailyCostUsd: 100 });
  const id = await start(fanOut(40), { concurrency: 40 });
  await expect.poll(calls).toEqual({ inFlight: 40, waiting: 0 });
  latch.open();
  expect((await finish(id)).status).toBe("completed");
});

test("a call that turns out to cost nothing gives its room to one that waits", async () => {
  const { start, finish, latch, calls, spent } = await withHeldCalls({ dailyCostUsd: 0.1 });
  const refused = await start(`return agent("refuse")`);
  await expect.poll(calls).toEqual({ inFlight: 1, waiting: 0 });
  const waiting = await start(fanOut(1));
  await expect.poll(calls).toEqual({ inFlight: 1, waiting: 1 });
  latch.open();
  expect((await finish(refused)).agents.failed).toBe(1);
  expect((await finish(waiting)).status).toBe("completed");
  expect(await spent()).toBe(0.1);
});

test("a plan warns when the daily cap is spent", async () => {
  const { ctx, propose, run, latch } = await withHeldCalls({ dailyCostUsd: 0.1 });
  const plan = await propose(fanOut(1));
  expect((await readPlan(ctx, plan)).warnings).toEqual([]);
  latch.open();
  await run(fanOut(1));
  expect((await readPlan(ctx, plan)).warnings).toEqual([
    expect.stringContaining("has spent its daily cost cap of $0.10, so the run will pause"),
  ]);
});

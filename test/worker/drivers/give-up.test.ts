import { expect, onTestFinished, test, vi } from "vitest";
import { runText } from "@/server/cli/run-text";
import { claimJob } from "@/server/jobs/lease";
import { runWork } from "@/server/runs/run-work";
import { readSpendTotals } from "@/server/spend/read-spend";
import { stopWork } from "@/server/work/stop";
import { setUpMeasuring } from "@/test/support/measurements";
import { silence } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { echo, fanOut, script, setUpRuns } from "@/test/support/runs";
import { driveJob, driveToEnd } from "@/worker/drivers/drive-job";
import { runDriver } from "@/worker/drivers/run/run-driver";

const QUIET = { MUSTER_LOG_LEVEL: "silent" };
const never = new AbortController().signal;
const SLICE = { durationMs: null, drain: never, halt: never, isForeground: true };
const SEQUENCE = "for (let i = 0; i < 9; i++) await agent('task ' + i);";

/** Drives a job as a new worker until `when`, and then leaves the rows as that worker's death would. */
async function driveAndDie(ctx, id: string, when: () => Promise<unknown>) {
  const workerId = `worker_${Math.random()}`;
  const driving = driveJob({ ...ctx, workerId }, id, SLICE);
  await when();
  const where = { state: "held", holder: workerId };
  await ctx.db.job.updateMany({ where, data: { epoch: { increment: 1 }, leaseUntil: new Date(0) } });
  for (const { id: held } of await ctx.db.job.findMany({ where })) ctx.signals.send(`job:${held}`);
  await driving;
}

/** Waits until this many requests are open, and are stored as being so. */
const untilInFlight = (ctx, model, calls: number) => async () => {
  await expect.poll(() => model.active).toBe(calls);
  await expect.poll(() => ctx.db.run.count({ where: { inFlightJson: { not: null } } })).toBe(1);
};

async function setPrice(ctx) {
  await ctx.db.modelPrice.create({ data: { model: "local/test-model", input: 10, output: 0 } });
}

describeOnEachDatabase("a run whose workers keep dying", (databaseVariables) => {
  test("is given up, with its lost calls counted as possibly billed", async () => {
    const variables = { ...(await databaseVariables()), ...QUIET };
    const { ctx, model, start, read } = await setUpRuns({ worker: false, respond: silence, variables });
    await setPrice(ctx);
    const id = await start(fanOut(1));
    for (let deaths = 0; deaths < 6; deaths++) {
      await driveAndDie(ctx, id, async () => {
        await expect.poll(() => model.requests.length).toBe(deaths + 1);
        await untilInFlight(ctx, model, 1)();
      });
    }
    expect(await driveJob(ctx, id, SLICE)).toBe("done");

    const run = await read(id);
    expect(run).toMatchObject({ status: "failed", possiblyBilled: { calls: 6, costUsd: run.usage.costUsd } });
    expect(run.reason).toContain("6 times in a row");
    expect(run.usage.costUsd).toBeGreaterThan(0);
    expect(await readSpendTotals(ctx.db)).toMatchObject({ calls: 6, costUsd: run.usage.costUsd });
    expect(runText(run)).toContain("6 model calls lost in flight, and possibly billed");
    expect(model.requests).toHaveLength(6);
  });
});

test.for(["run", "measurement"])(
  "a %s that makes progress between deaths is never given up",
  async (kind) => {
    let answerable = 0;
    const setUp = await (kind === "run" ? setUpRuns : setUpMeasuring)({
      worker: false,
      variables: QUIET,
      files: { ".claude/workflows/demo.js": script(SEQUENCE) },
      respond: (request) => (Number(request.prompt.at(-1)) < answerable ? echo(request) : silence()),
    });
    const { ctx, timesAsked } = setUp;
    const id = await (kind === "run" ? setUp.start(SEQUENCE) : setUp.start({ name: "demo" }, { runs: 1 }));
    for (answerable = 1; answerable < 9; answerable++) {
      await driveAndDie(ctx, id, async () => {
        await expect.poll(() => timesAsked(`task ${answerable}`)).toBe(1);
        await expect.poll(() => ctx.db.job.count({ where: { faults: { gt: 0 } } })).toBe(0);
      });
    }
    await driveToEnd(ctx, id, SLICE);

    expect((await setUp.finish(id)).status).toBe("completed");
  },
);

test("a worker that wakes up to find its job taken does not count as dead", async () => {
  const { ctx, model, start } = await setUpRuns({ worker: false, respond: silence, variables: QUIET });
  const id = await start(fanOut(1));
  const sleeper = driveJob({ ...ctx, workerId: "worker_asleep" }, id, SLICE);
  await untilInFlight(ctx, model, 1)();
  const successor = await vi.waitUntil(async () => {
    await ctx.db.job.update({ where: { id }, data: { leaseUntil: new Date(0) } });
    const claim = await claimJob(ctx, id);
    return claim !== "busy" && claim;
  });
  onTestFinished(() => successor.release({ hasMoreWork: false }));
  await sleeper;

  expect(successor.faults).toBe(1);
  expect((await ctx.db.job.findUnique({ where: { id } })).faults).toBe(0);
});

test("giving up is tried again until it works", async () => {
  const { ctx, start, read } = await setUpRuns({ worker: false, variables: QUIET });
  const id = await start("return 1;");
  const drive = vi.spyOn(runDriver, "drive").mockRejectedValue(new Error("It broke"));
  const giveUp = vi.spyOn(runDriver, "giveUp").mockRejectedValueOnce(new Error("No luck"));
  onTestFinished(() => [drive, giveUp].forEach((spy) => spy.mockRestore()));
  const statuses = [];
  for (let drives = 0; drives < 6; drives++) {
    await ctx.db.job.update({ where: { id }, data: { leaseUntil: new Date(0) } });
    await driveJob(ctx, id, SLICE);
    statuses.push((await read(id)).status);
  }

  expect(statuses).toEqual([...Array(5).fill("running"), "failed"]);
  expect((await read(id)).reason).toContain("It broke");
  expect(await driveJob(ctx, id, SLICE)).toBe("done");
});

test("a call that is stopped before its first token is possibly billed, and an answered one is not", async () => {
  const { ctx, model, start, finish, run } = await setUpRuns({
    respond: ({ prompt }) => (prompt === "quick" ? "ok" : silence()),
  });
  expect((await run('return agent("quick")')).possiblyBilled).toBeNull();
  const id = await start(fanOut(2));
  await untilInFlight(ctx, model, 2)();
  await stopWork(ctx, runWork, { id });

  expect(await finish(id)).toMatchObject({ status: "stopped", possiblyBilled: { calls: 2, costUsd: null } });
});

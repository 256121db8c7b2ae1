import { expect, it, onTestFinished, vi } from "vitest";
import { readFleet } from "@/server/health/workers";
import { markJobReady } from "@/server/jobs/wake-job";
import { readEnvironment } from "@/server/platform/environment";
import { openPlatform } from "@/server/platform/platform";
import { Signals } from "@/server/platform/signals";
import { startInngestStandIn } from "@/test/support/inngest";
import { createLatch } from "@/test/support/model-server";
import { fanOut, setUpRuns } from "@/test/support/runs";
import { Admission } from "@/worker/admission";
import { startServedWorker } from "@/worker/worker-server";

async function setUp(mode = "up", respond = undefined) {
  const inngest = await startInngestStandIn(mode);
  const variables = { ...inngest.variables, MUSTER_HOST_NAME: "here", MUSTER_LOG_LEVEL: "silent" };
  const runs = await setUpRuns({ worker: false, variables, respond });
  const addWorker = async (host = "here") => {
    const platform = await openPlatform(readEnvironment({ ...runs.variables, MUSTER_HOST_NAME: host }));
    const worker = await startServedWorker(platform, { host: "127.0.0.1", port: 0 });
    onTestFinished(() => worker.drain().then(() => platform.db.$disconnect()));
    if (inngest.mode !== "down")
      await expect
        .poll(() => [...inngest.apps.values()].map(({ url }) => url))
        .toContain(`${worker.url}/api/inngest`);
    return { ...worker, id: platform.workerId };
  };
  return { ...runs, inngest, addWorker, workers: async () => (await readFleet(runs.ctx)).workers };
}

it("shares runs evenly among the workers that have their files", async () => {
  const latch = createLatch();
  const { addWorker, start, finish, model, workers } = await setUp("up", () => latch.opened.then(() => "ok"));
  for (const host of ["here", "here", "elsewhere"]) await addWorker(host);

  const ids = [];
  for (let index = 0; index < 4; index++) ids.push(await start(fanOut(1)));
  await expect.poll(() => model.requests.length).toBe(4);

  const loads = (await workers()).map(({ host, jobs }) => `${host}: ${jobs}`);
  expect(loads.sort()).toEqual(["elsewhere: 0", "here: 2", "here: 2"]);
  latch.open();
  for (const id of ids) expect((await finish(id)).status).toBe("completed");
});

it("wakes a run whose event was lost at the next cron", async () => {
  const { addWorker, start, finish, read, inngest } = await setUp("lossy");
  await addWorker();
  const id = await start(fanOut(2));
  await expect.poll(async () => (await read(id)).missingWorker).toContain("as soon as Inngest calls");

  inngest.mode = "up";
  await inngest.fireCrons();

  expect((await finish(id)).status).toBe("completed");
});

it("takes runs while Inngest is down, says so, and does them when it is back", async () => {
  const { addWorker, start, finish, inngest, workers } = await setUp("down");
  await addWorker();
  const id = await start(fanOut(2));
  await expect
    .poll(workers)
    .toMatchObject([{ status: "unreachable", problem: expect.stringContaining("cannot register") }]);

  inngest.mode = "up";

  expect((await finish(id)).status).toBe("completed");
  await expect.poll(workers).toMatchObject([{ status: "healthy", problem: null }]);
});

it("sends the event for a job that was woken inside a transaction, without waiting for the cron", async () => {
  const { addWorker, ctx, inngest } = await setUp();
  await addWorker();

  await markJobReady(ctx.db, { id: "run_woken", kind: "run", host: null });

  await expect.poll(() => ctx.db.job.findMany()).toMatchObject([{ state: "idle" }]);
  expect(inngest.events[0].data.id).toBe("run_woken");
});

it("moves a leaving worker's run to another, without waiting for the cron", async () => {
  const latch = createLatch();
  const { addWorker, start, finish, model } = await setUp("up", () => latch.opened.then(() => "ok"));
  const first = await addWorker();
  const id = await start(fanOut(3), { concurrency: 1 });
  await expect.poll(() => model.requests.length).toBe(1);
  await addWorker();

  const drained = first.drain();
  latch.open();
  await drained;

  expect(await finish(id)).toMatchObject({ status: "completed", result: ["ok", "ok", "ok"] });
  expect(model.requests).toHaveLength(3);
});

it("holds new jobs back while a worker's event loop lags, and starts them when it has caught up", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  let nowMs = 0;
  vi.spyOn(performance, "now").mockImplementation(() => nowMs);
  onTestFinished(() => void (vi.useRealTimers(), vi.restoreAllMocks()));
  const turns = async (count: number, lagMs: number) => {
    for (let turn = 0; turn < count; turn++) {
      await vi.advanceTimersByTimeAsync(0);
      nowMs += 50 + lagMs;
      await vi.advanceTimersByTimeAsync(50);
    }
  };
  const platform = { env: { leaseMs: 8000 }, signals: new Signals() };
  const admission = new Admission(platform, new AbortController().signal);
  let started = 0;
  for (let job = 0; job < 6; job++) void admission.run(() => new Promise(() => started++));

  await turns(20, 950);
  expect(started).toBe(3);
  await turns(20, 950);
  expect(started).toBe(4);
  await turns(20, 0);
  expect(started).toBe(6);
});

import { expect, onTestFinished, test } from "vitest";
import { planQuotaWait, viewQuotaWait } from "@/server/core/runs/quota-wait";
import { HOUR_MS } from "@/server/core/time";
import { classifyFault } from "@/server/models/provider-fault";
import { findRun } from "@/server/runs/find-run";
import { resumeRun } from "@/server/runs/resume-run";
import { runWork } from "@/server/runs/run-work";
import { stopWork } from "@/server/work/stop";
import { quotaSpent } from "@/test/support/model-server";
import { fanOut, setUpRuns } from "@/test/support/runs";
import { driveJob, driveToEnd } from "@/worker/drivers/drive-job";
import { startWorker } from "@/worker/start-worker";

const never = new AbortController().signal;
const SLICE = { durationMs: null, drain: never, halt: never, isForeground: true };
const resetsIn = (ms: number) => ({ ...quotaSpent(), headers: { "retry-after-ms": String(ms) } });

/** A run of two agents, of which the second meets `quota.refusal`. Its first drive has ended. */
async function refusedRun(refusal: object, waitForQuotaMs: number) {
  const quota = { refusal };
  const runs = await setUpRuns({
    respond: ({ prompt }) => (prompt === "task 1" && quota.refusal) || "Done.",
    worker: false,
  });
  const id = await runs.start(fanOut(2), { waitForQuotaMs, concurrency: 1 });
  const result = await driveJob(runs.ctx, id, SLICE);
  const wait = async () => viewQuotaWait(await findRun(runs.ctx.db, id));
  return { ...runs, id, quota, result, wait };
}

test("a run waits for the stated reset with no worker, and a later worker finishes it", async () => {
  const { ctx, id, quota, result, wait, read, finish, timesAsked } = await refusedRun(
    resetsIn(HOUR_MS),
    2 * HOUR_MS,
  );
  expect(result).toBe("later");
  expect(await read(id)).toMatchObject({ status: "running", missingWorker: null });
  const { retryAt, isStated } = await wait();
  expect(isStated).toBe(true);
  expect((Date.parse(retryAt) - Date.now()) / HOUR_MS).toBeCloseTo(1, 1);
  const job = await ctx.db.job.findUniqueOrThrow({ where: { id } });
  expect(job).toMatchObject({ state: "ready", holder: null, assignee: null });
  expect((job.leaseUntil.getTime() - Date.now()) / HOUR_MS).toBeCloseTo(1, 1);
  expect(await driveJob(ctx, id, SLICE)).toBe("busy");

  quota.refusal = null;
  await ctx.db.job.update({ where: { id }, data: { leaseUntil: new Date() } });
  onTestFinished((await startWorker(ctx)).drain);
  expect(await finish(id)).toMatchObject({ status: "completed", attempt: 1, result: ["Done.", "Done."] });
  expect([timesAsked("task 0"), timesAsked("task 1")]).toEqual([1, 2]);
});

test("a waiting command probes until the duration has passed, and Resume keeps the choice", async () => {
  const { ctx, id, read, timesAsked } = await refusedRun(quotaSpent(), 400);
  await driveToEnd(ctx, id, SLICE);
  expect(await read(id)).toMatchObject({ status: "paused", pausedFor: "quota" });
  expect((await read(id)).reason).toMatch(
    /^The run waited 400 ms for quota\. The quota or credit at local is spent/,
  );
  expect(timesAsked("task 1")).toBeGreaterThan(1);
  await resumeRun(ctx, { id });
  expect(await driveJob(ctx, id, SLICE)).toBe("later");
});

test("a reset that is later than the duration pauses the run at once", async () => {
  const { id, read } = await refusedRun(resetsIn(5 * HOUR_MS), HOUR_MS);
  expect(await read(id)).toMatchObject({
    status: "paused",
    reason: expect.stringContaining("later than the 1 h"),
  });
});

test("Resume makes a waiting run try at once, and Stop ends its wait", async () => {
  const { ctx, id, wait, timesAsked } = await refusedRun(resetsIn(HOUR_MS), 2 * HOUR_MS);
  await expect(resumeRun(ctx, { id, options: { maxAgents: 5 } })).rejects.toThrow("waiting for quota");
  await resumeRun(ctx, { id });
  expect(await driveJob(ctx, id, SLICE)).toBe("later");
  expect(timesAsked("task 1")).toBe(2);
  expect((await stopWork(ctx, runWork, { id })).status).toBe("stopped");
  expect(await wait()).toBeNull();
  expect(await driveJob(ctx, id, SLICE)).toBe("done");
});

test("probes grow apart up to 15 minutes, end at the limit, and begin anew after a served call", () => {
  const run = { status: "running", attempt: 1, turns: 3, quotaWaitJson: null };
  const gaps = [];
  for (let now = 0; now < HOUR_MS; now += gaps.at(-1) * 1000) {
    const wait = planQuotaWait(run, { message: "Spent" }, HOUR_MS, now);
    gaps.push((wait.retryAtMs - now) / 1000);
    run.quotaWaitJson = JSON.stringify(wait);
  }
  expect(gaps).toEqual([5, 10, 20, 40, 80, 160, 320, 640, 900, 900, 525]);
  expect(planQuotaWait(run, { message: "Spent" }, HOUR_MS, HOUR_MS)).toBe("expired");
  expect(planQuotaWait({ ...run, turns: 4 }, { message: "Spent" }, HOUR_MS, HOUR_MS)).toMatchObject({
    untilMs: 2 * HOUR_MS,
  });
});

const RESET_MS = Date.parse("2099-01-01T00:00Z");

test.each([
  [
    400,
    {
      message:
        "You have reached your specified API usage limits. You will regain access on 2099-01-01 at 00:00 UTC.",
    },
  ],
  [
    429,
    {
      message: "Rate limit exceeded: free-models-per-day",
      metadata: { headers: { "X-RateLimit-Reset": `${RESET_MS}` } },
    },
  ],
  [
    429,
    { type: "usage_limit_reached", message: "The usage limit has been reached", resets_at: RESET_MS / 1000 },
  ],
])("reads the reset from a %i with %j", (statusCode, error) => {
  const fault = classifyFault({ statusCode, responseBody: JSON.stringify({ error }) }, { key: undefined });
  expect(fault.kind).toBe("quota");
  expect(Math.abs(Date.now() + fault.retryAfterMs - RESET_MS)).toBeLessThan(60_000);
});

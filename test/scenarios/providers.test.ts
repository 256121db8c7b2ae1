import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { setProviderCeiling } from "@/server/models/provider-settings";
import { createLatch, quotaSpent, rateLimited } from "@/test/support/model-server";
import { fanOut, setUpRuns } from "@/test/support/runs";

test("runs keep to their own concurrency and share the provider's ceiling", async () => {
  const latch = createLatch();
  const active = { a: 0, b: 0 };
  const peak = { a: 0, b: 0 };
  const { ctx, model, start, finish } = await setUpRuns({
    async respond({ model: name }) {
      peak[name] = Math.max(peak[name], ++active[name]);
      await latch.opened;
      await sleep(20);
      active[name]--;
      return "ok";
    },
  });
  await setProviderCeiling(ctx, { provider: "local", ceiling: 10 });
  const ids = [await start(fanOut(20), { model: "local/a" }), await start(fanOut(20), { model: "local/b" })];
  await expect.poll(() => model.active).toBe(10);
  latch.open();

  for (const id of ids) expect((await finish(id)).agents.answered).toBe(20);
  expect(model.peakConcurrency).toBe(10);
  expect(Math.max(peak.a, peak.b)).toBeLessThanOrEqual(8);
});

test("a rate limit starts one cool-down, shown as waiting, in which nothing is sent", async () => {
  const burst = createLatch();
  let limitedAt = 0;
  const { model, start, finish, calls } = await setUpRuns({
    async respond() {
      const number = model.requests.length;
      if (number === 6) burst.open();
      await burst.opened;
      if (number <= 2 || number > 6) return "ok";
      limitedAt ||= Date.now();
      return rateLimited(2);
    },
  });
  const id = await start(fanOut(6));
  await expect
    .poll(async () => (await calls(id)).find((call) => call.waitingUntil !== null)?.waitingFor)
    .toContain("rate limit");

  expect(await finish(id)).toMatchObject({ status: "completed", agents: { answered: 6 } });
  for (const retry of model.requests.slice(6))
    expect(retry.receivedAt - limitedAt).toBeGreaterThanOrEqual(2000);
});

test("30 agents against a provider that allows two at once all finish, in at most 60 requests", async () => {
  let working = 0;
  const { model, run } = await setUpRuns({
    async respond() {
      if (working === 2) return rateLimited(0.2);
      working++;
      await sleep(60);
      working--;
      return "ok";
    },
  });
  expect((await run(fanOut(30))).agents).toMatchObject({ answered: 30, failed: 0 });
  expect(model.requests.length).toBeLessThanOrEqual(60);
});

test.each([
  ["a spent quota", quotaSpent(), "quota"],
  ["a rejected key", { status: 401 }, "auth"],
])("%s pauses the run at once, and its calls stay pending", async (_name, refusal, pausedFor) => {
  let isMended = false;
  const { model, run, resume, calls } = await setUpRuns({ respond: () => (isMended ? "ok" : refusal) });
  const paused = await run(fanOut(100));
  expect(paused).toMatchObject({ status: "paused", pausedFor, agents: { answered: 0, failed: 0 } });
  expect(model.requests.length).toBeLessThanOrEqual(8);
  expect(new Set((await calls(paused.id)).map((call) => call.status))).toEqual(new Set(["queued"]));

  isMended = true;
  expect(await resume(paused.id)).toMatchObject({ status: "completed", caps: { agentsStarted: 100 } });
});

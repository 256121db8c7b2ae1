import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { AdaptiveLimit } from "@/server/models/adaptive-limit";
import { setProviderCeiling } from "@/server/models/provider-settings";
import { openPlatform } from "@/server/platform/platform";
import { agentBench } from "@/test/support/agent";
import { createLatch, rateLimited } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** Shares nothing with `ctx` but its database, as another process does. */
async function secondPlatform(ctx) {
  const platform = await openPlatform(ctx.env);
  onTestFinished(() => platform.db.$disconnect());
  return platform;
}

test("30 agents at once all finish against a provider that allows two, in at most 60 requests", async () => {
  let serving = 0;
  const bench = await agentBench(async () => {
    if (serving >= 2) return rateLimited(0.2);
    serving++;
    await sleep(30);
    serving--;
    return "Done";
  });
  const runs = await Promise.all(times(30, () => bench.run()));

  expect(runs.map(({ outcome }) => outcome.answer)).toEqual(times(30, () => "Done"));
  expect(bench.model.requests.length).toBeLessThanOrEqual(60);
});

test("a waiting agent does not time out, and can be stopped", async () => {
  const bench = await agentBench();
  await bench.ctx.db.provider.create({
    data: { name: "local", coolDownUntil: new Date(Date.now() + 600_000) },
  });
  const stop = new AbortController();
  const { seen, done } = bench.start({
    signal: stop.signal,
    limits: { idleTimeoutMs: 1000, deadlineMs: 1000 },
  });
  await expect.poll(() => seen.waits.length).toBe(1);
  await sleep(1200);
  stop.abort();

  expect((await done).outcome).toEqual({ status: "aborted" });
  expect(bench.model.requests).toEqual([]);
});

test("gives up on one call that is always limited, and pauses when all are", async () => {
  const [one, all] = await Promise.all(times(2, () => agentBench(() => rateLimited(0))));
  const stop = new AbortController();
  const many = times(6, () => all.run({ signal: stop.signal }));
  const [alone, first] = await Promise.all([one.run(), Promise.race(many)]);
  stop.abort();
  await Promise.all(many);

  expect(alone.outcome.cause).toBe("rate-limit");
  expect(one.model.requests).toHaveLength(8);
  expect(first.outcome.pause).toMatchObject({
    cause: "quota",
    message: expect.stringContaining("rate limit"),
  });
});

test("the limit falls to what the provider took, and lifts again as calls succeed", () => {
  const limit = new AdaptiveLimit();
  limit.lower(2, 0);
  const values = times(64, () => (limit.recordSuccess(7, 0), limit.value));
  expect([...new Set(values)]).toEqual([2, 3, 5, 8, Infinity]);

  limit.lower(0, 0);
  limit.recordSuccess(7, 20_000);
  expect(limit.value).toBe(2);
});

describeOnEachDatabase("several processes", (databaseVariables) => {
  test("no call starts inside a cool-down, in any process, and the wait says for what and until when", async () => {
    const bench = await agentBench(
      () => (bench.model.requests.length === 1 ? rateLimited(1.5) : "Done"),
      {},
      await databaseVariables(),
    );
    const platform = await secondPlatform(bench.ctx);
    const askedAt = [];
    const first = bench.start({ observer: { beforeModelCall: async () => void askedAt.push(Date.now()) } });
    await expect.poll(() => first.seen.waits.length).toBeGreaterThan(0);
    const runs = await Promise.all([first.done, bench.run(), bench.run({ platform })]);

    const [limited, ...later] = bench.model.requests;
    const endsAt = limited.receivedAt + 1500;
    expect(runs.map(({ outcome }) => outcome.answer)).toEqual(["Done", "Done", "Done"]);
    expect(Math.min(...later.map(({ receivedAt }) => receivedAt), askedAt.at(-1))).toBeGreaterThanOrEqual(
      endsAt,
    );
    expect(runs[0].waits[0].reason).toBe("local's rate limit");
    expect(runs[0].waits[0].until.getTime()).toBeGreaterThanOrEqual(endsAt);
    expect(runs[0].waits.at(-1)).toBeNull();
  });

  test("a ceiling is reached and never passed, by two processes together", async () => {
    const latch = createLatch();
    const bench = await agentBench(
      () => latch.opened.then(() => sleep(5, "Done")),
      {},
      await databaseVariables(),
    );
    await setProviderCeiling(bench.ctx, { provider: "local", ceiling: 5 });
    const platforms = [bench.ctx, await secondPlatform(bench.ctx)];
    const agents = times(16, (index) => bench.start({ platform: platforms[index % 2] }));
    await expect.poll(() => bench.model.active).toBe(5);
    await expect
      .poll(() => agents.filter(({ seen }) => seen.waits.at(-1)?.reason.includes("ceiling of 5")).length)
      .toBe(11);
    latch.open();
    const runs = await Promise.all(agents.map(({ done }) => done));

    expect(runs.map(({ outcome }) => outcome.answer)).toEqual(times(16, () => "Done"));
    expect(bench.model.peakConcurrency).toBe(5);
    expect(await bench.ctx.db.providerTicket.count()).toBe(0);
  });
});

test("a dead process's place under the ceiling lapses, and a live one's is renewed", async () => {
  const latch = createLatch();
  const bench = await agentBench(() => latch.opened.then(() => "Done"), {}, { MUSTER_LEASE_MS: "4000" });
  const { db } = bench.ctx;
  const leaseUntil = new Date(Date.now() + 500);
  await db.provider.create({ data: { name: "local", ceiling: 1, lastTicket: 1 } });
  await db.providerTicket.create({ data: { provider: "local", number: 1, leaseUntil } });
  const running = bench.run();
  await expect.poll(() => bench.model.active).toBe(1);
  const lease = async () =>
    (await db.providerTicket.findFirst({ orderBy: { number: "desc" } })).leaseUntil.getTime();
  const firstLease = await lease();
  await expect.poll(lease).toBeGreaterThan(firstLease);
  latch.open();

  expect((await running).outcome.answer).toBe("Done");
  expect(bench.model.requests[0].receivedAt).toBeGreaterThanOrEqual(leaseUntil.getTime());
});

test("without a ceiling or a rate limit, calls write nothing", async () => {
  const bench = await agentBench();
  const { db } = bench.ctx;
  const changes = () => db.$queryRaw`SELECT total_changes() AS changes`;
  const before = await changes();
  await Promise.all(times(5, () => bench.run()));
  expect(await changes()).toEqual(before);
});

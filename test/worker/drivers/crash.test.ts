import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { commandLine, startWorkerProcess } from "@/test/support/cli";
import { createLatch, silence } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { fanOut, setUpRuns } from "@/test/support/runs";
import { startWorker } from "@/worker/start-worker";

const ITEMS = 100;
const KILLS = 20;
const TWO_STAGES = `return pipeline([...Array(${ITEMS}).keys()], (i) => agent("find " + i), (found) => agent("check " + found))`;

describeOnEachDatabase("worker processes", (databaseVariables) => {
  test("killed at 20 seeded points, finish the run and never ask for a committed answer again", async () => {
    const killPoints = fc.sample(
      fc.record({ requests: fc.integer({ min: 1, max: 12 }), delayMs: fc.nat(25) }),
      {
        seed: 4780,
        numRuns: KILLS,
      },
    );
    let onRequest = () => {};
    const committed = new Set<string>();
    const askedAgain: string[] = [];
    const { ctx, model, variables, start, finish } = await setUpRuns({
      async respond({ prompt }) {
        if (committed.has(prompt)) askedAgain.push(prompt);
        await onRequest();
        return `<${prompt}>`;
      },
      variables: await databaseVariables(),
      worker: false,
    });
    const id = await start(TWO_STAGES, { concurrency: 4 });

    for (const { requests, delayMs } of killPoints) {
      const reached = createLatch();
      const killed = createLatch();
      let seen = 0;
      // Holding later replies keeps a slow kill from letting the run finish early.
      onRequest = () =>
        ++seen === requests
          ? void setTimeout(reached.open, delayMs)
          : seen > requests
            ? killed.opened
            : undefined;
      const worker = await startWorkerProcess(variables);
      await reached.opened;
      await worker.kill();
      killed.open();
      // A short lease could also lapse under a live worker, which would repeat calls that no kill accounts for.
      await ctx.db.job.update({ where: { id }, data: { leaseUntil: new Date(0) } });
      await expect.poll(() => model.active).toBe(0);
      for (const call of await ctx.db.agentCall.findMany({ where: { status: "answered" } }))
        committed.add(call.label);
    }
    expect(committed.size).toBeGreaterThan(KILLS);
    onRequest = () => {};
    await startWorkerProcess(variables);

    const run = await finish(id);
    expect(run.result).toEqual([...Array(ITEMS).keys()].map((i) => `<check <find ${i}>>`));
    expect(run).toMatchObject({
      status: "completed",
      attempt: 1,
      agents: { total: 2 * ITEMS, answered: 2 * ITEMS },
    });
    expect(askedAgain).toEqual([]);
    expect(model.requests.length).toBeLessThanOrEqual(2 * ITEMS + KILLS * 4);
  });

  test("suspended past the lease, leave one holder", async () => {
    const firstReplies = createLatch();
    const secondReplies = createLatch();
    const { ctx, model, variables, start, finish, calls } = await setUpRuns({
      respond: ({ headers }) =>
        headers.authorization === "Bearer first-worker"
          ? firstReplies.opened.then(() => "stale")
          : secondReplies.opened.then(() => "fresh"),
      variables: { ...(await databaseVariables()), MUSTER_LEASE_MS: "3000" },
      worker: false,
    });
    const first = await startWorkerProcess({ ...variables, MUSTER_LOCAL_KEY: "first-worker" });
    const id = await start(fanOut(6), { concurrency: 2 });
    await expect.poll(async () => (await calls(id)).filter((call) => call.lastActivityAt).length).toBe(2);
    await expect.poll(() => model.active).toBe(2);
    // Just after a renewal it holds no lock. On SQLite, a process frozen inside a write blocks every other.
    const leaseEnd = async () => (await ctx.db.job.findUniqueOrThrow({ where: { id } })).leaseUntil.getTime();
    const before = await leaseEnd();
    await expect.poll(leaseEnd, { interval: 10 }).toBeGreaterThan(before);
    first.child.kill("SIGSTOP");

    await startWorkerProcess(variables);
    await expect.poll(() => model.requests.length).toBe(4);
    firstReplies.open();
    first.child.kill("SIGCONT");
    await expect.poll(() => first.output.stderr).toContain("A lease was lost");
    await first.kill();
    secondReplies.open();

    expect((await finish(id)).result).toEqual(Array(6).fill("fresh"));
    expect(model.requests).toHaveLength(8);
  });
});

test("requests to steer, retry and stop an agent outlast the death of the worker", async () => {
  let isFirstWorker = true;
  const { ctx, model, directory, variables, start, finish } = await setUpRuns({
    respond: (request) =>
      isFirstWorker ? silence() : request.lastUserText.endsWith("Look in lib") ? "steered" : "plain",
    variables: { MUSTER_LEASE_MS: "1500" },
    worker: false,
  });
  const muster = commandLine(directory, variables);
  const id = await start(fanOut(3));
  const worker = await startWorkerProcess(variables);
  await expect.poll(() => model.active).toBe(3);
  await expect.poll(() => ctx.db.agentMessage.count()).toBe(3);
  expect(await muster("steer", id, "task 0", "Look in lib")).toMatchObject({
    status: 0,
    json: { label: "task 0" },
  });
  await worker.kill();
  expect((await muster("retry", id, "task 1")).status).toBe(0);
  expect((await muster("stop", id, "--agent", "task 2")).status).toBe(0);

  isFirstWorker = false;
  onTestFinished((await startWorker(ctx)).drain);
  expect(await finish(id)).toMatchObject({
    result: ["steered", "plain", null],
    agents: { total: 3, answered: 2, failed: 1 },
    caps: { agentsStarted: 4 },
  });
});

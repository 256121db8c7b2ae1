import { expect, it } from "vitest";
import { handleMetrics } from "@/server/api/handle-metrics";
import { apiRouter } from "@/server/api/router";
import { answerQuestion } from "@/server/runs/steps/answer-question";
import { startWorkerProcess } from "@/test/support/cli";
import { callFunction, runFunction, signature, startInngestStandIn, urlOf } from "@/test/support/inngest";
import { createLatch, quotaSpent } from "@/test/support/model-server";
import { fanOut, setUpRuns } from "@/test/support/runs";

/** A real `muster worker`, whose requests the test delivers by hand. */
async function setUp(body: string, options = {}, respond = undefined) {
  const inngest = await startInngestStandIn("lossy");
  const runs = await setUpRuns({
    worker: false,
    respond,
    variables: { ...inngest.variables, MUSTER_SLICE_MS: "1" },
  });
  const worker = await startWorkerProcess(runs.variables, ["--port", "0"]);
  await expect.poll(() => inngest.apps.size).toBe(1);
  const id = await runs.start(body, options);
  await expect.poll(() => inngest.events).not.toEqual([]);
  const [event] = inngest.events;
  return { ...runs, inngest, worker, id, event, drive: inngest.functionsFor(event)[0] };
}

it("drives 1,000 agents to the end in slices, and a duplicate delivery runs none twice", async () => {
  const { id, event, drive, read, model } = await setUp(fanOut(1000), { maxAgents: 1000, concurrency: 200 });

  const deliveries = await Promise.all([runFunction(drive, event), runFunction(drive, event)]);

  const run = await read(id);
  const tasks = Array.from({ length: 1000 }, (_, index) => `task ${index}`);
  expect(run).toMatchObject({ status: "completed", result: tasks.map((task) => `re: ${task}`) });
  expect(deliveries.flat().filter((result) => result === "more").length).toBeGreaterThan(1);
  expect(deliveries.map((results) => results.at(-1))).toEqual(["done", "done"]);
  expect(await runFunction(drive, event)).toEqual(["done"]);
  expect(model.requests.map(({ prompt }) => prompt).sort()).toEqual(tasks.sort());
});

it("ends its function while a run waits for quota, and gets a new event at the reset", async () => {
  const replies = [{ ...quotaSpent(), headers: { "retry-after-ms": "300" } }];
  const respond = () => replies.pop() ?? "Done.";
  const { id, event, drive, read, inngest } = await setUp(fanOut(1), { waitForQuotaMs: 600_000 }, respond);
  expect(await runFunction(drive, event)).toEqual(["done"]);
  expect(await read(id)).toMatchObject({ status: "running", quotaWait: { message: expect.any(String) } });

  await expect.poll(() => inngest.events.length).toBeGreaterThan(1);
  await runFunction(drive, inngest.events.at(-1));
  expect(await read(id)).toMatchObject({ status: "completed", quotaWait: null });
});

it("ends its function while a run waits for a person, and gets a new event at the timeout or the answer", async () => {
  const body = `return [await ask("Soon?", { default: 1, timeoutMs: 500 }), await ask("Go?"), await shell("exit 2")];`;
  const { ctx, id, drive, read, inngest } = await setUp(body);
  let delivered = 0;
  const deliver = async () => {
    while (delivered < inngest.events.length) await runFunction(drive, inngest.events[delivered++]);
    return read(id);
  };
  await expect.poll(deliver).toMatchObject({ pausedFor: "answer", questions: [{ question: "Go?" }] });
  await answerQuestion(ctx, { id, text: "Go" });
  await expect.poll(deliver).toMatchObject({ status: "completed", result: [1, "Go", { exitCode: 2 }] });
});

it("shows its functions to a server that asks, and works only for one that signs", async () => {
  const { id, event, drive, read, model, worker, inngest } = await setUp(fanOut(1));
  const endpoint = `${worker.url}/api/inngest`;
  const [[app, registration]] = inngest.apps;
  expect(event.data).toEqual({ id, app });
  expect(registration.url).toBe(endpoint);

  inngest.apps.clear();
  expect((await fetch(endpoint, { method: "PUT" })).status).toBe(200);
  expect(inngest.apps.get(app).functions).toEqual(registration.functions);
  const body = JSON.stringify({ url: endpoint });
  const headers = { "x-inngest-sync-kind": "in_band", "x-inngest-signature": signature(body) };
  const inBand = await fetch(endpoint, { method: "PUT", headers, body });
  expect((await inBand.json()).functions).toEqual(registration.functions);
  const introspection = await fetch(endpoint, { headers: { "x-inngest-signature": signature("") } });
  expect(await introspection.json()).toMatchObject({ authentication_succeeded: true, function_count: 2 });

  for (const sign of [
    () => "",
    (text) => signature(text, { key: "0123" }),
    (text) => signature(text, { ageSeconds: 600 }),
    (text) => signature(`${text} `),
  ])
    expect((await callFunction(urlOf(drive), event, { sign })).status).toBe(401);
  expect((await callFunction(urlOf(drive), { ...event, data: {} })).headers["x-inngest-no-retry"]).toBe(
    "true",
  );
  expect((await fetch(endpoint, { method: "POST", body: "{" })).status).toBe(400);
  expect(model.requests).toEqual([]);

  const forAnotherWorker = urlOf(drive).replace(app, "muster-worker-2-4781");
  expect((await callFunction(forAnotherWorker, event)).status).toBe(206);
  expect(await read(id)).toMatchObject({ agents: { answered: 1 } });
});

it("reports its work, and on SIGTERM stores the answers in flight, hands the run back and exits", async () => {
  const latch = createLatch();
  const { ctx, id, event, drive, read, model, worker } = await setUp(fanOut(5), { concurrency: 2 }, () =>
    latch.opened.then(() => "ok"),
  );
  const api = apiRouter.createCaller(ctx);
  const statuses = async () => (await api.workers.fleet()).workers.map(({ status }) => status);
  const slice = callFunction(urlOf(drive), event);
  await expect.poll(() => model.active).toBe(2);
  expect(await (await fetch(`${worker.url}/api/metrics`)).text()).toContain("\nmuster_worker_jobs 1\n");

  const exited = worker.kill("SIGTERM");
  await expect.poll(statuses).toEqual(["draining"]);
  latch.open();

  expect((await slice).json).toMatchObject([{ data: "more" }]);
  const { status, stderr } = await exited;
  expect(status).toBe(0);
  expect(await read(id)).toMatchObject({ status: "running", agents: { answered: 2 } });
  const log = stderr
    .trim()
    .split("\n")
    .filter((line) => !line.includes("is ready"));
  expect(log.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ msg: "A drive ended", job: id, kind: "run", hasMoreWork: true }),
  );
  const scrape = (headers: HeadersInit) => handleMetrics(ctx, new Request("http://localhost/", { headers }));
  expect((await scrape({})).status).toBe(401);
  const { token } = await api.tokens.create({ name: "Prometheus", role: "viewer" });
  expect((await (await scrape({ authorization: `Bearer ${token}` })).text()).split("\n")).toEqual(
    expect.arrayContaining([
      'muster_workers{status="left"} 1',
      'muster_runs{status="running"} 1',
      "muster_jobs_waiting 1",
      'muster_tokens{kind="input"} 20',
    ]),
  );
});

import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import { describeInBrowser, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { fanOut, setUpRuns } from "@/test/support/runs";
import { growHistory } from "./grow";
import { alternate, report, timed, timedModel } from "./support";

async function installation(runs: number) {
  const bench = await setUpMeasuring();
  const runId = (await bench.run(fanOut(10))).id;
  const measurementId = (await bench.measure(workflowMd("`true`"))).id;
  await growHistory(bench.ctx.db, { runId, measurementId }, runs);
  expect(await bench.ctx.db.agentCall.count()).toBeGreaterThan(runs * 10);
  const server = await startDashboard({ variables: bench.variables, args: ["--no-worker"] });
  const project = `/p/${bench.project.slug}`;
  const pages = {
    "Runs list": `${project}/runs`,
    "Run page": `/runs/${runId}`,
    Leaderboard: `${project}/workflows`,
  };
  return { ctx: bench.ctx, server, pages };
}

/** Opens a page in Chromium to learn what it asks for, so that the same requests can be timed and counted. */
async function requestsOf({ server, pages, ctx }, name: string) {
  const page = await openPage(server);
  const calls = new Map<string, [procedure: string, input: unknown]>();
  page.on("request", (request) => {
    const url = new URL(request.url());
    if (!url.pathname.startsWith("/api/trpc/")) return;
    const input = JSON.parse(request.postData() ?? url.searchParams.get("input") ?? "{}");
    for (const [index, procedure] of url.pathname.split("/").at(-1).split(",").entries()) {
      const call = [procedure, url.searchParams.has("batch") ? input[index] : input] as const;
      if (!calls.has(procedure)) calls.set(procedure, [...call]);
    }
  });
  await visit(page, pages[name]);
  await sleep(2000);
  await page.close();
  expect(calls.size).toBeGreaterThan(0);

  let queries = 0;
  const db = ctx.db.$extends({ query: { $allOperations: ({ args, query }) => (queries++, query(args)) } });
  const api = apiRouter.createCaller({ ...ctx, db });
  for (const [procedure, input] of calls.values()) {
    await procedure.split(".").reduce((part, key) => part[key], api)(input);
  }
  const load = async () => {
    await (await fetch(server.url + pages[name], { headers: { cookie: server.cookie } })).text();
    for (const [procedure, input] of calls.values()) await server.call(procedure, input);
  };
  return { queries, load };
}

async function watch(server, id: string, signal: AbortSignal) {
  const url = `${server.url}/api/trpc/runs.watch?input=${encodeURIComponent(JSON.stringify({ id }))}`;
  const response = await fetch(url, { headers: { cookie: server.cookie }, signal });
  for await (const chunk of response.body) {
    if (Buffer.from(chunk).includes('"status":"completed"')) return;
  }
  throw new Error("The stream closed before the run ended.");
}

async function liveRun(viewers: number) {
  const model = await timedModel(() => sleep(50, "The secret answer."));
  const runs = await setUpRuns({ variables: model.variables, worker: false });
  const server = await startDashboard({ variables: runs.variables });
  const id = await runs.start(fanOut(5000), { maxAgents: 5000 });
  const leave = new AbortController();
  await Promise.all(Array.from({ length: viewers }, () => watch(server, id, leave.signal)));
  while ((await runs.read(id)).status === "running") await sleep(1000);
  leave.abort();
  expect(model.requestCount()).toBe(5000);
  return { id, server, ms: model.spanMs() };
}

describeInBrowser("pages", () => {
  test("100,000 runs", async () => {
    const sizes = [await installation(1000), await installation(100_000)];
    for (const name of Object.keys(sizes[0].pages)) {
      const [small, large] = [await requestsOf(sizes[0], name), await requestsOf(sizes[1], name)];
      const [smallMs, largeMs] = await alternate(
        21,
        () => timed(small.load),
        () => timed(large.load),
      );
      const detail = `${largeMs | 0} ms against ${smallMs | 0} ms; ${large.queries} queries against ${small.queries}.`;
      report(`${name} at 100,000 runs, times 1,000`, largeMs / smallMs, 2, detail);
    }
  });

  test("50 viewers", async () => {
    const alone = await liveRun(0);
    await alone.server.kill();
    const { id, server, ms } = await liveRun(50);
    report("50 viewers, times none", ms / alone.ms, 1.1, `${ms | 0} ms against ${alone.ms | 0} ms.`);

    const page = await openPage(server);
    const responses: Promise<string>[] = [];
    page.on("response", (response) => responses.push(response.text().catch(() => "")));
    await visit(page, `/runs/${id}?tab=agents`);
    await page.getByText("task 0", { exact: true }).waitFor();
    report("Rows in the DOM for 5,000 agents", await page.getByText(/^task \d+$/).count(), 99, "");
    const withAnswers = (await Promise.all(responses)).filter((text) => text.includes("secret answer"));
    report("Responses that hold an agent's words", withAnswers.length, 0, "");
  });
});

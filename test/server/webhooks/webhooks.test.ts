import { createHmac } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import { projectForFolder } from "@/server/projects/add-project";
import { runWork } from "@/server/runs/run-work";
import { addWebhook, listWebhooks, removeWebhook, testWebhook } from "@/server/webhooks/manage-webhooks";
import { inertText } from "@/server/webhooks/message";
import { declineWork } from "@/server/work/decide";
import { commandLine } from "@/test/support/cli";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { person, testContext } from "@/test/support/platform";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { fanOut, script, setUpRuns } from "@/test/support/runs";
import { scratchFolder } from "@/test/support/scratch";
import { listenForWebhooks } from "@/test/support/webhooks";
import { startWorker } from "@/worker/start-worker";
import { tick } from "@/worker/tick";

const typesOf = (events) => events.map(({ type }) => type).sort();

test("approvals, pauses and ends are announced and signed, but no trial and no dry run", async () => {
  const { ctx, project, propose, measure, readRun, api } = await setUpMeasuring();
  const { runs, optimizations } = apiRouter.createCaller(ctx);
  const hook = await listenForWebhooks(ctx);
  const projectId = project.id;
  const run = (more: object) => runs.propose({ projectId, workflow: { script: script(fanOut(2)) }, ...more });
  const reaches = (id: string, status: string) =>
    expect.poll(async () => (await readRun(id)).status).toBe(status);

  await reaches((await run({ dryRun: true })).id, "completed");
  const { id, url } = await run({ options: { maxAgents: 1 } });
  await runs.approve({ id });
  await reaches(id, "paused");
  await runs.resume({ id, options: { maxAgents: 5 } });
  await reaches(id, "completed");
  await measure(workflowMd("true"), { runs: 2 });
  await api.decline({ id: (await propose(workflowMd("true"))).id });
  const workflow = { markdown: workflowMd("true"), path: "workflow.md" };
  await optimizations.decline({
    id: (await optimizations.propose({ projectId, workflow, baselineOnly: true })).id,
  });

  const events = await hook.settled();
  expect(typesOf(events)).toEqual([
    ...["measurement.approval_needed", "measurement.ended", "measurement.ended"],
    ...["optimization.approval_needed", "optimization.ended"],
    ...["run.approval_needed", "run.ended", "run.paused"],
  ]);
  expect(events.find(({ type }) => type === "run.ended")).toMatchObject({
    text: `${project.name}: The run of demo completed\n2 of 2 agents answered, 1 reused\n<${url}|Open in Muster>`,
    data: { id, url, status: "completed", attempt: 2, project: { id: projectId } },
  });
  expect(events.find(({ data }) => data.runs === 2).text).toContain("100% (2 of 2;");
  const key = Buffer.from(hook.secret.replace("whsec_", ""), "base64");
  for (const { headers, body } of events) {
    const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
    expect(headers["webhook-signature"]).toBe(
      `v1,${createHmac("sha256", key).update(signed).digest("base64")}`,
    );
    expect(Math.abs(headers["webhook-timestamp"] - Date.now() / 1000)).toBeLessThan(600);
  }
});

describeOnEachDatabase("a delivery", (databaseVariables) => {
  test("waits for a worker, is retried with growing waits under one id, and is given up in the end", async () => {
    const { ctx, propose } = await setUpRuns({ worker: false, variables: await databaseVariables() });
    const hook = await listenForWebhooks(ctx);
    hook.answer.status = 503;
    const { id } = await propose("return 1");
    const last = async () => (await listWebhooks(ctx))[0].deliveries[0];
    const retry = async () => {
      await ctx.db.webhookDelivery.updateMany({
        where: { status: "pending" },
        data: { retryAt: new Date(0) },
      });
      await Promise.all([tick(ctx), tick(ctx)]);
      await hook.settled();
    };
    expect(await last()).toMatchObject({ status: "pending", tries: 0 });

    onTestFinished((await startWorker(ctx)).drain);
    await hook.settled();
    expect(await last()).toMatchObject({ status: "pending", answer: "HTTP 503" });
    while ((await last()).tries < 4) await retry();
    await tick(ctx);
    expect(Date.parse((await last()).retryAt) - Date.now()).toBeGreaterThan(20 * 60_000);
    while ((await last()).status === "pending") await retry();
    expect(await last()).toMatchObject({ status: "failed", tries: 8, retryAt: null });
    expect(hook.received).toHaveLength(8);
    expect(new Set(hook.received.map(({ headers, body }) => headers["webhook-id"] + body)).size).toBe(1);

    await declineWork(ctx, runWork, { id });
    await hook.settled();
    hook.answer.status = 204;
    await retry();
    expect(await last()).toMatchObject({ type: "run.ended", status: "delivered", answer: "HTTP 204" });

    await ctx.db.webhookDelivery.updateMany({
      where: { status: "failed" },
      data: { createdAt: new Date(0) },
    });
    await tick(ctx);
    expect([
      await ctx.db.webhookDelivery.count(),
      await ctx.db.job.count({ where: { kind: "delivery" } }),
    ]).toEqual([1, 1]);
  });
});

test("nothing is queued without a webhook that listens, and a removed one gets nothing more", async () => {
  const { ctx, propose } = await setUpRuns({ worker: false });
  const other = await projectForFolder(ctx, scratchFolder(), true);
  await propose("return 1");
  await listenForWebhooks(ctx, { topics: ["ends"] });
  await listenForWebhooks(ctx, { projectId: other.id });
  await propose("return 1");
  expect([await ctx.db.webhookDelivery.count(), await ctx.db.job.count()]).toEqual([0, 0]);

  const hook = await listenForWebhooks(ctx);
  await propose("return 1");
  await removeWebhook(ctx, hook);
  onTestFinished((await startWorker(ctx)).drain);
  expect(await hook.settled()).toEqual([]);
});

test("a command sends its own events when no worker runs", async () => {
  const { ctx, directory, variables } = await setUpRuns({
    worker: false,
    files: { "demo.js": script("return 1") },
  });
  const hook = await listenForWebhooks(ctx);
  expect((await commandLine(directory, variables)("run", "demo.js", "--yes")).status).toBe(0);
  expect(typesOf(hook.received)).toEqual(["run.ended"]);
});

test("only an admin manages webhooks, whose address and secret are stored and shown nowhere", async () => {
  const ctx = await testContext();
  const hook = await listenForWebhooks(ctx);
  const member = { ...ctx, actor: person("member") };
  for (const service of [addWebhook, listWebhooks, testWebhook, removeWebhook])
    await expect(service(member, { id: hook.id, url: hook.server.url })).rejects.toMatchObject({
      code: "forbidden",
    });
  for (const url of [
    "",
    "not an address",
    hook.server.url.replace("http", "ftp"),
    hook.server.url.replace("//", "//a:b@"),
  ])
    await expect(addWebhook(ctx, { url })).rejects.toMatchObject({ code: "invalid-input" });

  expect(await testWebhook(ctx, hook)).toMatchObject({ status: "delivered", answer: "HTTP 200" });
  Object.assign(hook.answer, { status: 307, headers: { location: `${hook.server.url}/elsewhere` } });
  expect(await testWebhook(ctx, hook)).toMatchObject({ status: "failed", retryAt: null });
  expect(hook.server.requests).toEqual(["/hooks/private-path", "/hooks/private-path"]);
  const kept = JSON.stringify([
    await ctx.db.webhook.findMany(),
    await ctx.db.auditEntry.findMany(),
    await listWebhooks(ctx),
  ]);
  expect(kept).toContain("added the webhook");
  expect(kept).not.toMatch(/private-path|whsec_/);

  const otherKey = {
    ...ctx,
    env: { ...ctx.env, variables: { MUSTER_SECRET: "another installation's secret" } },
  };
  expect((await testWebhook(otherKey, hook)).answer).toContain("MUSTER_SECRET");
});

test("text from a user can neither mention nor link, and still reads the same", () => {
  const typed = "<!channel> <@U1> @here #general & <https://a.invalid|b> www.a.invalid [c](d) cost 0.25";
  const text = inertText(`${typed}\n`);
  expect(text).not.toMatch(/[<>\n]|[@#]\w|:\/\/|\.[a-z]|\]\(/);
  expect(text).toContain("cost 0.25");
  expect(
    text.replaceAll("\u200B", "").replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&"),
  ).toBe(typed);
});

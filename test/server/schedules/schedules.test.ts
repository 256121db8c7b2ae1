import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import { openPlatform } from "@/server/platform/platform";
import { updateProject } from "@/server/projects/update-project";
import { fireDueSchedules } from "@/server/schedules/fire-schedules";
import { commandLine } from "@/test/support/cli";
import { startInngestStandIn } from "@/test/support/inngest";
import { workflowMd } from "@/test/support/measurements";
import { person } from "@/test/support/platform";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { script } from "@/test/support/runs";
import { POST, setUpSchedules } from "@/test/support/schedules";
import { writeFiles } from "@/test/support/scratch";
import { listenForWebhooks } from "@/test/support/webhooks";
import { startWorker } from "@/worker/start-worker";
import { startServedWorker } from "@/worker/worker-server";

const HOUR_MS = 3_600_000;

describeOnEachDatabase("an occurrence", (databaseVariables) => {
  test("is claimed once when two workers get the same tick, and an overlap is skipped and logged", async () => {
    const { ctx, add, makeDue, schedules } = await setUpSchedules({
      worker: false,
      variables: await databaseVariables(),
    });
    const other = await openPlatform(ctx.env);
    onTestFinished(() => other.db.$disconnect());
    const errors = [];
    const log = { ...ctx.log, info() {}, error: (entry) => errors.push(entry) };
    const tickBoth = () =>
      Promise.all([ctx, other, ctx, other].map((worker) => fireDueSchedules({ ...worker, log })));
    const { id } = await add();

    const { nextAt } = await makeDue(id);
    await tickBoth();
    await makeDue(id, nextAt);
    await tickBoth();
    await makeDue(id);
    await tickBoth();
    expect(errors).toEqual([]);
    expect(await ctx.db.measurement.count()).toBe(1);
    expect(await schedules.occurrences({ id })).toMatchObject([
      { outcome: "skipped", reason: "The measurement before it was still running.", measurement: null },
      { outcome: "started", dueAt: nextAt.toISOString(), measurement: { status: "running" } },
    ]);
  });
});

test("after three hourly slots without a worker it reads overdue, and a restart starts one unattended measurement", async () => {
  const { ctx, add, makeDue, schedules, finish } = await setUpSchedules({ worker: false });
  // The next slot is half an hour away, so none comes during the test.
  const firstMissed = new Date(Math.floor((Date.now() - 2.5 * HOUR_MS) / 60_000) * 60_000);
  const { id } = await add({ cron: `${firstMissed.getUTCMinutes()} * * * *` });
  await makeDue(id, firstMissed);
  expect(await schedules.get({ id })).toMatchObject({
    status: "overdue",
    overdueSince: firstMissed.toISOString(),
  });

  onTestFinished((await startWorker(ctx)).drain);
  await expect.poll(async () => (await schedules.get({ id })).status).toBe("active");
  await fireDueSchedules(ctx);
  const occurrences = await schedules.occurrences({ id });
  expect(occurrences).toMatchObject([{ outcome: "started", missed: 2 }]);
  expect((await finish(occurrences[0].measurement.id)).passed).toBe(1);
  expect(JSON.parse((await ctx.db.run.findFirst()).settingsJson).isUnattended).toBe(true);
  expect(Date.parse((await schedules.get({ id })).nextFirings[0])).toBe(firstMissed.getTime() + 3 * HOUR_MS);
});

test("under Inngest, the cron of two workers starts one measurement", async () => {
  const inngest = await startInngestStandIn();
  const variables = { ...inngest.variables, MUSTER_LOG_LEVEL: "silent" };
  const { ctx, add, makeDue, finish } = await setUpSchedules({ worker: false, variables });
  for (const platform of [await openPlatform(ctx.env), await openPlatform(ctx.env)]) {
    const worker = await startServedWorker(platform, { host: "127.0.0.1", port: 0 });
    onTestFinished(() => worker.drain().then(() => platform.db.$disconnect()));
  }
  await expect.poll(() => inngest.apps.size).toBe(2);
  await makeDue((await add()).id);
  await inngest.fireCrons();
  const measurements = await ctx.db.measurement.findMany();
  expect(measurements).toHaveLength(1);
  expect((await finish(measurements[0].id)).passed).toBe(1);
});

test("a changed workflow waits for one approval, which then covers later firings", async () => {
  const { ctx, add, fire, schedules, api, directory } = await setUpSchedules({ worker: false });
  const { id } = await add();
  const edit = (command: string) => writeFiles(directory, { [POST]: workflowMd(command) });
  const fireAndStop = async () => {
    const { outcome, measurement } = await fire(id);
    expect(outcome).toBe("started");
    await api.stop({ id: measurement.id });
  };
  await fireAndStop();

  edit("echo second");
  const second = (await fire(id)).measurement;
  expect(second).toMatchObject({
    status: "awaiting-approval",
    reason: expect.stringContaining("its schedule"),
  });
  expect(await fire(id)).toMatchObject({ outcome: "skipped", reason: "Its version still awaited approval." });
  edit("echo third");
  const third = (await fire(id)).measurement;
  expect((await api.get({ id: second.id })).status).toBe("declined");
  expect((await schedules.get({ id })).awaitingApproval).toBe(third.id);
  await api.approve({ id: third.id });
  await api.stop({ id: third.id });
  await fireAndStop();

  edit("echo fourth");
  await api.decline({ id: (await fire(id)).measurement.id });
  expect((await fire(id)).outcome).toBe("skipped");
  expect((await schedules.get({ id })).problem).toContain("declined");
  expect((await schedules.runNow({ id })).status).toBe("awaiting-approval");
  edit("echo third");
  await fireAndStop();
  expect(await schedules.get({ id })).toMatchObject({ awaitingApproval: null, problem: null });
  expect(await ctx.db.measurement.count({ where: { status: "awaiting-approval" } })).toBe(0);
});

test("the script that a workflow.md names and its children are part of the version", async () => {
  const files = {
    [POST]: workflowMd("Script: main.js"),
    "main.js": script('return workflow({ scriptPath: "child.js" })'),
    "child.js": script("return 1", { name: "child" }),
  };
  const { add, fire, directory } = await setUpSchedules({ worker: false, files });
  for (const file of ["main.js", "child.js"]) {
    const [pinned, following] = [await add(), await add({ followsLatest: true })];
    fs.appendFileSync(path.join(directory, file), "\n// changed");
    expect([(await fire(pinned.id)).outcome, (await fire(following.id)).outcome]).toEqual([
      "asked",
      "started",
    ]);
  }
});

test("its choices outlast the project's defaults, and text without a file is run as it was given", async () => {
  const { ctx, add, fire, projectId } = await setUpSchedules({ worker: false });
  const workflow = { script: script("return agent(args.topic)") };
  await expect(add({ workflow, followsLatest: true })).rejects.toThrow(/latest version/);
  await updateProject(ctx, { id: projectId, settings: { access: "read", maxCostUsd: 2 } });
  const added = await add({ workflow, runs: 3, argsText: '{"topic":"x"}' });
  expect(added).toMatchObject({ watchesFile: false, runs: 3, maxCostUsd: 2, timezone: "UTC" });
  await updateProject(ctx, { id: projectId, settings: { access: "shell", maxCostUsd: 90 } });
  const { id } = (await fire(added.id)).measurement;
  const row = await ctx.db.measurement.findUnique({ where: { id } });
  expect(row).toMatchObject({ status: "running", plannedRuns: 3, maxCostUsd: 2, scheduleId: added.id });
  expect([JSON.parse(row.settingsJson).run.access, JSON.parse(row.inputJson).args]).toEqual([
    "read",
    { topic: "x" },
  ]);
});

test("a schedule is no way round a second approver, a role or the rule that only people approve", async () => {
  const { ctx, add, api, fire, projectId } = await setUpSchedules({ worker: false });
  await updateProject(ctx, { id: projectId, settings: { requireSecondApprover: true } });
  await expect(add({ followsLatest: true })).rejects.toThrow(/second approver/);
  const { id, awaitingApproval } = await add();
  expect((await fire(id)).outcome).toBe("skipped");
  await expect(api.approve({ id: awaitingApproval })).rejects.toThrow(/other than the proposer/);
  const as = (actor: object) => apiRouter.createCaller({ ...ctx, actor });
  await as(person("member")).measurements.approve({ id: awaitingApproval });
  await api.stop({ id: awaitingApproval });
  expect((await fire(id)).outcome).toBe("started");

  const input = { id, projectId, workflow: { name: POST }, cron: "@daily" };
  for (const verb of ["add", "resume", "runNow", "remove"]) {
    await expect(as(person("viewer")).schedules[verb](input)).rejects.toThrow(/as a viewer/);
    await expect(as({ ...person(), kind: "agent" }).schedules[verb](input)).rejects.toThrow(
      /An agent cannot/,
    );
  }
  await expect(as(person("viewer")).schedules.pause(input)).rejects.toThrow(/as a viewer/);
});

test("a new setup command needs the second approver before a schedule runs it", async () => {
  const { ctx, add, api, fire, projectId } = await setUpSchedules({ worker: false });
  await updateProject(ctx, { id: projectId, settings: { requireSecondApprover: true } });
  const { id, awaitingApproval } = await add();
  await apiRouter
    .createCaller({ ...ctx, actor: person("member") })
    .measurements.approve({ id: awaitingApproval });
  await api.stop({ id: awaitingApproval });
  await updateProject(ctx, { id: projectId, settings: { worktree: { command: "make", copy: [] } } });
  await fire(id);
  const latest = await ctx.db.measurement.findFirst({ orderBy: { createdAt: "desc" } });
  expect(latest.status).toBe("awaiting-approval");
  expect((await api.plan(latest)).worktreeSetup.command).toBe("make");
});

test("a pause is not caught up, and only the host with the project's folder fires", async () => {
  const { ctx, add, makeDue, schedules } = await setUpSchedules({ worker: false });
  const { id } = await add();
  await makeDue(id);
  await fireDueSchedules({ ...ctx, env: { ...ctx.env, host: "another-host" } });
  expect(await schedules.pause({ id })).toMatchObject({
    status: "paused",
    nextFirings: [],
    overdueSince: null,
  });
  await fireDueSchedules(ctx);
  expect((await schedules.resume({ id })).status).toBe("active");
  await fireDueSchedules(ctx);
  expect(await schedules.occurrences({ id })).toEqual([]);

  const started = await schedules.runNow({ id });
  await expect(schedules.runNow({ id })).rejects.toThrow(`${started.id}, is still running`);
  await schedules.remove({ id });
  const audited = await ctx.db.auditEntry.findMany({ where: { subjectId: id } });
  expect(audited.map(({ action }) => action).sort()).toEqual(
    ["add", "pause", "remove", "resume", "run"].map((verb) => `schedule.${verb}`),
  );
});

test("a workflow that has gone is reported once, and the schedule goes on when it is back", async () => {
  const { ctx, add, fire, schedules, directory } = await setUpSchedules({ worker: false });
  await listenForWebhooks(ctx, { topics: ["alerts"] });
  const { id } = await add();
  fs.renameSync(path.join(directory, "post"), path.join(directory, "moved"));
  expect([(await fire(id)).outcome, (await fire(id)).outcome]).toEqual(["failed", "failed"]);
  expect((await schedules.get({ id })).problem).toContain(POST);
  expect(await ctx.db.webhookDelivery.count()).toBe(1);
  fs.renameSync(path.join(directory, "moved"), path.join(directory, "post"));
  expect((await fire(id)).outcome).toBe("started");
  expect((await schedules.get({ id })).problem).toBeNull();
});

test("the command line adds, lists and removes a schedule", async () => {
  const { directory, variables } = await setUpSchedules({ worker: false });
  const muster = commandLine(directory, { ...variables, TZ: "Asia/Tokyo" });
  const { json } = await muster(
    "schedule",
    "add",
    "post",
    "--cron",
    "0 9 * * *",
    "--runs",
    "2",
    "--max-cost",
    "3",
  );
  expect(json).toMatchObject({
    workflow: "post",
    timezone: "Asia/Tokyo",
    runs: 2,
    maxCostUsd: 3,
    watchesFile: true,
  });
  expect(json.nextFirings).toEqual(Array(3).fill(expect.stringContaining("T00:00:00.000Z")));
  expect((await muster("schedule", "list")).json).toMatchObject([{ id: json.id, status: "active" }]);
  expect((await muster("schedule", "remove", json.id)).json).toEqual({ id: json.id, removed: true });
});

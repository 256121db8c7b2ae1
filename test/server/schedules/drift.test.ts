import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { endMeasurement } from "@/server/measurements/end-measurement";
import { proposeOptimization } from "@/server/optimizations/propose-optimization";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { POST, setUpSchedules } from "@/test/support/schedules";
import { listenForWebhooks } from "@/test/support/webhooks";
import { noticesOf } from "@/app/_schedules/schedule-notices";
import { fireDueSchedules } from "@/server/schedules/fire-schedules";
import { listProjects } from "@/server/views/list-projects";
import { workflowMd } from "@/test/support/measurements";
import { writeFiles } from "@/test/support/scratch";

const TRIALS = {
  ".": { outcome: "passed" },
  "?": { outcome: "unverified" },
  a: { outcome: "failed", category: "AUTH" },
  t: { outcome: "failed", category: "TIMING" },
};

/** Hundreds of real trials would take minutes, so their outcomes are stored, and the measurement ends as usual. */
async function setUpWatch(variables = {}) {
  const setUp = await setUpSchedules({ worker: false, variables });
  const { ctx, add, fire, schedules } = setUp;
  await listenForWebhooks(ctx, { topics: ["alerts"] });
  const { id } = await add();
  const read = () => schedules.get({ id });
  const observe = async (outcomes: string) => {
    const measurementId = (await fire(id)).measurement.id;
    const trial = { measurementId, marker: "m", startedAt: new Date() };
    await ctx.db.trial.createMany({
      data: [...outcomes].map((sign, at) => ({ ...trial, index: at + 1, ...TRIALS[sign] })),
    });
    await endMeasurement(ctx, (change) => ctx.db.$transaction(change), measurementId, {
      status: "completed",
    });
    return (await read()).drift;
  };
  const events = async () =>
    (await ctx.db.webhookDelivery.findMany({ orderBy: { createdAt: "asc" } })).map((row) =>
      JSON.parse(row.eventJson),
    );
  const saveBaseline = async () => setUp.api.saveBaseline({ id: (await read()).lastResult.id });
  return { ...setUp, id, read, observe, events, saveBaseline };
}

describeOnEachDatabase("drift", (databaseVariables) => {
  test("50 trials build the baseline, a decline alerts once with the category that grew, and recovery clears it", async () => {
    const { observe, events } = await setUpWatch(await databaseVariables());
    expect(await observe("t....".repeat(9) + "???")).toMatchObject({
      status: "building",
      baseline: { runs: 45 },
    });
    expect(await observe("t....")).toEqual({
      status: "steady",
      baseline: { passes: 40, runs: 50 },
      alert: null,
    });
    expect((await observe("tt...")).status).toBe("steady");
    const { alert } = await observe(".....tatatatatat");
    // TIMING is more frequent, but AUTH is what is new.
    expect(alert).toMatchObject({ recent: { passes: 0, runs: 11 }, grew: { category: "AUTH", before: 0 } });
    expect((await observe("a....")).alert.raisedAt).toBe(alert.raisedAt);
    expect(await observe(".".repeat(20))).toMatchObject({ status: "steady", alert: null });
    expect(await events()).toMatchObject([
      { type: "schedule.drifted", data: { category: "AUTH" }, detail: expect.stringContaining("0% to 45%") },
      { type: "schedule.recovered" },
    ]);
  });
});

test("a saved baseline of 50 is used at once, and saving another accepts the lower rate", async () => {
  const { observe, events, saveBaseline, read } = await setUpWatch();
  await observe(".".repeat(60));
  await saveBaseline();
  expect((await read()).drift).toMatchObject({ status: "steady", baseline: { passes: 60, runs: 60 } });
  expect((await observe("ttttt")).alert.grew).toEqual({ category: "TIMING", before: 0, after: 1 });
  await saveBaseline();
  expect((await read()).drift).toEqual({ status: "building", baseline: { passes: 0, runs: 0 }, alert: null });
  expect((await events()).at(-1).headline).toContain("new baseline");
});

test("a long history keeps its first baseline, and a broken verifier is reported", async () => {
  const { observe, read } = await setUpWatch();
  await observe("t.........".repeat(5) + ".".repeat(2100));
  await observe("?????");
  expect((await read()).problem).toContain("verified no trial");
  expect(await observe("aaaaaaa")).toMatchObject({
    baseline: { passes: 45, runs: 50 },
    alert: { recent: { runs: 7 } },
  });
});

test("a total outage alerts before there is a baseline, and an optimization's own baseline does not end that", async () => {
  const { observe, events, read, ctx, api, projectId } = await setUpWatch();
  expect((await observe("aaaaa")).alert).toBeNull();
  await observe("aaaaa");
  const { baseline } = await proposeOptimization(ctx, { projectId, workflow: { name: POST }, approve: true });
  const trial = { measurementId: baseline.id, index: 1, marker: "m", startedAt: new Date() };
  await ctx.db.trial.create({ data: { ...trial, ...TRIALS.a } });
  await endMeasurement(ctx, (change) => ctx.db.$transaction(change), baseline.id, { status: "completed" });
  await api.saveBaseline({ id: baseline.id });
  expect((await read()).drift.status).toBe("alerting");
  await observe(".....");
  expect(await events()).toMatchObject([
    {
      type: "schedule.drifted",
      detail: "0 of the last 10 trials passed. The most frequent failure is AUTH.",
    },
    { type: "schedule.recovered", headline: "post has recovered" },
  ]);
});

const LAPSES = {
  unverified: async ({ observe }) => {
    await observe("???");
    await observe("t??");
  },
  "cannot-start": async ({ directory, fire, id }) => {
    fs.rmSync(path.join(directory, POST));
    await fire(id);
    await fire(id);
  },
  declined: async ({ directory, fire, id, api }) => {
    writeFiles(directory, { [POST]: workflowMd("echo changed") });
    await api.decline({ id: (await fire(id)).measurement.id });
    await fire(id);
    await fire(id);
  },
};

test.each(Object.keys(LAPSES))(
  "a schedule that is %s alerts once, counts in the badge, and announces its recovery",
  async (cause) => {
    const watch = await setUpWatch();
    const { ctx, observe, events, read, directory } = watch;
    await LAPSES[cause](watch);
    expect(noticesOf(await read())).toMatchObject([{ title: "Not measuring" }]);
    expect(await listProjects(ctx)).toMatchObject([{ scheduleAlerts: 1 }]);

    writeFiles(directory, { [POST]: workflowMd("echo posted") });
    await observe("..");
    await observe("..");

    expect(await events()).toMatchObject([
      { type: "schedule.failed", data: { cause } },
      { type: "schedule.recovered", data: { ends: "schedule.failed" } },
    ]);
    expect(await listProjects(ctx)).toMatchObject([{ scheduleAlerts: 0 }]);
  },
);

test("a failing Setup Command alerts", async () => {
  const files = { [POST]: workflowMd("true", { "Setup Command": "exit 1" }) };
  const { ctx, add, fire, finish } = await setUpSchedules({ files });
  const { settled } = await listenForWebhooks(ctx, { topics: ["alerts"] });
  await finish((await fire((await add()).id)).measurement.id);
  expect(await settled()).toMatchObject([
    { type: "schedule.failed", text: expect.stringContaining("Setup Command") },
  ]);
});

test("a firing lost to an approval, a stuck measurement or a missing host alerts, and a plain overlap does not", async () => {
  const { ctx, id, fire, events, directory, api, makeDue, projectId } = await setUpWatch();
  const takeCauses = async () => {
    const causes = (await events()).map(({ data }) => data.cause);
    await ctx.db.webhookDelivery.deleteMany();
    await ctx.db.schedule.updateMany({ data: { alertedAt: null } });
    return causes;
  };
  writeFiles(directory, { [POST]: workflowMd("echo changed") });
  const { measurement } = await fire(id);
  expect(await takeCauses()).toEqual([]);
  await fire(id);
  expect(await takeCauses()).toEqual(["unapproved"]);

  await api.approve({ id: measurement.id });
  await fire(id);
  expect(await takeCauses()).toEqual([]);
  await ctx.db.measurement.updateMany({ data: { startedAt: new Date(0) } });
  expect((await fire(id)).reason).toContain("has ended no trial");
  expect(await takeCauses()).toEqual(["cannot-start"]);

  await ctx.db.project.update({ where: { id: projectId }, data: { host: "another" } });
  await makeDue(id, new Date(Date.now() - 3_600_000));
  await Promise.all([fireDueSchedules(ctx), fireDueSchedules(ctx)]);
  expect(await takeCauses()).toEqual(["overdue"]);
});

test("an alert leads to failures, and an imported baseline ends it without a false recovery", async () => {
  const { ctx, observe, events, read, api, projectId } = await setUpWatch();
  await observe("a".repeat(10));
  const failing = (await read()).lastResult;
  await observe(".");
  expect(noticesOf(await read())).toMatchObject([{ link: { href: `/measurements/${failing.id}` } }]);
  expect(await listProjects(ctx)).toMatchObject([{ scheduleAlerts: 1 }]);

  const text = JSON.stringify({ ...(await api.get({ id: failing.id })), id: "measurement_elsewhere" });
  await api.importBaseline({ projectId, text });
  expect((await read()).drift.alert).toBeNull();
  await observe("a");

  expect((await events()).map(({ headline }) => headline)).toEqual([
    "post fails more often than it should",
    "post has a new baseline, which ends its alert",
  ]);
});

test("a schedule takes a new title only when that version is approved", async () => {
  const { id, fire, read, api, directory } = await setUpWatch();
  const retitle = async (title: string) => {
    writeFiles(directory, { [POST]: workflowMd("echo posted", {}, title) });
    return (await fire(id)).measurement;
  };
  await api.decline({ id: (await retitle("declined")).id });
  expect((await read()).workflow).toBe("post");
  await api.approve({ id: (await retitle("approved")).id });
  expect((await read()).workflow).toBe("approved");
});

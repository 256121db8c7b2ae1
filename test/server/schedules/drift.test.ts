import { expect, test } from "vitest";
import { endMeasurement } from "@/server/measurements/end-measurement";
import { proposeOptimization } from "@/server/optimizations/propose-optimization";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { POST, setUpSchedules } from "@/test/support/schedules";
import { listenForWebhooks } from "@/test/support/webhooks";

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
  return { ...setUp, read, observe, events, saveBaseline };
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

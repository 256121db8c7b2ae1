import { expect, test } from "vitest";
import { recountTrials, TrialCounter } from "@/server/measurements/count-trials";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";

test("a trial's end reads no earlier trial, unless something else has changed the figures", async () => {
  const { ctx, api, propose } = await setUpMeasuring({ worker: false });
  const { id } = await propose(workflowMd("true"));
  let readings = 0;
  const findMany = ({ args, query }) => (readings++, query(args));
  const db = ctx.db.$extends({ query: { trial: { findMany } } });
  const counter = new TrialCounter(id);
  const fail = async (tx, index: number) => {
    const data = { measurementId: id, index, marker: "", startedAt: new Date(), durationMs: index };
    await counter.add(
      tx,
      await tx.trial.create({ data: { ...data, outcome: "failed", category: "TIMING" } }),
    );
  };
  for (const index of [1, 2, 3, 4, 5]) await db.$transaction((tx) => fail(tx, index));
  expect(await api.get({ id })).toMatchObject({ failed: 5, medianDurationMs: 3 });
  expect(readings).toBe(1);

  await ctx.db.trial.updateMany({ where: { index: 1 }, data: { category: "AUTH" } });
  await recountTrials(ctx.db, id);
  await db.$transaction((tx) => fail(tx, 6));
  const undone = db.$transaction(async (tx) => {
    await fail(tx, 7);
    throw new Error("undone");
  });
  await expect(undone).rejects.toThrow("undone");
  await db.$transaction((tx) => fail(tx, 7));
  expect(await api.get({ id })).toMatchObject({ failed: 7, categories: { AUTH: 1, TIMING: 6 } });
});

import { expect, test } from "vitest";
import { removeProject } from "@/server/kinds/remove-project";
import { updateProject } from "@/server/projects/update-project";
import { eraseExpiredRuns } from "@/server/runs/retention";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { fanOut } from "@/test/support/runs";

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000);

test("retention is off at first, and then erases only what ended long ago and is not needed", async () => {
  const { ctx, projectId, run, measure, api } = await setUpMeasuring();
  const { db } = ctx;
  const [old, recent] = [await run(fanOut(2)), await run(fanOut(1))];
  const paused = await run(fanOut(2), { maxAgents: 1 });
  const passed = await measure(workflowMd("`true`"), { runs: 2 });
  const unverified = await measure(workflowMd("`true`", { "Verify Command": "`exit 7`" }), { runs: 1 });
  await db.run.updateMany({ data: { createdAt: daysAgo(40), endedAt: daysAgo(31) } });
  await db.run.update({ where: { id: recent.id }, data: { endedAt: daysAgo(29) } });
  await db.measurement.updateMany({ data: { endedAt: daysAgo(31) } });
  const runsBefore = await db.run.count();

  await eraseExpiredRuns(ctx);
  expect(await db.run.count()).toBe(runsBefore);

  await updateProject(ctx, { id: projectId, settings: { retentionDays: 30 } });
  await eraseExpiredRuns(ctx);
  const left = new Set((await db.run.findMany()).map(({ id, parentId }) => parentId ?? id));
  expect(left).toEqual(new Set([recent.id, paused.id, unverified.id]));
  expect(await db.agentCall.count({ where: { runId: old.id } })).toBe(0);
  expect(await db.job.count({ where: { id: old.id } })).toBe(0);
  expect(await api.get({ id: passed.id })).toMatchObject({
    successRate: 1,
    trials: passed.trials.map(() => ({ outcome: "passed", runId: null })),
  });

  await removeProject(ctx, { id: projectId });
  expect([await db.run.count(), await db.measurement.count(), await db.trial.count()]).toEqual([0, 0, 0]);
});

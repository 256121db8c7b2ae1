/** In a project that needs a second approver, nobody adds to approved work alone. */
import { expect, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import type { WorkKind } from "@/server/core/work/work-kind";
import { claimJob } from "@/server/jobs/lease";
import { awaitPermission } from "@/server/permissions/await-permission";
import { asSystem } from "@/server/platform/platform";
import { updateProject } from "@/server/projects/update-project";
import { proposeRun } from "@/server/runs/propose-run";
import { fireDueSchedules } from "@/server/schedules/fire-schedules";
import { sendMessage } from "@/server/sessions/send-message";
import { callWorkflowTool } from "@/server/workflow-tools/workflow-tools";
import { workflowMd } from "@/test/support/measurements";
import { person } from "@/test/support/platform";
import { fanOut, script } from "@/test/support/runs";
import { setUpWork, TEAMMATE } from "@/test/support/work";

const NOT_ALONE = /other than the proposer.*Ask a teammate/;

async function setUp(kind: WorkKind) {
  const work = await setUpWork(kind);
  const { ctx, projectId, as, propose } = work;
  await updateProject(ctx, { id: projectId, settings: { requireSecondApprover: true } });
  return {
    ...work,
    callerFor: (actor: object) => apiRouter.createCaller({ ...ctx, actor }),
    approved: async (proposal?: object) => (await as(TEAMMATE).approve(await propose(proposal))).id,
  };
}

test("a proposer resumes a run as it was approved, and a teammate raises its caps or changes its models", async () => {
  const { ctx, api, as, approved } = await setUp("run");
  const approval = {
    maxAgents: 5,
    maxCostUsd: 2,
    model: "local/small",
    phaseModels: { Read: "local/small" },
  };
  const id = await approved({ options: approval });
  await api.stop({ id });
  for (const options of [
    ...[{ maxAgents: 6 }, { maxCostUsd: 2.01 }, { maxCostUsd: null }],
    ...[{ model: "local/large" }, { phaseModels: { Read: "local/large" } }, { phaseModels: {} }],
  ])
    await expect(api.resume({ id, options })).rejects.toThrow(NOT_ALONE);
  expect(await api.get({ id })).toMatchObject({ status: "stopped", attempt: 1 });

  for (const options of [{}, approval, { maxCostUsd: 1, access: "shell", runtime: "codex" }]) {
    expect((await api.resume({ id, options })).status).toBe("running");
    await api.stop({ id });
  }
  expect(JSON.parse((await ctx.db.run.findFirst()).settingsJson).runtime).toBe("builtin");
  expect(await as(TEAMMATE).resume({ id, options: { maxCostUsd: 9 } })).toMatchObject({
    caps: { maxCostUsd: 9 },
  });
});

test("an agent whose run is at its cap is told that a teammate must raise it", async () => {
  const { ctx, projectId, drive, approved } = await setUp("run");
  const id = await approved({ workflow: { script: script(fanOut(2)) }, options: { maxAgents: 1 } });
  await drive(id);
  const scope = { projectId, signal: new AbortController().signal };
  for (const tool of ["workflow_status", "workflow_resume"])
    expect(JSON.stringify(await callWorkflowTool(ctx, scope, tool, { id }))).toContain("ask a teammate");
});

test("a teammate verifies trials again", async () => {
  const { api, as, drive, approved } = await setUp("measurement");
  const id = await approved({ workflow: { markdown: workflowMd("true", { "Verify Command": "exit 7" }) } });
  await drive(id);
  await expect(api.verifyAgain({ id })).rejects.toThrow(NOT_ALONE);

  expect((await as(TEAMMATE).verifyAgain({ id })).status).toBe("running");
});

test("Run now of an approved schedule is a plan of whoever asks, and leaves the schedule approved", async () => {
  const { ctx, projectId, api, as, callerFor } = await setUp("measurement");
  const workflow = { markdown: workflowMd("true") };
  const { id, awaitingApproval } = await callerFor(ctx.actor).schedules.add({
    projectId,
    workflow,
    cron: "0 3 * * *",
  });
  await as(TEAMMATE).approve({ id: awaitingApproval });
  await api.stop({ id: awaitingApproval });

  for (const [asker, other] of [
    [ctx.actor, TEAMMATE],
    [TEAMMATE, ctx.actor],
  ]) {
    const extra = await callerFor(asker).schedules.runNow({ id });
    expect(extra).toMatchObject({ status: "awaiting-approval", proposedBy: asker.name, scheduleId: id });
    await expect(callerFor(asker).schedules.runNow({ id })).rejects.toThrow(`${extra.id}, awaits approval`);
    await expect(as(asker).approve(extra)).rejects.toThrow(NOT_ALONE);
    await as(other).approve(extra);
    await api.stop(extra);
  }
  await as(TEAMMATE).decline(await callerFor(ctx.actor).schedules.runNow({ id }));
  await ctx.db.schedule.update({ where: { id }, data: { nextAt: new Date(Date.now() - 1000) } });
  await fireDueSchedules(ctx);
  expect(await ctx.db.measurement.count({ where: { status: "running" } })).toBe(1);
});

test("whoever asked for the work can deny what its agent asks for, and only someone else allows it", async () => {
  const { ctx, projectId, sessionId, callerFor, approved } = await setUp("optimization");
  const { baselineId } = await ctx.db.optimization.findUnique({ where: { id: await approved() } });
  const trial = await proposeRun(asSystem(ctx), {
    projectId,
    workflow: { script: script("") },
    dryRun: true,
  });
  await ctx.db.run.update({ where: { id: trial.id }, data: { parentId: baselineId } });
  const author = person("member", "Author");
  await sendMessage({ ...ctx, actor: author }, { to: { sessionId }, text: "Clean up" });

  for (const [jobId, asker] of [
    [trial.id, ctx.actor],
    [sessionId, author],
  ]) {
    const lease = await claimJob(ctx, jobId);
    const [own, other] = [asker, TEAMMATE].map((actor) => callerFor(actor).runtimes);
    for (const isAllowed of [true, false]) {
      const question = { jobId, agent: "cleaner", action: "Bash", detail: "make clean" };
      const answer = awaitPermission(ctx, question, { signal: new AbortController().signal, onWait() {} });
      await expect.poll(() => own.permissionRequests()).toHaveLength(1);
      const [{ id }] = await own.permissionRequests();
      await expect(own.decidePermission({ id, isAllowed: true })).rejects.toThrow("Ask a teammate");
      await (isAllowed ? other : own).decidePermission({ id, isAllowed });
      expect(await answer).toMatchObject({ isAllowed });
    }
    await lease.release({ hasMoreWork: false });
  }
});

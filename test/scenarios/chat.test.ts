import { describe, expect, it, onTestFinished } from "vitest";
import { describeResume } from "@/server/core/runs/run-status";
import { deleteSession } from "@/server/kinds/delete-session";
import { runWork } from "@/server/runs/run-work";
import { approveWork } from "@/server/work/decide";
import { startWorkerProcess } from "@/test/support/cli";
import { callTool, silence } from "@/test/support/model-server";
import { echo, fanOut } from "@/test/support/runs";
import { isReport, proposing, setUpSessions } from "@/test/support/sessions";
import { bearer, testApi } from "@/test/support/team";
import { startWorker } from "@/worker/start-worker";

describe("a run that began in a chat", () => {
  it("outlives its session and its worker, and asks for none of its answers again", async () => {
    let isFirstWorker = true;
    const agents = (request) =>
      isFirstWorker && Number(request.prompt.at(-1)) >= 6 ? silence() : echo(request);
    const chat = await setUpSessions({ respond: proposing(fanOut(10), agents), worker: false });
    const { ctx, read } = chat;
    const doomed = await startWorkerProcess(chat.variables);
    const { id, runId } = await chat.ask();
    await approveWork(ctx, runWork, { id: runId });
    await expect.poll(async () => (await read(runId)).agents.answered).toBe(6);
    await deleteSession(ctx, { id });
    await doomed.kill();
    expect(describeResume((await read(runId)).agents)).toBe("reuses 6 answers, runs 4 agents");

    isFirstWorker = false;
    await ctx.db.job.updateMany({ data: { leaseUntil: new Date(0) } });
    onTestFinished((await startWorker(ctx)).drain);
    expect(await chat.finish(runId)).toMatchObject({
      status: "completed",
      agents: { answered: 10, reused: 6 },
    });
    expect([0, 1, 2, 3, 4, 5].map((task) => chat.timesAsked(`task ${task}`))).toEqual([1, 1, 1, 1, 1, 1]);
  });

  it("is stopped by a teammate, resumed by a token and stopped from another session, and records who did", async () => {
    const respond = (request) => {
      const id = /^Stop (run_\w+)/.exec(request.lastUserText)?.[1];
      return id && request.turn === 1
        ? callTool("workflow_stop", { id })
        : proposing(fanOut(1), silence)(request);
    };
    const chat = await setUpSessions({ respond });
    const { id, runId } = await chat.ask();
    await approveWork(chat.ctx, runWork, { id: runId });
    const { call, createOwner, addMember } = await testApi(chat.variables);
    const owner = await createOwner();
    const teammate = await addMember(owner, "member");
    const { token } = (await call(owner, "tokens.create", { role: "member", name: "CI" })).data;

    await call(teammate.credentials, "runs.stop", { id: runId });
    await chat.finish(runId);
    await call(bearer(token), "runs.resume", { id: runId });
    await call(teammate.credentials, "sessions.send", {
      to: { projectId: chat.project.id },
      text: `Stop ${runId}`,
    });

    const { history } = await chat.finish(runId);
    expect(history.filter(({ by }) => by).map(({ attempt, status, by }) => [attempt, status, by])).toEqual([
      [1, "awaiting-approval", "Test admin's agent"],
      [1, "running", "Test admin"],
      [1, "stopping", "Test member"],
      [2, "running", "Test owner (CI)"],
      [2, "stopping", "Test member's agent"],
    ]);
    expect(await chat.ctx.db.run.count()).toBe(1);
    expect((await chat.entries(id, "report")).map(({ attempt }) => attempt)).toEqual([1, 2]);
  });

  it("reports 36 answers of 20 kB in one capped message, though the first delivery times out", async () => {
    let deliveries = 0;
    const respond = (request) =>
      isReport(request) && deliveries++ === 0
        ? { status: 504, body: { error: { message: "Gateway timeout" } } }
        : proposing(fanOut(36), () => "x".repeat(20_000))(request);
    const { ctx, ask, finish, entries, transcript, chatRequests } = await setUpSessions({ respond });
    const { id, runId } = await ask();
    await approveWork(ctx, runWork, { id: runId });
    await finish(runId);

    expect((await transcript(id)).slice(5)).toEqual([
      "report",
      expect.stringContaining("Trying again"),
      "assistant: I have read the report.",
    ]);
    const [{ text }] = await entries(id, "report");
    expect(text).toMatch(/^Workflow "demo" completed: 36 of 36 agents answered\.\nCost: [^]*workflow_result/);
    expect(text).toContain(`/runs/${runId}`);
    expect(text.length).toBeLessThan(10_000);
    expect(JSON.stringify(chatRequests().at(-1).messages).match(/<muster-report>/g)).toHaveLength(1);
  });

  it("gives its woken agent no more rights than the person has by then", async () => {
    const chat = await setUpSessions({ respond: proposing(fanOut(1)) });
    const { call, createOwner, addMember } = await testApi(chat.variables);
    const owner = await createOwner();
    const leaver = await addMember(owner, "member");
    const to = { projectId: chat.project.id, access: "shell" };
    const { sessionId } = (await call(leaver.credentials, "sessions.send", { to, text: "Run a workflow" }))
      .data;
    await chat.settle(sessionId);
    const [{ subjectId }] = await chat.entries(sessionId, "card");
    await call(owner, "team.removeMember", { id: leaver.id });
    await call(owner, "runs.approve", { id: subjectId });
    await chat.finish(subjectId);
    await chat.settle(sessionId);

    expect(chat.chatRequests().map(({ toolNames }) => toolNames.includes("shell"))).toEqual([
      true,
      true,
      false,
    ]);
  });
});

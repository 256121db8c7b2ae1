import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import type { Message } from "@/server/core/agents/conversation";
import { toModelMessages } from "@/server/models/model-messages";
import { updateProject } from "@/server/projects/update-project";
import { setUpIncremental } from "@/test/support/incremental";
import { badRequest, callTool, createLatch, silence, submitAnswer } from "@/test/support/model-server";
import { person } from "@/test/support/platform";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { setUpRuns } from "@/test/support/runs";
import { git } from "@/test/support/scratch";

const HINT = "Look in lib, 'not' <src>.";
const TEAMMATE = person("member", "Teammate");

const runsApi = (ctx, actor = ctx.actor) => apiRouter.createCaller({ ...ctx, actor }).runs;
const hasHint = ({ lastUserText }) => lastUserText.endsWith(HINT);

test("a message reaches a queued agent, one between tools, and one that is about to answer", async () => {
  const latch = createLatch();
  const { ctx, model, start, finish, again, propose } = await setUpIncremental({
    async respond(request) {
      await latch.opened;
      const found = hasHint(request) ? "lib" : "src";
      if (request.prompt === "tools" && request.turn === 1) return callTool("list_files");
      return request.prompt === "schema" ? submitAnswer({ found }) : found;
    },
  });
  const api = runsApi(ctx);
  const body = `const schema = { type: "object", properties: { found: { type: "string" } } };
    return Promise.all([agent("text"), agent("tools"), agent("schema", { schema }), agent("alone"), agent("queued")])`;
  const id = await start(body, { concurrency: 4 });
  await expect.poll(() => model.active).toBe(4);
  await expect.poll(async () => (await api.agents({ id })).total).toBe(5);
  const sent = [];
  for (const agent of ["text", "tools", "schema", "queued"])
    sent.push(await runsApi(ctx, TEAMMATE).steerAgent({ id, agent, text: HINT }));
  const message = { role: "user", text: HINT, steering: { number: 1, by: "Teammate" } };
  expect(await api.agent({ callId: sent[0].id })).toMatchObject({ unread: [message], whyNotSteer: null });
  // Agents that look at the same moment share one query, and this lets the last one age.
  await sleep(30);
  latch.open();

  const steered = ["lib", "lib", { found: "lib" }, "src", "lib"];
  expect(await finish(id)).toMatchObject({ status: "completed", result: steered, repairs: [] });
  expect(await api.agent({ callId: sent[0].id })).toMatchObject({
    unread: [],
    messages: [{ text: "text" }, { text: "src" }, message, { text: "lib" }],
  });
  expect(await ctx.db.auditEntry.findFirst({ where: { action: "run.steer-agent" } })).toMatchObject({
    actorName: "Teammate",
    detail: 'sent a message to the agent "text" of demo',
  });
  await expect(api.steerAgent({ id, agent: "text", text: HINT })).rejects.toThrow("already ended");

  const rerun = await finish((await propose(body, { from: id, approve: true })).id);
  expect(rerun).toMatchObject({ result: steered, agents: { reused: 5 } });
  const { agents } = await api.agents({ id: rerun.id });
  expect(agents.map(({ steeredBy }) => steeredBy)).toEqual([
    "Teammate",
    "Teammate",
    "Teammate",
    null,
    "Teammate",
  ]);

  const incremental = await again(body);
  expect(incremental.result).toEqual(["src", "src", { found: "src" }, "src", "src"]);
  expect(Object.keys(incremental.asked)).toEqual(["text", "tools", "schema", "queued"]);
  expect(incremental.asked.text).toContain("A person steered it");
});

test("a summary replaces neither the prompt nor a person's message", () => {
  const conversation: Message[] = [
    { role: "user", text: "the prompt" },
    { role: "assistant", text: "wandering", toolCalls: [] },
    { role: "user", text: HINT, steering: { number: 1, by: "Teammate" } },
    { role: "summary", text: "so far" },
  ];
  expect(toModelMessages(conversation, "local/any").map(({ content }) => content[0].text)).toEqual([
    "the prompt",
    expect.stringContaining(HINT),
    expect.stringContaining("so far"),
  ]);
});

test("what cannot be done is refused with its cause, and stores nothing", async () => {
  const { ctx, project, model, start } = await setUpRuns({ respond: silence });
  const api = runsApi(ctx);
  const id = await start(`return Promise.all(["a", "a", "review", "later"].map((name) => agent(name)))`, {
    concurrency: 3,
  });
  await expect.poll(() => model.active).toBe(3);
  await expect.poll(async () => (await api.agents({ id })).total).toBe(4);
  const steer = (agent: string, text = HINT, actor = ctx.actor) =>
    runsApi(ctx, actor).steerAgent({ id, agent, text });
  await expect(steer("a")).rejects.toThrow(/2 agents have the label "a". Name one by its id, such as agent_/);
  await expect(steer("reveiw")).rejects.toThrow('The nearest are "review"');
  await expect(steer("review", " \n")).rejects.toThrow("The message is empty");
  await expect(steer("review", "x".repeat(10_001))).rejects.toThrow("10,000 characters");
  await expect(steer("review", HINT, { ...TEAMMATE, kind: "agent" })).rejects.toThrow("An agent cannot");
  await expect(api.retryAgent({ id, agent: "later" })).rejects.toThrow("has not started");

  await updateProject(ctx, { id: project.id, settings: { requireSecondApprover: true } });
  await expect(steer("review")).rejects.toThrow("someone other than the proposer to steer");
  const callId = (await api.agents({ id })).agents[2].id;
  expect((await api.agent({ callId })).whyNotSteer).toContain("other than the proposer");
  expect((await runsApi(ctx, TEAMMATE).agent({ callId })).whyNotSteer).toBeNull();

  await ctx.db.run.update({ where: { id }, data: { parentId: "measurement_any" } });
  await expect(steer("review", HINT, TEAMMATE)).rejects.toThrow("part of other work");
  await expect(api.retryAgent({ callId })).rejects.toThrow("part of other work");
  await ctx.db.run.update({ where: { id }, data: { parentId: null } });
  expect(await ctx.db.steering.count()).toBe(0);
  await api.stop({ id });
});

test("a working agent starts over in a clean worktree, while the others go on", async () => {
  const latch = createLatch();
  const { ctx, model, directory, start, finish, timesAsked } = await setUpRuns({
    respond({ prompt, turn }) {
      if (prompt === "other") return latch.opened.then(() => "done");
      const isFirstTry = timesAsked("edit") === 1;
      if (turn === 1)
        return callTool("write_file", { path: isFirstTry ? "bad.txt" : "good.txt", content: "x" });
      return isFirstTry ? silence() : "edited";
    },
  });
  const api = runsApi(ctx);
  const id = await start(`return Promise.all([agent("edit", { isolation: "worktree" }), agent("other")])`);
  await expect.poll(() => model.requests.length).toBe(3);
  const { run: seen } = await api.feed({ id });
  const first = await api.retryAgent({ id, agent: "edit" });
  await expect.poll(async () => (await api.get({ id })).agents.answered).toBe(1);
  const feed = await api.feed({ id, seen });
  expect([feed.isWhole, feed.calls.length]).toEqual([true, 2]);
  latch.open();

  expect(await finish(id)).toMatchObject({
    ...{ status: "completed", attempt: 1, result: ["edited", "done"] },
    ...{ agents: { total: 2, answered: 2, failed: 0 }, caps: { agentsStarted: 3 } },
  });
  expect(timesAsked("other")).toBe(1);
  const second = await api.agent({ callId: await api.retryOf({ callId: first.id }) });
  expect(second.earlierTry).toEqual({ callId: first.id, by: "Test admin" });
  expect(git(directory, "diff", "--name-only", "HEAD", second.call.branch)).toBe("good.txt");
  await expect(api.retryAgent({ id, agent: "edit" })).rejects.toThrow(`--redo ${second.call.id}`);
});

describeOnEachDatabase("a failed agent", (databaseVariables) => {
  test("is retried alone, in a run that goes on and in one that has ended", async () => {
    const latch = createLatch();
    const { ctx, start, finish, read, timesAsked } = await setUpRuns({
      variables: await databaseVariables(),
      respond({ prompt }) {
        if (prompt === "slow") return latch.opened.then(() => prompt);
        const fails = /^(one|two|three)$/.test(prompt) && timesAsked(prompt) === 1;
        return fails || prompt === "check null" ? badRequest() : prompt;
      },
    });
    const api = runsApi(ctx);
    const id = await start(`const checked = agent("one").then((found) => agent("check " + found));
      return agent("sum " + await Promise.all([checked, agent("two"), agent("three"), agent("slow")]))`);
    await expect.poll(async () => (await read(id)).agents.failed).toBe(4);
    await api.retryAgent({ id, agent: "one" });
    await expect.poll(() => timesAsked("one")).toBe(2);
    latch.open();
    expect(await finish(id)).toMatchObject({
      result: "sum check one,,,slow",
      agents: { total: 6, answered: 4, failed: 2, reused: 0 },
    });
    expect([timesAsked("slow"), timesAsked("sum ,,,slow")]).toEqual([1, 0]);

    await api.retryAgent({ id, agent: "three" });
    expect(await finish(id)).toMatchObject({
      ...{ status: "partial", attempt: 2, result: "sum check one,,three,slow" },
      ...{ agents: { total: 6, answered: 5, failed: 1, reused: 3 }, failures: [{ label: "two" }] },
    });
    expect([timesAsked("two"), timesAsked("check null")]).toEqual([1, 1]);
  });
});

import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { measurementWork } from "@/server/measurements/measurement-work";
import { readInbox } from "@/server/views/read-inbox";
import { readOverview } from "@/server/views/read-overview";
import { approveWork } from "@/server/work/decide";
import { callWorkflowTool } from "@/server/workflow-tools/workflow-tools";
import { commandLine, startMuster } from "@/test/support/cli";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { badRequest, submitAnswer } from "@/test/support/model-server";
import { markedSleep } from "@/test/support/processes";
import { fanOut, script } from "@/test/support/runs";
import { git, scratchFolder, writeFiles } from "@/test/support/scratch";

const linesOf = (file: string) => fs.readFileSync(file, "utf8").trim().split("\n");

describe("trials", () => {
  test("never share answers, and 9 of 10 shows its interval and the chance of a streak", async () => {
    let calls = 0;
    const { measure, model } = await setUpMeasuring({ respond: () => (++calls === 7 ? badRequest() : "ok") });
    const result = await measure({ script: script(fanOut(3)) }, { runs: 10, parallel: 2 });
    expect(model.requests).toHaveLength(30);
    expect(result).toMatchObject({ passed: 9, failed: 1, successRate: 0.9 });
    expect(result.interval).toEqual([expect.closeTo(0.5958, 4), expect.closeTo(0.9821, 4)]);
    expect(result.passK).toContainEqual({ k: 5, chance: expect.closeTo(0.5, 8) });
  });

  test("do not pass on a partial run, and say how many agents answered", async () => {
    const respond = ({ prompt }) => (/[012]$/.test(prompt) ? badRequest("Malformed JSON") : "ok");
    const { api, measure } = await setUpMeasuring({ respond });
    const { trials } = await measure({ script: script(fanOut(10)) }, { runs: 1 });
    expect(trials).toMatchObject([{ outcome: "failed", reason: expect.stringMatching(/^Partial: 7 of 10/) }]);
    expect(trials[0].evidence.match(/Malformed/g)).toHaveLength(1);
    expect((await api.runFailures({ id: trials[0].runId })).roadmap).toMatchObject([
      { category: "CONTENT", count: 3 },
    ]);
  });

  test("run the text that was proposed, whatever the file holds by then", async () => {
    const file = ".claude/workflows/demo.js";
    const measuring = await setUpMeasuring({ files: { [file]: script('return agent("old")') } });
    const { api, propose, finish, measure, directory, model } = measuring;
    const { id } = await propose({ name: "demo" }, { runs: 1 });
    writeFiles(directory, { [file]: script('return agent("new")') });
    await api.approve({ id });
    await finish(id);
    await measure({ name: "demo" }, { runs: 1 });
    expect(model.requests.map(({ prompt }) => prompt)).toEqual(["old", "new"]);
  });

  test("in worktrees see nothing of each other, and leave nothing behind", async () => {
    const { measure, directory } = await setUpMeasuring();
    const workflow = workflowMd("test ! -e mine && touch mine");
    expect(await measure(workflow, { runs: 2, worktree: true })).toMatchObject({ passed: 2 });
    expect(fs.existsSync(path.join(directory, "mine"))).toBe(false);
    await expect.poll(() => git(directory, "branch", "--format=%(refname:short)")).toBe("main");
  });

  test("end at the cap that they share", async () => {
    const { measure } = await setUpMeasuring();
    const workflow = workflowMd(`echo '{"type":"usage","costUsd":0.4}' >> "$MUSTER_EVENTS"`);
    const result = await measure(workflow, { runs: 10, options: { maxCostUsd: 1 } });
    expect(result).toMatchObject({ status: "stopped", stoppedFor: "cost-cap", runs: 3 });
  });
});

test("a comparison names the phases that differ, and no others", async () => {
  let checks = 0;
  const respond = ({ prompt }) => (prompt === "check" && ++checks <= 2 ? badRequest() : "ok");
  const { api, measure } = await setUpMeasuring({ respond });
  const body = `phase("Plan"); await agent("plan");
    phase("Check"); await parallel([() => agent("check"), () => agent("check")]);`;
  const before = await measure({ script: script(body) }, { runs: 2 });
  const after = await measure({ script: script(`${body} phase("Sum"); await agent("sum");`) }, { runs: 1 });
  expect((await api.compare({ beforeId: before.id, afterId: after.id })).phases).toEqual([
    {
      phase: "Check",
      before: { trials: 2, failed: 1, agents: 4 },
      after: { trials: 1, failed: 0, agents: 2 },
    },
    { phase: "Sum", before: { trials: 0, failed: 0, agents: 0 }, after: { trials: 1, failed: 0, agents: 1 } },
  ]);
});

test("a verifier's outage is no regression, and is verified again without the tasks", async () => {
  const { api, measure, finish, directory } = await setUpMeasuring();
  const verify = "[ $MUSTER_TRIAL -gt 3 ] || [ ! -e outage ] || exit 70";
  const workflow = workflowMd("echo task >> tasks", { "Verify Command": verify });
  const before = await measure(workflow, { runs: 1 });
  writeFiles(directory, { outage: "", tasks: "" });
  const after = await measure(workflow, { runs: 10, parallel: 3, minRate: 0.8 });
  expect(after).toMatchObject({
    passed: 7,
    failed: 0,
    unverified: 3,
    successRate: 1,
    gate: { isMet: false },
  });
  expect(await api.compare({ beforeId: before.id, afterId: after.id })).toMatchObject({
    successRate: { delta: 0 },
    warnings: expect.arrayContaining(["The rate after leaves out 3 unverified trials."]),
  });

  fs.rmSync(path.join(directory, "outage"));
  await api.verifyAgain(after);
  expect(await finish(after.id)).toMatchObject({ passed: 10, unverified: 0, gate: { isMet: true } });
  expect(linesOf(path.join(directory, "tasks"))).toHaveLength(10);
});

test("a measurement outlives its process, and only the interrupted trial runs again", async () => {
  const sleep = markedSleep();
  const server = markedSleep();
  const command = `echo $MUSTER_TRIAL >> tasks; [ $MUSTER_TRIAL != 3 ] || [ -e crashed ] || ${sleep.command}`;
  const workflow = workflowMd(command, { "Setup Command": `echo setup >> tasks; ${server.command} &` });
  const { ctx, directory, variables } = await setUpMeasuring({
    ...{ files: { "workflow.md": workflow }, worker: false },
    variables: { MUSTER_LEASE_MS: "2000" },
  });
  const terminal = startMuster(["measure", "post", "--yes"], { cwd: directory, variables });
  await expect.poll(sleep.running).toBe(1);
  expect(server.running()).toBe(1);
  await terminal.kill();

  writeFiles(directory, { crashed: "" });
  const { id } = await ctx.db.measurement.findFirstOrThrow();
  const { status, json } = await commandLine(directory, variables)("wait", id);
  expect({ status, json }).toMatchObject({ status: 0, json: { status: "completed", runs: 5, passed: 5 } });
  expect(linesOf(path.join(directory, "tasks"))).toEqual(["setup", "1", "2", "3", "setup", "3", "4", "5"]);
  expect(sleep.running() + server.running()).toBe(0);
});

test("each version's trials meet the server of its own Setup Command, when a comparison is settled", async () => {
  const server = markedSleep();
  const served = path.join(scratchFolder(), "served");
  const workflow = workflowMd(`grep new ${served}`, {
    "Setup Command": `cp version ${served}; ${server.command} &`,
  });
  const { api, measure, finish, directory } = await setUpMeasuring({ files: { version: "old" } });
  const before = await measure(workflow, { runs: 1 });
  writeFiles(directory, { version: "new" });
  const after = await measure(workflow, { runs: 1 });
  const { id, rivalId } = await api.settle({
    beforeId: before.id,
    afterId: after.id,
    parallel: 2,
    approve: true,
  });
  await expect.poll(async () => (await api.get({ id })).runs).toBeGreaterThan(0);
  await api.stop({ id });
  expect(await finish(id)).toMatchObject({ successRate: 1 });
  expect(await api.get({ id: rivalId })).toMatchObject({ successRate: 0 });
  expect(server.running()).toBe(0);
});

test("Stop ends the command, keeps the finished trials and stays off the leaderboard", async () => {
  const sleep = markedSleep();
  const { api, start, finish } = await setUpMeasuring();
  const id = await start(workflowMd(`[ $MUSTER_TRIAL -lt 3 ] || ${sleep.command}`));
  await expect.poll(sleep.running).toBe(1);
  await api.stop({ id });
  expect(await finish(id)).toMatchObject({ status: "stopped", runs: 2, passed: 2, failed: 0 });
  expect(sleep.running()).toBe(0);
  expect(await api.leaderboard({})).toEqual([]);
});

test("a model is asked only about what no rule explains, and a person has the last word", async () => {
  const { api, measure, model } = await setUpMeasuring({ respond: () => submitAnswer({ category: "AUTH" }) });
  const rules = "| Category | Pattern |\n|---|---|\n| TIMING | /lobby/i |";
  const fixtures =
    "| ID | said |\n|---|---|\n| a | 429 in the lobby |\n| b | HTTP 429 |\n| c | =gremlins() |";
  const workflow = workflowMd('echo "${said}"; exit 1', { Fixtures: fixtures, "Category Rules": rules });
  const { id, trials } = await measure(workflow, { runs: 3, categorizeWithModel: true });
  expect(trials).toMatchObject([
    { category: "TIMING", decidedBy: "custom-rule" },
    { category: "RATE_LIMIT", decidedBy: "built-in-rule" },
    { category: "AUTH", decidedBy: "model" },
  ]);
  expect(model.requests).toHaveLength(1);

  const { roadmap } = await api.correctCategory({ id, indexes: [3], category: "RATE_LIMIT" });
  expect(roadmap).toMatchObject([{ category: "RATE_LIMIT", count: 2 }, { category: "TIMING" }]);
  expect(await api.csv({ id })).toContain(",'=gremlins(),");
});

test("several models are measured in turns, and reach the leaderboard, the team's overview and the Inbox", async () => {
  let small = 0;
  const respond = ({ model }) =>
    model === "large"
      ? { text: "Done", usage: { costUsd: 0.3 } }
      : { text: ++small === 1 ? "Done" : "No", usage: { costUsd: 0.1 } };
  const { api, ctx, measure, propose, model, projectId } = await setUpMeasuring({ respond });
  const workflow = workflowMd("Agent prompt template:\n> Post", {
    "Success Criteria": '- Output contains "Done"',
  });
  await measure(workflow, { runs: 2, models: ["local/small", "local/large"] });
  expect(model.requests.map((request) => request.model)).toEqual(["small", "large", "small", "large"]);
  const board = await api.leaderboard({});
  expect(board).toMatchObject([
    { variant: "local/large", successRate: 1, costPerSuccessUsd: 0.3 },
    { variant: "local/small", successRate: 0.5, costPerSuccessUsd: 0.2, topFailure: "CONTENT" },
  ]);
  const { warnings } = await api.compare({ beforeId: board[0].id, afterId: board[1].id });
  expect(warnings).toContain("The model differs: local/large and local/small.");

  const plan = await propose(workflow, { runtimes: ["builtin", "codex"] });
  expect((await api.plan(plan)).variants).toEqual(["local/test-model", "default model on codex"]);
  expect(await readOverview(ctx, { days: 7 })).toMatchObject({
    total: { passed: 3, failed: 1, spentUsd: 0.8, categories: { CONTENT: 1 } },
    waiting: { measurements: [{ id: plan.id }] },
  });
  const inbox = await readInbox(ctx, { projectId });
  expect(inbox.measurements.plans).toMatchObject([{ id: plan.id }]);
  expect(inbox.latest.map(({ id }) => id)).toContain(board[0].id);
});

test("a workflow-optimizer snapshot in the project is the baseline, also when saved as UTF-16", async () => {
  const { api, projectId, directory } = await setUpMeasuring({ worker: false });
  const snapshot = fs.readFileSync("test/server/definitions/workflow-md/fixtures/snapshot.md", "utf8");
  const folder = path.join(directory, ".workflow-optimizer/publish-note/snapshots");
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, "2026-03-02.md"), `\ufeff${snapshot}`, "utf16le");
  const key = { projectId, workflow: "publish-note" };
  expect(await api.baseline(key)).toMatchObject({ runs: 3, passed: 2, avgDurationMs: 40_000, avgTurns: 6 });
  expect(await api.baselines(key)).toHaveLength(1);
});

test("an agent's tools lead from a proposal to a comparison, and approve nothing", async () => {
  const files = {
    "workflow.md": workflowMd("sh post.sh"),
    "post.sh": 'echo "429 Too Many Requests"; exit 1',
  };
  const { ctx, projectId, directory, finish } = await setUpMeasuring({ files });
  const scope = { projectId, signal: new AbortController().signal };
  const tool = (name: string, input: object = { name: "post" }) =>
    callWorkflowTool(ctx, scope, `workflow_${name}`, input);
  async function measure() {
    const { data } = await tool("measure", { name: "post", runs: 2 });
    expect(data).toMatchObject({ status: "awaiting-approval", runs: 0 });
    await approveWork(ctx, measurementWork, { id: data.id });
    await finish(data.id);
  }

  await measure();
  expect((await tool("failures")).text).toMatch(/RATE_LIMIT[^]*429 Too Many Requests/);
  await tool("baseline", { action: "save", name: "post" });
  writeFiles(directory, { "post.sh": "true" });
  await measure();
  expect((await tool("compare")).data).toMatchObject({
    verdict: "inconclusive",
    pValue: expect.closeTo(1 / 6, 8),
    changedFiles: ["post.sh"],
    next: expect.stringContaining("settle"),
  });
  expect((await tool("leaderboard", {})).text).toContain("2 of 2");
});

import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { describeCriteria } from "@/server/core/measurements/measurement-text";
import { readOverview } from "@/server/views/read-overview";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { quotaSpent } from "@/test/support/model-server";
import { setUpOptimizing } from "@/test/support/optimizations";
import { fanOut } from "@/test/support/runs";
import { POST, setUpSchedules } from "@/test/support/schedules";
import { awaitTimeout } from "@/worker/drivers/measurement/trial-timeout";

const KEY_REJECTED = { status: 401, body: { error: { message: "Incorrect API key provided" } } };
const ASK = "Agent prompt template:\n> Post";
const SAYS_DONE = { "Success Criteria": '- Output contains "Done"' };

function resultFile(directory: string, name: string) {
  const file = path.join(directory, ".workflow-optimizer/workflows/post", name);
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : null;
}

describe("the leaderboard", () => {
  test("drops a workflow whose file is deleted, and keeps one that has moved", async () => {
    const files = { "a/workflow.md": workflowMd("true") };
    const { api, measure, projectId, directory } = await setUpMeasuring({ files });
    const { id } = await measure({ name: "post" }, { runs: 1 });
    fs.renameSync(path.join(directory, "a"), path.join(directory, "b"));
    expect(await api.leaderboard({ projectId })).toMatchObject([{ id }]);

    fs.rmSync(path.join(directory, "b"), { recursive: true });
    expect(await api.leaderboard({ projectId })).toEqual([]);
    expect(await api.leaderboard({})).toEqual([]);
    expect(await api.leaderboard({ projectId, workflow: "post" })).toMatchObject([
      { id, trend: [{ passed: 1, failed: 0, unverified: 0 }] },
    ]);
  });
});

describe("old code does not become the standing result", () => {
  test("when an old comparison is settled", async () => {
    const { api, measure, finish, projectId, directory } = await setUpMeasuring();
    const ids = [];
    for (const command of ["false", "true", "echo third"])
      ids.push((await measure(workflowMd(command), { runs: 1 })).id);
    const settlement = await api.settle({ beforeId: ids[0], afterId: ids[1], parallel: 4, approve: true });
    expect((await finish(settlement.id)).status).toBe("completed");
    expect(await api.leaderboard({ projectId })).toMatchObject([{ id: ids[2] }]);
    expect(resultFile(directory, "results.json").id).toBe(ids[2]);
  });

  test("when its plan is approved late", async () => {
    const { api, measure, propose, finish, projectId } = await setUpMeasuring();
    const old = await propose(workflowMd("false"), { runs: 1 });
    const current = await measure(workflowMd("true"), { runs: 1 });
    await finish((await api.approve({ id: old.id })).id);
    expect(await api.leaderboard({ projectId })).toMatchObject([{ id: current.id }]);
  });
});

test("an optimization's baseline counts as a measurement of the workflow, even when the loop fails", async () => {
  const { ctx, optimize, measurements, projectId } = await setUpOptimizing({ respond: () => KEY_REJECTED });
  const { outcome, baseline } = await optimize({ quick: true, runs: 2 });
  expect(outcome).toBe("needs-human");
  expect(await measurements.leaderboard({ projectId })).toMatchObject([{ id: baseline.id, failed: 2 }]);
  expect((await measurements.list({ projectId })).measurements).toMatchObject([{ id: baseline.id }]);
  expect((await readOverview(ctx, { days: 2 })).total).toMatchObject({ measurements: 1, failed: 2 });
});

describe("a model that Muster cannot use is nobody's score", () => {
  const down = { status: 503, body: { error: { message: "Service unavailable" } } };
  const unknown = { status: 404, body: { error: { message: "No such model" } } };

  test("whether its key is rejected, its quota spent, its name unknown or its provider down", async () => {
    let reply: unknown = "Done";
    const { api, measure, projectId, directory } = await setUpMeasuring({
      respond: () => reply,
      variables: { MUSTER_OUTAGE_MS: "200" },
    });
    const real = await measure(workflowMd(ASK, SAYS_DONE), { runs: 1 });
    for (const fault of [KEY_REJECTED, quotaSpent(), unknown, down]) {
      reply = fault;
      expect(await measure(workflowMd(ASK, SAYS_DONE), { runs: 3 })).toMatchObject({
        ...{ status: "failed", runs: 0, successRate: null },
        reason: expect.stringContaining(fault.body.error.message),
      });
    }
    expect(await api.leaderboard({ projectId })).toMatchObject([{ id: real.id }]);
    expect(resultFile(directory, "results.json").id).toBe(real.id);
  });

  test("since a script's timeout leaves out the wait for it", async () => {
    const { ctx, run } = await setUpMeasuring();
    const { id: runId } = await run(fanOut(1));
    const waits = [];
    const wait = async (ms) => {
      const data =
        waits.push(ms) === 1 ? { waitingFor: "it to recover" } : { waitingFor: null, waitedMs: 60_000 };
      await ctx.db.agentCall.updateMany({ data });
    };
    const never = new AbortController().signal;
    expect(await awaitTimeout(ctx.db, { runId, timeoutMs: 5000 }, never, wait)).toBe(true);
    expect(waits.reduce((sum, ms) => sum + ms)).toBe(65_000);

    await ctx.db.agentCall.updateMany({ data: { waitedMs: 0 } });
    expect(await awaitTimeout(ctx.db, { runId, timeoutMs: 4 }, never)).toBe(true);
    expect(await awaitTimeout(ctx.db, { runId, timeoutMs: 60_000 }, AbortSignal.timeout(1))).toBe(false);
  });

  test("in a verifier, whose trial can be verified again", async () => {
    const { measure } = await setUpMeasuring({ respond: () => KEY_REJECTED });
    const measured = await measure(workflowMd("true", { "Verify Command": ASK }), { runs: 3 });
    expect(measured).toMatchObject({ status: "failed", runs: 1, unverified: 1 });
  });

  test("in a schedule or an optimization", async () => {
    const files = { [POST]: workflowMd(ASK, SAYS_DONE) };
    const scheduled = await setUpSchedules({ files, respond: () => KEY_REJECTED });
    const { measurement } = await scheduled.fire((await scheduled.add()).id);
    expect(await scheduled.finish(measurement.id)).toMatchObject({ status: "failed", runs: 0 });

    const { optimize, measurements, projectId, directory } = await setUpOptimizing({
      files,
      respond: () => KEY_REJECTED,
    });
    expect(await optimize()).toMatchObject({
      ...{ outcome: "needs-human", trials: 0, rounds: [] },
      reason: expect.stringContaining("Incorrect API key"),
    });
    expect(await measurements.leaderboard({ projectId })).toEqual([]);
    expect(resultFile(directory, "baseline.json")).toBeNull();
  });
});

test("baseline.json follows a corrected category and trials that are verified again", async () => {
  const { api, measure, finish, directory } = await setUpMeasuring();
  const workflow = workflowMd('test "$MUSTER_TRIAL" = 1', { "Verify Command": "test -e ready || exit 7" });
  const { id } = await measure(workflow, { runs: 2 });
  await api.saveBaseline({ id });
  await api.correctCategory({ id, indexes: [2], category: "AUTH" });
  expect(resultFile(directory, "baseline.json")).toMatchObject({ unverified: 1, categories: { AUTH: 1 } });

  fs.writeFileSync(path.join(directory, "ready"), "");
  await finish((await api.verifyAgain({ id })).id);
  expect(resultFile(directory, "baseline.json")).toMatchObject({
    status: "completed",
    passed: 1,
    unverified: 0,
  });
  expect(resultFile(directory, "baseline.json")).toEqual(resultFile(directory, "results.json"));
});

test("models that share a cap each give their joint spend", async () => {
  const respond = ({ model }) => ({ text: "Done", usage: { costUsd: model === "large" ? 0.3 : 0.1 } });
  const { measure } = await setUpMeasuring({ respond });
  const measured = await measure(workflowMd(ASK, SAYS_DONE), {
    runs: 1,
    models: ["local/large", "local/small"],
  });
  expect(measured).toMatchObject({ caps: { spentUsd: 0.3 }, jointSpentUsd: 0.4 });
});

test("a plan names the file that it measures, and says when one criterion is enough", async () => {
  const criteria = { "Success Criteria": 'Any of:\n\n- Exit code 0\n- Output contains "Done"' };
  const files = { "a/workflow.md": workflowMd("false"), "b/workflow.md": workflowMd("true", criteria) };
  const { api, propose } = await setUpMeasuring({ files, worker: false });
  const planOf = async (name: string) => api.plan(await propose({ name }));
  expect(await planOf("a")).toMatchObject({ path: "a/workflow.md", criteriaNeeded: "all" });
  const plan = await planOf("b");
  expect(plan).toMatchObject({ path: "b/workflow.md", criteriaNeeded: "any" });
  expect(describeCriteria(plan)).toBe('Any one of: Exit code 0; Output contains "Done"');

  const Fixtures = "| ID | Success Pattern |\n|---|---|\n| a | done |";
  const checksOf = async (markdown: string) => describeCriteria(await api.plan(await propose(markdown)));
  expect(await checksOf(`# Workflow: c\n## Run Command\ntrue\n## Fixtures\n${Fixtures}`)).toBe(
    "The output matches its case's Success Pattern",
  );
  expect(await checksOf(workflowMd("true", { ...criteria, "Verify Command": "true" }))).toMatch(
    /"Done". And also: The Verify Command confirms it$/,
  );
});

describe("a settled comparison", () => {
  test("leads with the settled verdict, in its exports too", async () => {
    const { api, measure, finish, projectId } = await setUpMeasuring();
    const before = await measure(workflowMd("false"), { runs: 1 });
    await api.saveBaseline({ id: before.id });
    const after = await measure(workflowMd("true"), { runs: 1 });
    const pair = { beforeId: before.id, afterId: after.id };
    expect(await api.compare(pair)).toMatchObject({ verdict: "inconclusive", unsettled: null });

    const settlement = await finish((await api.settle({ ...pair, parallel: 4, approve: true })).id);
    const settled = {
      verdict: "improved",
      summary: expect.stringContaining(settlement.reason),
      unsettled: { verdict: "inconclusive" },
      after: { id: after.id },
    };
    expect(await api.compare(pair)).toMatchObject(settled);
    expect(await api.compare({ projectId, workflow: "post" })).toMatchObject(settled);
    expect(await api.exportComparison({ ...pair, format: "markdown" })).toMatch(
      /^### post: improved\n\nImproved/,
    );
    expect(await api.exportComparison({ ...pair, format: "csv" })).toContain("\nverdict,,improved,\n");
    expect(await api.leaderboard({ projectId })).toMatchObject([{ id: settlement.id }]);
  });
});

describe("importing a baseline", () => {
  test("warns when it is another workflow's", async () => {
    const { api, projectId } = await setUpMeasuring({ worker: false });
    const text = JSON.stringify({ workflow: "Daily post", passed: 1, failed: 1 });
    const warningsAs = async (workflow: string) =>
      (await api.importBaseline({ projectId, workflow, text })).warnings;
    expect(await warningsAs("review")).toEqual([
      expect.stringContaining('made for "Daily post", not for "review"'),
    ]);
    expect(await warningsAs("daily-post")).toEqual([]);
  });

  test.each(['{"name": "muster"}', "[1, 2]"])("says that %s is no baseline", async (text) => {
    const { api, projectId } = await setUpMeasuring({ worker: false });
    await expect(api.importBaseline({ projectId, workflow: "post", text })).rejects.toThrow(
      "It is JSON, but not a baseline.",
    );
  });
});

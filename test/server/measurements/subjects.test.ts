import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { loopbackServer } from "@/test/support/loopback-server";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { fanOut, script } from "@/test/support/runs";

const FIXTURES = `| ID | word | Success Pattern |
|---|---|---|
| f1 | it's $(touch hacked) \${marker} | said it's |
| f2 | other | never printed |`;

test("a shell subject rotates its fixtures, needs no model, and leaves unknown figures null", async () => {
  const { measure, directory, ctx, readRun } = await setUpMeasuring({
    variables: { MUSTER_MODEL: "", OWN: "mine" },
  });
  const markdown = workflowMd('echo "said ${word} $OWN"', {
    Fixtures: FIXTURES,
    "Setup Command": "echo x >> setups",
  });
  const result = await measure(markdown, { runs: 3 });
  expect(result).toMatchObject({
    ...{ workflow: "post", status: "completed", runs: 3, passed: 2, failed: 1, unverified: 0 },
    ...{ avgTurns: null, avgCostUsd: null, efficiency: null, categories: { CONTENT: 1 } },
    trials: [
      {
        index: 1,
        fixture: "f1",
        task: "completed",
        verification: "confirmed",
        outcome: "passed",
        category: null,
      },
      { index: 2, fixture: "f2", task: "completed", verification: "refuted", outcome: "failed" },
      { index: 3, fixture: "f1", outcome: "passed" },
    ],
  });
  const runs = await Promise.all([0, 2].map((at) => readRun(result.trials[at].runId)));
  expect(runs[0]).toMatchObject({ parentId: result.id, workflow: "post", usage: { costUsd: null } });
  expect(runs[0].result).toMatch(/^said it's \$\(touch hacked\) m\w+ mine\n$/);
  expect(runs[0].result).not.toBe(runs[1].result);
  expect(fs.readFileSync(path.join(directory, "setups"), "utf8")).toBe("x\n");
  expect(await ctx.db.workflowVersion.findMany()).toMatchObject([{ name: "post", format: "markdown" }]);
  expect(await ctx.db.taskOutput.count()).toBe(0);
  const file = path.join(directory, ".workflow-optimizer/workflows/post/results.json");
  expect(JSON.parse(fs.readFileSync(file, "utf8"))).toEqual(result);
});

test("a command's events give its category, turns and cost, and its limits hold", async () => {
  const { measure } = await setUpMeasuring();
  const command = `\`\`\`sh
echo "not json" >> "$MUSTER_EVENTS"
echo '{"type":"usage","turns":'$((MUSTER_TRIAL * 2))',"costUsd":0.25}' >> "$MUSTER_EVENTS"
[ $MUSTER_TRIAL != 2 ] || { echo '{"type":"failure","category":"UI_CHANGE","message":"no button"}' >> "$MUSTER_EVENTS"; echo 401 Unauthorized; exit 1; }
\`\`\``;
  const result = await measure(workflowMd(command, { Constraints: "- Max turns: 5" }), { runs: 3 });
  expect(result).toMatchObject({
    avgTurns: 4,
    avgCostUsd: 0.25,
    costPerSuccessUsd: 0.75,
    caps: { spentUsd: 0.75 },
  });
  expect(result.trials).toMatchObject([
    { outcome: "passed" },
    {
      task: "failed",
      verification: "skipped",
      category: "UI_CHANGE",
      evidence: "no button",
      decidedBy: "event",
    },
    { task: "failed", category: "TIMEOUT", detail: "turn-limit" },
  ]);
});

test.each([
  ["a command", "sleep 100"],
  ["a prompt", "Agent prompt template:\n> hang"],
  ["a script", "Script: slow.js"],
])("the timeout ends %s as TIMEOUT", async (_kind, run) => {
  const files = { "slow.js": script("await new Promise((go) => setTimeout(go, 100_000));") };
  const { measure } = await setUpMeasuring({ files, respond: () => new Promise(() => {}) });
  const { trials } = await measure(workflowMd(run, { Constraints: "- Timeout: 300ms" }), { runs: 1 });
  expect(trials).toMatchObject([{ task: "failed", category: "TIMEOUT", detail: "deadline" }]);
});

test("a request is sent with its values and polled, and no secret is stored", async () => {
  const seen = [];
  const { url: base } = await loopbackServer((request, response) => {
    seen.push(`${request.method} ${request.url} ${request.headers.authorization}`);
    if (seen.length === 4) response.statusCode = 429;
    response.end(
      JSON.stringify(request.method === "POST" ? { id: 7 } : { status: seen.length < 3 ? "queued" : "done" }),
    );
  });
  const { measure, ctx } = await setUpMeasuring({ variables: { API_TOKEN: "very-secret" } });
  const run = `POST ${base}/jobs?q=\${q}\nAuthorization: Bearer \${API_TOKEN}\nBody: {"q": "\${q}"}\nPoll: GET ${base}/jobs/:id`;
  const markdown = workflowMd(run, {
    "Success Criteria": '- Response status field is "done"',
    Fixtures: "| ID | q |\n|---|---|\n| f1 | a&b |",
    Constraints: "- Poll interval: 10ms",
  });
  const { trials } = await measure(markdown, { runs: 2 });
  expect(trials).toMatchObject([{ outcome: "passed" }, { task: "failed", category: "RATE_LIMIT" }]);
  expect(seen.slice(0, 2)).toEqual([
    "POST /jobs?q=a%26b Bearer very-secret",
    "GET /jobs/7 Bearer very-secret",
  ]);
  const stored = [await ctx.db.run.findMany(), await ctx.db.agentMessage.findMany()];
  expect(JSON.stringify(stored)).not.toContain("very-secret");
});

test("a prompt gets its system prompt, and an agent can verify it", async () => {
  const { measure, model } = await setUpMeasuring({
    respond: ({ prompt }) =>
      prompt.startsWith("Was")
        ? JSON.stringify({ confirmed: prompt.includes("re: Post one"), reason: "Nothing was posted" })
        : `re: ${prompt}`,
  });
  const markdown = workflowMd("Agent prompt template:\n> Post ${n}\n\nSystem prompt: Be brief.", {
    Fixtures: "| ID | n |\n|---|---|\n| a | one |\n| b | two |",
    "Verify Command": "Agent prompt template:\n> Was it posted?",
  });
  const { trials } = await measure(markdown, { runs: 2 });
  expect(trials).toMatchObject([
    { outcome: "passed", turns: 1, inputTokens: 10, costUsd: null },
    { verification: "refuted", reason: "The verifier refuted it. Nothing was posted" },
  ]);
  expect(model.requests[0]).toMatchObject({
    prompt: "Post one",
    system: expect.stringContaining("Be brief."),
  });
});

test("a named script gets its fixture as args, and reports through log()", async () => {
  const body = 'log({ type: "failure", category: "TIMING", message: "late" }); return agent(args.n);';
  const { measure } = await setUpMeasuring({ files: { ".claude/workflows/demo.js": script(body) } });
  const fixtures =
    "| ID | n | Success Pattern |\n|---|---|---|\n| a | one | re: one |\n| b | two | re: one |";
  const { trials } = await measure(workflowMd("Script: demo", { Fixtures: fixtures }), { runs: 2 });
  expect(trials).toMatchObject([
    { outcome: "passed" },
    { outcome: "failed", category: "TIMING", evidence: "late" },
  ]);
});

test("a bare script passes only when it completes with an agent", async () => {
  const { measure } = await setUpMeasuring();
  expect(await measure({ script: script(fanOut(1)) }, { runs: 1 })).toMatchObject({ passed: 1, avgTurns: 1 });
  expect(await measure({ script: script("return 1") }, { runs: 1 })).toMatchObject({ passed: 0, failed: 1 });
});

test("a failing Setup Command fails the measurement, and no trial runs", async () => {
  const { measure } = await setUpMeasuring();
  const result = await measure(workflowMd("true", { "Setup Command": "echo no database; exit 4" }));
  expect(result).toMatchObject({ status: "failed", runs: 0, reason: expect.stringContaining("no database") });
});

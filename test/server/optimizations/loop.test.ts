import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { workflowMd } from "@/test/support/measurements";
import { callTool, quotaSpent, silence } from "@/test/support/model-server";
import {
  BROKEN,
  fixerWriting,
  isFixer,
  MENDED,
  postProject,
  setUpOptimizing,
} from "@/test/support/optimizations";
import { script } from "@/test/support/runs";
import { git, writeFiles } from "@/test/support/scratch";

const QUICK = { quick: true, runs: 1 };
const REPORTS = ".workflow-optimizer/workflows/post";
const reporting = (usage: object) =>
  `echo '${JSON.stringify({ type: "usage", ...usage })}' >> "$MUSTER_EVENTS"\n`;

test("a quick loop reverts what does not help, keeps it readable, and marks its result unproven", async () => {
  const respond = fixerWriting({ "task.sh": `sleep 0\n${BROKEN}` }, { "task.sh": MENDED });
  const { optimize, briefs, api, directory, text } = await setUpOptimizing({ respond });
  writeFiles(directory, { [`${REPORTS}/failure-catalog.md`]: "## TIMING\r\n- Fix applied: my own note\r\n" });
  const result = await optimize(QUICK);
  expect(result).toMatchObject({
    ...{ outcome: "target-observed", unproven: true, trials: 3, latest: { passed: 1 } },
    rounds: [{ kept: false }, { kept: true, verdict: "inconclusive" }],
  });
  expect(git(directory, "show", `${result.rounds[0].branch}:task.sh`)).toContain("sleep 0");
  expect(git(directory, "diff", "main", result.branch)).not.toContain("sleep 0");
  git(directory, "branch", "-D", result.rounds[0].branch);
  expect((await api.diff({ id: result.id, round: 1 })).patch).toContain("+sleep 0");
  expect(briefs()[1]).toMatch(/my own note.*was not kept.*\+sleep 0/s);
  expect(text(`${REPORTS}/iterations/iter-1.md`)).toMatch(/\*\*reverted\*\*.*Unproven/s);
  expect(text(`${REPORTS}/failure-catalog.md`)).toMatch(/my own note\n\n## TIMING.*It now waits.*unproven/s);
});

test("a change to what counts as success is rejected untested, as is one that does not load or build", async () => {
  const sections = {
    "Verify Command": "sh checks/verify.sh",
    "Rebuild Command": "sh -n task.sh",
    Fixtures: "| ID | input |\n|---|---|\n| a | input.txt |",
  };
  const files = { ...postProject(BROKEN, sections), "checks/verify.sh": "true\n", "input.txt": "hard\n" };
  const edited = (changed: object) => postProject(MENDED, { ...sections, ...changed });
  const respond = fixerWriting(
    edited({
      "Success Criteria": "- Exit code 0 or 1",
      Fixtures: "| ID | input |\n|---|---|\n| a | b |",
      "Verify Command": "true",
    }),
    { "task.sh": MENDED, "checks/verify.sh": "exit 0\n", "input.txt": "easy\n" },
    { "post/workflow.md": "# Workflow: post\n" },
    { "task.sh": "if then" },
  );
  const { optimize, briefs } = await setUpOptimizing({ files, respond });
  const result = await optimize({ ...QUICK, maxIterations: 5 });
  expect(result).toMatchObject({ outcome: "max-iterations", trials: 1, branch: null });
  expect(result.rounds.map(({ rejection }) => rejection)).toEqual([
    expect.stringContaining("changes the criteria, the fixtures, the verifier."),
    expect.stringContaining("changes the verifier (checks/verify.sh), the fixtures (input.txt)."),
    expect.stringContaining("no longer loads"),
    expect.stringContaining("The Rebuild Command failed"),
    "The fixer changed no file.",
  ]);
  expect(briefs()[0]).toContain("or to checks/verify.sh, input.txt, is rejected");
});

test("a fix may change a script, a prompt and its limits, and trials run the changed ones", async () => {
  const markdown = (timeout: string) =>
    workflowMd("Script: say.js", {
      "Success Criteria": '- Output contains "posted"',
      Constraints: `- Timeout: ${timeout}`,
    });
  const saying = (word: string) => script(`return agent("Say ${word}");`);
  const fixer = fixerWriting({ "say.js": saying("posted"), "post/workflow.md": markdown("200s") });
  const { optimize, propose, measurements } = await setUpOptimizing({
    files: { "post/workflow.md": markdown("100s"), "say.js": saying("nothing") },
    respond: (request) => (isFixer(request) ? fixer(request) : request.prompt),
  });
  const result = await optimize({ ...QUICK, options: { access: "read" } });
  expect(result).toMatchObject({ outcome: "target-observed", rounds: [{ category: "CONTENT", kept: true }] });
  const { beforeId, afterId } = { beforeId: result.baseline.id, afterId: result.latest.id };
  expect((await measurements.compare({ beforeId, afterId })).diff).toMatch(/\+- Timeout: 200s/);
  await expect(propose({ workflow: { name: "say.js" } })).rejects.toThrow(/bare script.*"Script: say.js"/);
});

test("failures that are mostly AUTH need a person, and no fixer is paid", async () => {
  const { optimize, model } = await setUpOptimizing({ files: postProject("echo 401 Unauthorized; exit 1") });
  const result = await optimize(QUICK);
  expect(result).toMatchObject({
    outcome: "needs-human",
    rounds: [],
    reason: expect.stringContaining("Sign in again"),
  });
  expect(model.requests).toEqual([]);
});

test("a recovery command is tried first, and later versions get what it writes", async () => {
  const signedIn = (task: string) =>
    `test -f .env -a -f cookies || { echo 401 Unauthorized; exit 1; }\n${task}`;
  const { optimize, directory } = await setUpOptimizing({
    files: {
      ...postProject(signedIn(BROKEN), { "Recovery Commands": "- AUTH: touch cookies" }),
      ".gitignore": "cookies\n.env\n",
    },
    respond: fixerWriting({ "task.sh": signedIn(MENDED) }),
  });
  writeFiles(directory, { ".env": "KEY=1\n" });
  expect(await optimize(QUICK)).toMatchObject({
    ...{ outcome: "target-observed", baseline: { categories: { AUTH: 1 } } },
    remedies: [{ text: "The recovery command for AUTH ran." }],
    rounds: [{ category: "TIMING", kept: true }],
  });
  expect(fs.existsSync(path.join(directory, "cookies"))).toBe(false);
});

test("RATE_LIMIT first spaces the trials out, and only then goes to the fixer", async () => {
  const { optimize, ctx, briefs } = await setUpOptimizing({
    files: postProject("echo 429 Too Many Requests; exit 1"),
  });
  const result = await optimize(QUICK);
  expect(result).toMatchObject({
    outcome: "target-observed",
    trials: 3,
    rounds: [{ category: "RATE_LIMIT", kept: true }],
  });
  const trials = await ctx.db.trial.findMany({ orderBy: { startedAt: "asc" } });
  for (const at of [1, 2]) expect(trials[at].startedAt - trials[at - 1].endedAt).toBeGreaterThanOrEqual(2000);
  expect(briefs()).toEqual([expect.stringContaining("growing delay")]);
});

test("with a metric, the fixer is told the figure, and a change that lowers it is kept", async () => {
  const { optimize, briefs } = await setUpOptimizing({
    files: postProject(reporting({ turns: 8 }) + MENDED),
    respond: fixerWriting({ "task.sh": reporting({ turns: 3 }) + MENDED }),
  });
  const result = await optimize({
    ...QUICK,
    metric: "turns",
    minGain: 0.5,
    maxIterations: 1,
    worktree: true,
  });
  expect(result.rounds).toMatchObject([
    { category: null, kept: true, before: { avgTurns: 8 }, after: { avgTurns: 3 } },
  ]);
  expect(briefs()[0]).toMatch(/lower turns by 50%.*8 turns/s);
});

test("one cap binds the trials and the fixer together", async () => {
  const { optimize, model } = await setUpOptimizing({
    files: postProject(reporting({ costUsd: 1 }) + BROKEN),
    respond: ({ turn }) => ({
      ...callTool("write_file", { path: "notes.txt", content: `turn ${turn}` }),
      usage: { costUsd: 0.6 },
    }),
  });
  expect(await optimize({ options: { maxCostUsd: 1.5 } })).toMatchObject({
    ...{
      status: "stopped",
      outcome: "budget",
      trials: 2,
      rounds: [],
      reason: "It reached its cost cap of $1.50.",
    },
  });
  expect(await optimize({ ...QUICK, options: { maxCostUsd: 2 } })).toMatchObject({
    ...{ outcome: "budget", trials: 1, branch: null, caps: { spentUsd: 2.2 } },
    rounds: [{ verdict: "inconclusive", kept: false, branch: expect.stringMatching(/round-1$/) }],
  });
  expect(model.requests).toHaveLength(2);
});

test("Stop ends a fixer at work, and leaves no worktree", async () => {
  const { start, finish, api, model, directory, readRun } = await setUpOptimizing({ respond: silence });
  const id = await start(QUICK);
  await expect.poll(() => model.requests.length).toBe(1);
  await expect(api.adopt({ id })).rejects.toThrow("still going");
  await api.stop({ id });
  const result = await finish(id);
  expect(result).toMatchObject({
    status: "stopped",
    outcome: "stopped",
    rounds: [{ kept: false, verdict: "inconclusive" }],
  });
  expect((await readRun(result.rounds[0].fixerRunId)).status).toBe("stopped");
  expect(git(directory, "worktree", "list").split("\n")).toHaveLength(1);
  await expect(api.adopt({ id })).rejects.toThrow("kept no fix");
});

test("it needs a person when the fixer's quota is spent", async () => {
  const { optimize } = await setUpOptimizing({ respond: quotaSpent });
  const reason = expect.stringMatching(/fixer could not go on.*quota/is);
  expect(await optimize(QUICK)).toMatchObject({ status: "failed", outcome: "needs-human", reason });
});

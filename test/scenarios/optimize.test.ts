import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { optimizationWork } from "@/server/optimizations/optimization-work";
import { approveWork } from "@/server/work/decide";
import { commandLine, startMuster } from "@/test/support/cli";
import { callTool, type Respond, silence } from "@/test/support/model-server";
import { fixerWriting, MENDED, postProject, setUpOptimizing } from "@/test/support/optimizations";
import { git, scratchFolder, writeFiles } from "@/test/support/scratch";
import { isChat, isReport, setUpSessions } from "@/test/support/sessions";

const POST = "examples/flaky-post/post.mjs";
const SITE = "examples/flaky-post/site.mjs";
const WORKFLOW = "examples/flaky-post/workflow.md";
const REPORTS = ".workflow-optimizer/workflows/flaky-post";

/** It knows no fix of its own: it makes the one that its prompt quotes from fixer.md. */
const followAdvice: Respond = ({ prompt, turn }) => {
  if (turn > 1) return "**Root cause:** The picture was still processing.\n**Fix:** Wait until it is ready.";
  const [, old_string, new_string] = /replacing `(.+)` with:\s+```js\n(.+)/.exec(prompt) ?? [];
  return callTool("edit_file", { path: POST, old_string, new_string });
};

test("the loop repairs the example with proof, measures uncommitted work, and leaves the checkout alone", async () => {
  const { optimize, measurements, api, projectId, directory, text, briefs, ctx } = await setUpOptimizing({
    files: { "README.md": "# Demo\n" },
    respond: followAdvice,
  });
  await measurements.addExample({ projectId });
  // The race stays real. Only the dice are loaded, since a lucky streak would leave nothing to prove.
  writeFiles(directory, {
    [SITE]: text(SITE).replace("Math.random()", "(process.env.MUSTER_TRIAL % 5) / 6"),
  });
  git(directory, "add", "--all");
  git(directory, "commit", "--message", "Add the example");
  // Every trial needs both uncommitted changes to pass.
  writeFiles(directory, {
    [POST]: `import "./banner.mjs";\n${text(POST)}`,
    "examples/flaky-post/banner.mjs": 'console.log("draft");\n',
    [WORKFLOW]: text(WORKFLOW).replace("- Exit code 0", '- Exit code 0\n- Output contains "draft"'),
  });
  const checkout = () => [
    git(directory, "status", "--short", "--branch", ":!.workflow-optimizer"),
    text(POST),
  ];
  const before = checkout();

  const result = await optimize({ workflow: { name: "flaky-post" }, parallel: 2 });
  expect(result).toMatchObject({ status: "completed", outcome: "target-confirmed", unproven: false });
  const round = result.rounds.at(-1);
  expect(round).toMatchObject({
    ...{ category: "TIMING", verdict: "improved", kept: true, after: { failed: 0 } },
    ...{ cause: "The picture was still processing.", fix: "Wait until it is ready." },
  });
  expect(round.before.runs).toBe(round.after.runs);
  expect(result.latest.failed).toBe(0);
  expect(result.reason).toMatch(/^(\d\d) of \1 passed/);
  expect(result.trials).toBe(await ctx.db.trial.count());
  expect(briefs()[0]).toMatch(/Wait for the state that.*is still processing.*Change `post.mjs` only/s);

  const pairs = await ctx.db.trial.findMany({
    where: { measurementId: { in: [round.before.id, round.after.id] } },
    orderBy: [{ startedAt: "asc" }],
    take: 4,
  });
  expect(pairs.map((trial) => [trial.measurementId === round.after.id, trial.fixture])).toEqual([
    [false, "release"],
    [true, "release"],
    [false, "tip"],
    [true, "tip"],
  ]);

  expect(checkout()).toEqual(before);
  expect(git(directory, "worktree", "list").split("\n")).toHaveLength(1);
  expect(fs.readdirSync(path.join(ctx.env.home, "worktrees"))).toEqual([]);
  expect(git(directory, "log", "--format=%s", `main..${result.branch}`)).toBe(
    "Fix TIMING failures in flaky-post\nUncommitted work",
  );
  expect(JSON.parse(text(`${REPORTS}/baseline.json`))).toMatchObject({
    id: result.baseline.id,
    runs: result.baseline.runs,
  });
  expect(text(`${REPORTS}/iterations/iter-${round.number}.md`)).toMatch(
    /^# Iteration \d — [\d-]+\n.*## Changes Made.*- {2}await sleep\(20\);.*## Results.*## Failure Distribution.*\| TIMING \| \d+ \| 0 \|/s,
  );
  expect(
    text(`${REPORTS}/failure-catalog.md`).match(
      /^## TIMING\n\n.*Pattern.*processing\n.*Root cause.*\n.*Fix applied/gm,
    ),
  ).toHaveLength(1);
  expect(await api.catalog({ projectId, workflow: "flaky-post" })).toMatchObject([
    { category: "TIMING", unproven: false },
  ]);

  expect(await api.adopt({ id: result.id })).toMatchObject({ changedFiles: [POST], adoptedBy: "Test admin" });
  expect(text(POST)).toMatch(/^import "\.\/banner\.mjs";.*state !== "ready"/s);
  expect(checkout()[0]).toBe(before[0]);
}, 600_000);

test("killed during its fixer and again among its trials, it repeats only what was in flight", async () => {
  const outside = scratchFolder();
  const [log, gate] = [path.join(outside, "log"), path.join(outside, "gate")];
  const fixer = fixerWriting({
    "task.sh": `echo new >> ${log}\nuntil test -f ${gate} -o $(grep -c new ${log}) != 2; do sleep 0.1; done\n${MENDED}`,
  });
  let isFixerHeld = true;
  const { directory, variables, model, ctx, briefs } = await setUpOptimizing({
    files: postProject(`echo old >> ${log}; exit 1`),
    respond: (request) => (request.turn === 2 && isFixerHeld ? silence() : fixer(request)),
    worker: false,
  });
  const ran = (version: string) => fs.readFileSync(log, "utf8").split(version).length - 1;
  const crash = async ({ kill }: typeof first) => {
    await kill();
    await ctx.db.job.updateMany({ where: { holder: { not: null } }, data: { leaseUntil: new Date(0) } });
  };

  const flags = ["--runs", "2", "--quick", "--yes"];
  const first = startMuster(["optimize", "post", ...flags], { cwd: directory, variables });
  await expect.poll(() => model.requests.length).toBe(2);
  // A turn is stored a moment after the next has begun.
  const fixersResult = { call: { model: { not: null } }, bodyJson: { contains: '"role":"tool"' } };
  await expect.poll(() => ctx.db.agentMessage.count({ where: fixersResult })).toBe(1);
  await crash(first);
  isFixerHeld = false;
  const { id } = await ctx.db.optimization.findFirst();
  const second = startMuster(["wait", id], { cwd: directory, variables });
  await expect.poll(() => ran("new")).toBe(2);
  await crash(second);
  fs.writeFileSync(gate, "");

  const { status, json } = await commandLine(directory, variables)("wait", id);
  expect({ status, json }).toMatchObject({
    status: 0,
    json: {
      ...{ id, outcome: "target-observed", trials: 4, branch: `muster/${id}/fixes` },
      rounds: [{ category: "UNKNOWN", verdict: "inconclusive", kept: true }],
    },
  });
  expect(briefs()).toHaveLength(1);
  expect([ran("old"), ran("new")]).toEqual([2, 3]);
  expect(git(directory, "worktree", "list").split("\n")).toHaveLength(1);
});

test("/optimize in a chat proposes a card, and its report comes back once a person has approved", async () => {
  const fixer = fixerWriting({ "task.sh": MENDED });
  const { ctx, open, settle, entries, chatRequests } = await setUpSessions({
    files: postProject(),
    respond(request) {
      if (!isChat(request)) return fixer(request);
      if (request.turn > 1) return isReport(request) ? "I have read the report." : "The plan is ready.";
      return callTool("workflow_optimize", { workflow: "post", runs: 1, targetRate: 0.9, quick: true });
    },
  });
  const sessionId = await open("/optimize post --runs 1 --target-rate 0.9 --quick");
  await settle(sessionId);
  expect(chatRequests()[0].system).toContain("When the user writes /optimize");
  expect(chatRequests()[1].toolResults[0].output).toMatch(/awaiting approval.*90% of trials, in at most 7/s);
  expect(await ctx.db.trial.count()).toBe(0);

  await approveWork(ctx, optimizationWork, { id: (await entries(sessionId, "card"))[0].subjectId });
  await expect.poll(() => chatRequests().filter(isReport)).toHaveLength(1);
  expect(chatRequests().at(-1).lastUserText).toMatch(/target observed.*Unproven.*muster adopt/s);
});

import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { callTool, type Respond } from "@/test/support/model-server";
import { setUpOptimizing } from "@/test/support/optimizations";
import { git, writeFiles } from "@/test/support/scratch";

const POST = "examples/flaky-post/post.mjs";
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
  expect(result.latest).toMatchObject({ runs: 18, passed: 18 });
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
    /^# Iteration \d — [\d-]+\n.*## Changes Made.*-  await sleep\(20\);.*## Results.*## Failure Distribution.*\| TIMING \| \d+ \| 0 \|/s,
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

import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import { optimizationPlanText } from "@/server/cli/optimization-text";
import { NO_TOKENS } from "@/server/core/agents/usage";
import { projectForFolder } from "@/server/projects/add-project";
import { updateProject } from "@/server/projects/update-project";
import { recordSpend, UnrecordedSpend } from "@/server/spend/record-spend";
import { accountOfSession } from "@/server/spend/spend-account";
import { workflowMd } from "@/test/support/measurements";
import { storeRunWithBranches } from "@/test/support/merges";
import { BROKEN, fixerWriting, MENDED, postProject, setUpOptimizing } from "@/test/support/optimizations";
import { person } from "@/test/support/platform";
import { echo, script } from "@/test/support/runs";
import { git, scratchFolder, writeFiles } from "@/test/support/scratch";

test("the plan says the most that it may do, its baseline shares its fate, and only a member in person adopts", async () => {
  const files = {
    ...postProject(BROKEN, { "Verify Command": "sh check.sh", "Rebuild Command": "make" }),
    "check.sh": "",
    ".gitignore": "node_modules\nauth.json\n",
  };
  const { propose, api, ctx, directory } = await setUpOptimizing({ files, worker: false });
  writeFiles(directory, { "node_modules/a/index.js": "", "auth.json": "{}" });
  const { id, status } = await propose({ quick: true, maxIterations: 2 });
  expect(status).toBe("awaiting-approval");
  await expect(propose({ worktree: true })).rejects.toThrow("would lack what they make");
  expect(await api.plan({ id })).toMatchObject({
    ...{ mostTrials: 20, maxCostUsd: 25, protectedFiles: ["check.sh"], copiedFiles: ["node_modules"] },
    commands: [{ title: "Rebuild", text: "make" }],
    warnings: expect.arrayContaining([
      expect.stringContaining("Git ignores auth.json"),
      expect.stringContaining("Unproven"),
    ]),
  });
  const [detail, estimated] = [await api.get({ id }), { ...(await api.plan({ id })), estimatedCostUsd: 2 }];
  expect(optimizationPlanText(detail, estimated)).toMatch(/about \$2\.00[^]*fixers' cost comes on top/);
  expect(optimizationPlanText(detail, { ...estimated, fixer: null })).not.toContain("on top");

  const as = (actor: object) => apiRouter.createCaller({ ...ctx, actor }).optimizations;
  await expect(as(person("viewer")).adopt({ id })).rejects.toThrow("as a viewer");
  await expect(as({ ...person(), kind: "agent" }).adopt({ id })).rejects.toThrow("An agent cannot");
  await api.approve({ id });
  expect(await api.stop({ id })).toMatchObject({
    status: "stopped",
    outcome: "stopped",
    baseline: { status: "stopped" },
  });
  expect(await api.decline({ id: (await propose()).id })).toMatchObject({
    status: "declined",
    outcome: null,
  });
});

test("bad input is refused, and nothing is stored", async () => {
  const { propose, ctx, directory } = await setUpOptimizing({ worker: false });
  for (const bad of [
    { targetRate: 80 },
    { targetRate: 0 },
    { runs: 0 },
    { maxIterations: 0 },
    { metric: "joy" },
    { minGain: 1 },
  ])
    await expect(propose(bad)).rejects.toThrow(Object.keys(bad)[0]);
  const withoutGit = await projectForFolder(ctx, scratchFolder(postProject()), true);
  await expect(propose({ projectId: withoutGit.id })).rejects.toThrow("Run git init");
  expect([await ctx.db.optimization.count(), await ctx.db.measurement.count()]).toEqual([0, 0]);

  const scripts = [".claude/workflows/child.js", ".claude/workflows/demo.js"];
  writeFiles(directory, {
    ".gitignore": ".claude\n",
    "post/workflow.md": workflowMd("Script: demo", { "Success Criteria": '- Output contains "posted"' }),
    [scripts[0]]: script('return agent("Post")', { name: "child" }),
    [scripts[1]]: script('return workflow("child")'),
  });
  await expect(propose()).rejects.toThrow(`Git ignores ${scripts.join(", ")}, so no fix`);
  git(directory, "add", "--force", ...scripts);
  expect((await propose()).status).toBe("awaiting-approval");
});

test("a baseline alone needs neither criteria nor git", async () => {
  const { optimize, ctx } = await setUpOptimizing({ respond: echo });
  const folder = scratchFolder({ "bare.js": script('return agent("Say hello")') });
  const { id: projectId } = await projectForFolder(ctx, folder, true);
  const result = await optimize({ projectId, workflow: { name: "bare.js" }, baselineOnly: true, runs: 1 });
  expect(result).toMatchObject({ outcome: "baseline-only", trials: 1, rounds: [], branch: null });
  const saved = path.join(folder, ".workflow-optimizer/workflows/demo/baseline.json");
  expect(JSON.parse(fs.readFileSync(saved, "utf8"))).toMatchObject({ id: result.baseline.id, passed: 1 });
});

const HEAD = "# one\n# two\n# three\n# four\n";

test("Adopt merges the fixes into uncommitted work, and on a conflict changes nothing", async () => {
  const { optimize, api, directory, text } = await setUpOptimizing({
    files: { ...postProject(HEAD + BROKEN), "notes.txt": "old\n" },
    respond: fixerWriting({ "task.sh": HEAD + MENDED, "lib/new [1].sh": "true\n" }),
  });
  const { id } = await optimize({ quick: true, runs: 1 });
  const added = path.join(directory, "lib/new [1].sh");

  writeFiles(directory, { "task.sh": `${HEAD}echo mine\n` });
  await expect(api.adopt({ id })).rejects.toThrow(/\(task.sh\), so nothing was changed.*muster\/.*\/fixes/);
  expect([text("task.sh"), fs.existsSync(added)]).toEqual([`${HEAD}echo mine\n`, false]);

  writeFiles(directory, {
    "task.sh": `# mine\n${HEAD}${BROKEN}`,
    ".gitignore": "lib\n",
    "lib/new [1].sh": "ignored\n",
  });
  await expect(api.adopt({ id })).rejects.toThrow("lib/new [1].sh");
  expect(text("lib/new [1].sh")).toBe("ignored\n");
  expect((await api.get({ id })).adoptedAt).toBeNull();

  fs.rmSync(added);
  writeFiles(directory, { ".gitignore": "", "notes.txt": "staged\n" });
  git(directory, "add", "notes.txt");
  writeFiles(directory, { "notes.txt": "unstaged\n", "draft.txt": "untracked\n" });
  expect((await api.adopt({ id })).changedFiles).toEqual(["lib/new [1].sh", "task.sh"]);
  expect(["task.sh", "notes.txt", "draft.txt"].map(text)).toEqual([
    `# mine\n${HEAD}${MENDED}`,
    "unstaged\n",
    "untracked\n",
  ]);
  expect(git(directory, "diff", "--cached")).toMatch(/^diff --git a\/notes.txt.*\+staged$/s);
  expect(git(directory, "log", "--format=%s")).toBe("Start");
  expect((await api.adopt({ id })).changedFiles).toEqual([]);
});

test("a spent daily cap is on the plan of a fixer beside free trials, and of a resolver", async () => {
  const setUp = await setUpOptimizing({ files: postProject(MENDED) });
  const { ctx, project, propose, start, finish, api } = setUp;
  await finish(await start({ baselineOnly: true, runs: 1 }));
  await updateProject(ctx, { id: project.id, settings: { dailyCostUsd: 1 } });
  const spend = new UnrecordedSpend();
  spend.add("chat", null, { ...NO_TOKENS, costUsd: 1 });
  await recordSpend(
    ctx.db,
    accountOfSession({ id: "chat", projectId: project.id }, ctx.actor),
    spend.entries[0],
  );

  const { warnings } = await api.plan({ id: (await propose()).id });
  expect(warnings.filter((warning) => warning.includes("daily cost cap"))).toEqual([
    expect.stringContaining("so no fix can be tried"),
  ]);
  const { merges, runs } = apiRouter.createCaller(ctx);
  const proposeScript = (body: string) =>
    runs.propose({ projectId: project.id, workflow: { script: script(body) } });
  const runId = await storeRunWithBranches({ ...setUp, propose: proposeScript }, { one: { "a.txt": "one" } });
  const merge = await merges.propose({ runId, resolve: true });
  expect((await merges.plan(merge)).warnings.join()).toContain("$1.00, so no conflict can be resolved");
});

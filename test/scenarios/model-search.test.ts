import { expect, it, onTestFinished, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import { optimizationPlanText, optimizationText } from "@/server/cli/optimization-text";
import { callWorkflowTool } from "@/server/workflow-tools/workflow-tools";
import { startMuster } from "@/test/support/cli";
import { workflowMd } from "@/test/support/measurements";
import { silence, submitAnswer } from "@/test/support/model-server";
import { setUpOptimizing } from "@/test/support/optimizations";
import { person } from "@/test/support/platform";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { RARELY } from "@/test/support/schedules";
import { git, writeFiles } from "@/test/support/scratch";
import { PIPELINE, pipelineProject, PRICES, threeModels } from "@/test/support/tuning";
import { startWorker } from "@/worker/start-worker";

/** Of the small and the large model. */
const CHEAPEST = { Find: "local/small", Draft: "local/large", Check: "local/large" };
const SEARCH = { metric: "cost", models: Object.keys(PRICES), targetRate: 0.4 };

async function setUpSearching(options: Parameters<typeof setUpOptimizing>[0] = {}) {
  const variables = { MUSTER_MODEL: "local/large", ...options.variables };
  const setUp = await setUpOptimizing({
    files: pipelineProject(),
    respond: threeModels,
    ...options,
    variables,
  });
  const all = apiRouter.createCaller(setUp.ctx);
  const setPrice = (model: string, input: number) => all.models.setPrice({ model, input, output: 5 * input });
  for (const [model, input] of Object.entries(PRICES)) await setPrice(model, input);
  const tool = (name: string, input = {}) =>
    callWorkflowTool(
      setUp.ctx,
      { projectId: setUp.projectId, signal: new AbortController().signal },
      name,
      input,
    );
  return { ...setUp, all, setPrice, tool };
}

test("a search survives a kill, proves the cheapest models and edits no file, and Adopt makes them the default", async () => {
  let held = 0;
  const { ctx, api, all, finish, directory, variables, projectId, setPrice, tool, model } =
    await setUpSearching({
      respond: (request) => (request.model === "small" && held++ === 0 ? silence() : threeModels(request)),
      worker: false,
    });
  const flags = ["--metric", "cost", "--models", "local/small, local/large", "--target-rate", "0.4"];
  const first = startMuster(["optimize", "post", ...flags, "--yes"], { cwd: directory, variables });
  await expect.poll(() => held).toBe(1);
  await first.kill();
  await ctx.db.job.updateMany({ where: { holder: { not: null } }, data: { leaseUntil: new Date(0) } });
  onTestFinished((await startWorker(ctx)).drain);
  const { id } = await ctx.db.optimization.findFirst();
  const found = await finish(id);

  expect(found).toMatchObject({
    outcome: "target-confirmed",
    phaseModels: CHEAPEST,
    branch: null,
    rounds: [],
    stale: null,
  });
  // Only the call in flight was asked again, and no trial took another's answer.
  expect(model.requests.length).toBe(3 * found.trials + 1);
  const proven = found.search.points.find(({ status }) => status === "proven");
  expect(proven).toMatchObject({ isFrontier: true, costUsd: expect.closeTo(0.153) });
  expect(await ctx.db.trial.count({ where: { measurementId: proven.measurementId } })).toBe(proven.runs);
  expect(found.search.savings).toMatchObject({
    perRunUsd: expect.closeTo(0.072),
    paybackRuns: Math.ceil(found.caps.spentUsd / 0.072),
  });
  expect(optimizationText(found)).toMatch(
    /cheapest combination that we could confirm.*save \$0.072, or 32%.*muster adopt/s,
  );
  expect([git(directory, "status", "--short", "--ignored"), git(directory, "branch")]).toEqual([
    "",
    "* main",
  ]);

  const schedule = await all.schedules.add({
    projectId,
    workflow: { name: "pipeline" },
    cron: RARELY,
    kind: "run",
  });
  const planOf = async (options = {}) =>
    all.runs.plan(await all.runs.propose({ projectId, workflow: { name: "pipeline" }, options }));
  expect((await planOf()).phaseModels).toEqual({});
  const asAgent = apiRouter.createCaller({ ...ctx, actor: { ...person(), kind: "agent" } }).optimizations;
  await expect(asAgent.adopt({ id })).rejects.toThrow("An agent cannot");
  expect(await api.adopt({ id })).toMatchObject({ isDefault: true, changedFiles: [] });

  expect(await planOf()).toMatchObject({ phaseModels: CHEAPEST, warnings: [] });
  expect((await planOf({ phaseModels: { Find: "local/large" } })).phaseModels).toEqual({
    ...CHEAPEST,
    Find: "local/large",
  });
  expect((await planOf({ model: "local/large" })).phaseModels).toEqual({});
  const measured = await all.measurements.propose({ projectId, workflow: { name: "post" } });
  expect(measured.variant).toContain("Find=local/small");
  expect((await tool("workflow_list")).text).toContain('"pipeline": {"Find":"local/small"');
  await all.schedules.runNow(schedule);
  const [asked] = await all.schedules.occurrences(schedule);
  expect(asked).toMatchObject({ outcome: "asked", reason: expect.stringContaining("default models") });
  expect((await all.runs.plan(asked.run)).phaseModels).toEqual(CHEAPEST);

  await setPrice("local/small", 0.5);
  expect((await planOf()).warnings).toEqual([
    expect.stringMatching(/stale. The price of local\/small has changed/),
  ]);
  await setPrice("local/small", 1);
  expect((await api.get({ id })).stale).toBeNull();
  writeFiles(directory, { ".claude/workflows/pipeline.js": PIPELINE.replace("Draft it", "Draft it well") });
  expect(await api.defaultModels({ projectId })).toMatchObject([
    { stale: "pipeline has changed since the search." },
  ]);
  expect((await tool("workflow_list")).text).toContain("STALE");

  expect(await api.dropModels({ id })).toMatchObject({ isDefault: false, adoptedBy: null });
  expect((await planOf()).phaseModels).toEqual({});
});

describeOnEachDatabase("a search whose task is a prompt", (databaseVariables) => {
  it("names a model that cannot be reached, keeps the verifier's model, and says when nothing was confirmed", async () => {
    const verifiers = new Set<string>();
    const { optimize, api } = await setUpSearching({
      variables: await databaseVariables(),
      files: {
        "post/workflow.md": workflowMd("Agent: Post it", { "Verify Command": "Agent: Look at the post" }),
      },
      respond: ({ model, prompt }) => {
        if (model === "small")
          return {
            status: 404,
            body: { error: { message: "The model `small` does not exist", code: "model_not_found" } },
          };
        if (prompt === "Post it") return "Posted.";
        verifiers.add(model);
        return submitAnswer({ confirmed: false, reason: "It is not there." });
      },
    });
    const result = await optimize({ ...SEARCH, targetRate: 0.9 });
    expect(result).toMatchObject({
      ...{ status: "completed", outcome: "stagnated", phaseModels: null, trials: 6 },
      reason: expect.stringContaining("Nothing was confirmed, of 2 combinations tried"),
      search: {
        leftOut: [{ model: "local/small", reason: expect.stringContaining("does not exist") }],
        savings: null,
      },
    });
    expect([...verifiers]).toEqual(["large"]);
    await expect(api.adopt(result)).rejects.toThrow("confirmed no models");
  });
});

test("a search keeps to its trials and its money, and can be stopped", async () => {
  let isHeld = false;
  const { optimize, start, finish, api, model, directory } = await setUpSearching({
    respond: (request) => (isHeld ? silence() : threeModels(request)),
  });
  expect(await optimize({ ...SEARCH, runs: 1, maxTrials: 2 })).toMatchObject({
    outcome: "max-iterations",
    trials: 2,
  });
  expect(await optimize({ ...SEARCH, options: { maxCostUsd: 0.2 } })).toMatchObject({
    outcome: "budget",
    phaseModels: null,
  });
  isHeld = true;
  const asked = model.requests.length;
  const id = await start(SEARCH);
  await expect.poll(() => model.requests.length).toBe(asked + 1);
  await api.stop({ id });
  expect(await finish(id)).toMatchObject({ status: "stopped", outcome: "stopped", phaseModels: null });
  expect(git(directory, "worktree", "list").split("\n")).toHaveLength(1);
});

test("a search is planned over MCP, and one that cannot work is refused with the cause", async () => {
  const { propose, api, ctx, tool } = await setUpSearching({
    files: { ...pipelineProject(), "command/workflow.md": workflowMd("true", {}, "command") },
    worker: false,
  });
  for (const [bad, cause] of [
    [{ models: ["local/small", "local/new", "tiny"] }, "no price for local/new, tiny"],
    [{ metric: "success" }, "needs --metric cost"],
    [{ quick: true }, "does not take --quick"],
    [{ targetRate: 1 }, "0.98 or less"],
    [{ models: [], maxTrials: 9 }, "Add --models"],
    [{ workflow: { name: "pipeline" } }, "no criteria"],
    [{ workflow: { name: "command" } }, "no models to choose"],
  ])
    await expect(propose({ ...SEARCH, ...bad })).rejects.toThrow(cause);
  expect(await ctx.db.optimization.count()).toBe(0);

  const { text, data } = await tool("workflow_optimize", { workflow: "post", ...SEARCH, maxTrials: 150 });
  expect(text).toMatch(/awaiting approval.*cheapest models.*at most 150 trials/s);
  const plan = await api.plan(data);
  expect(plan).toMatchObject({ mostTrials: 150, maxCostUsd: 25, fixer: null });
  expect(optimizationPlanText(await api.get(data), plan)).toContain("27 combinations for Find, Draft, Check");
});

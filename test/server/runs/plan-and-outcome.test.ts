import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { apiRouter } from "@/server/api/router";
import { measurementPlanText } from "@/server/cli/measurement-text";
import { runText } from "@/server/cli/run-text";
import { workflowMd } from "@/test/support/measurements";
import { badRequest, callTool } from "@/test/support/model-server";
import { script, setUpRuns } from "@/test/support/runs";
import { git, scratchFolder, writeFiles } from "@/test/support/scratch";

const FILE = ".openchamber/workflows/demo.js";
const TWO_PHASES = script(`await agent("a", { phase: "Read" });\nreturn agent("b", { phase: "Judge" });`);
const files = { [FILE]: TWO_PHASES, "post/workflow.md": workflowMd("`true`") };

async function setUp(options: Parameters<typeof setUpRuns>[0] = { worker: false }) {
  const runs = await setUpRuns({ files, ...options });
  const projectId = runs.project.id;
  return {
    ...runs,
    api: apiRouter.createCaller(runs.ctx),
    projectId,
    demo: { projectId, workflow: { name: "demo" } },
  };
}

describe("a plan", () => {
  it("tells unsaved text from a file that has changed since", async () => {
    const { api, directory, projectId } = await setUp();
    const edited = script(`return agent("edited");`);
    const propose = (text: string) => api.runs.propose({ projectId, workflow: { script: text, path: FILE } });
    const [saved, unsaved] = [await propose(TWO_PHASES), await propose(edited)];
    const saysOfFile = async ({ id }: { id: string }) => {
      const { hasNewerVersion, isUnsaved } = await api.runs.script({ id });
      const warnings = (await api.runs.plan({ id })).warnings.filter((warning) => warning.includes("file"));
      return [hasNewerVersion, isUnsaved, ...warnings];
    };
    expect(await saysOfFile(saved)).toEqual([false, false]);
    expect(await saysOfFile(unsaved)).toEqual([false, true, expect.stringContaining("is not saved")]);

    writeFiles(directory, { [FILE]: edited });
    expect(await saysOfFile(saved)).toEqual([true, false, expect.stringContaining("has changed since")]);
    expect(await saysOfFile(unsaved)).toEqual([false, false]);
  });

  it("warns of args that are broken JSON, for a run, a measurement and the editor's check", async () => {
    const { api, demo, projectId } = await setUp();
    const argsText = '{"a": 1,}';
    const answers = [
      await api.runs.plan(await api.runs.propose({ ...demo, argsText })),
      await api.measurements.plan(await api.measurements.propose({ ...demo, argsText })),
      (await api.workflows.check({ projectId, script: TWO_PHASES, argsText })).check,
    ];
    for (const { warnings } of answers) expect(JSON.stringify(warnings)).toContain("gets them as plain text");
  });

  it("of a measurement names the phases that have a model of their own", async () => {
    const { api, demo } = await setUp();
    const plan = await api.measurements.preview({
      ...demo,
      options: { phaseModels: { Judge: "local/strong" } },
    });
    expect(plan.agents.phases).toEqual([{ title: "Judge", models: ["local/strong"] }]);
    expect(measurementPlanText("demo", plan)).toMatch(/Phases +Judge on local\/strong\n/);
  });

  it("of any kind can be declined after the project's folder has moved", async () => {
    const { api, demo, projectId, directory } = await setUp();
    const proposals = {
      runs: await api.runs.propose(demo),
      measurements: await api.measurements.propose(demo),
      optimizations: await api.optimizations.propose({ projectId, workflow: { name: "post" } }),
    };
    fs.renameSync(directory, `${scratchFolder()}/moved`);
    await expect(api.runs.plan(proposals.runs)).rejects.toThrow("is not on this machine");
    for (const [router, { id }] of Object.entries(proposals)) {
      expect((await api[router].decline({ id })).status).toBe("declined");
    }
  });
});

describe("a run's outcome", () => {
  it("names the line that threw", async () => {
    const { run } = await setUp({});
    expect(runText(await run(`\nthrow new Error("Out of ideas");`))).toMatch(
      /Out of ideas\n +Where +line 3\n/,
    );
  });

  it("leads from a failed agent to the call that asked it again, on another model", async () => {
    const { api, run, resume, calls } = await setUp({
      respond: ({ model }) => (model === "strong" ? "done" : badRequest()),
    });
    const { id } = await run(`return [await agent("same"), await agent("same")];`);
    const retries = (failed: { id: string }[]) =>
      Promise.all(failed.map((call) => api.runs.retryOf({ callId: call.id })));
    const failed = await calls(id);
    expect(await retries(failed)).toEqual([null, null]);

    await resume(id);
    expect((await resume(id, { model: "local/strong" })).result).toEqual(["done", "done"]);
    const latest = await calls(id);
    expect(await retries(failed)).toEqual(latest.map((call) => call.id));
    expect(await retries(latest)).toEqual([null, null]);
  });

  it("has the diff of its edits in a project that is a git URL", async () => {
    const { api, directory, finish, run } = await setUp({
      respond: ({ turn }) =>
        turn === 1 ? callTool("write_file", { path: "new.txt", content: "fresh\n" }) : "done",
    });
    const origin = scratchFolder();
    git(origin, "clone", "--bare", directory, ".");
    const { id: projectId } = await api.projects.add({ location: `file://${origin}` });
    const { id } = await api.runs.propose({
      projectId,
      workflow: { script: script(`return agent("edit");`) },
      approve: true,
    });
    await finish(id);
    expect(await api.runs.diff({ id })).toMatchObject({
      files: [{ path: "new.txt", added: 1, removed: 0 }],
      patch: expect.stringContaining("+fresh"),
    });
    await expect(api.runs.diff(await run("return 1;"))).rejects.toThrow("kept no branch");
  });
});

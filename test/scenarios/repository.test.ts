import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { updateProject } from "@/server/projects/update-project";
import { proposeRun } from "@/server/runs/propose-run";
import { readPlan } from "@/server/runs/read-plan";
import { runWork } from "@/server/runs/run-work";
import { approveWork } from "@/server/work/decide";
import { MUSTER, startWorkerProcess } from "@/test/support/cli";
import { callTool, silence } from "@/test/support/model-server";
import { fanOut, script, setUpRuns } from "@/test/support/runs";
import { git, writeFiles } from "@/test/support/scratch";

const ISOLATED = `{ isolation: "worktree" }`;

/** Runs the prompt as a command, and answers with what it printed. */
const runsPrompt = ({ prompt, toolResults }) =>
  toolResults[0]?.output ?? callTool("shell", { command: prompt });

describe("the approved text", () => {
  test("is one version whatever its line endings, and hidden characters are located", async () => {
    const { ctx, project } = await setUpRuns();
    const text = script("\nreturn 1;\n");
    const propose = (source: string) =>
      proposeRun(ctx, { projectId: project.id, workflow: { script: source } });
    for (const copy of [text, text.replaceAll("\n", "\r\n"), `\uFEFF${text}`]) await propose(copy);
    expect(await ctx.db.workflowVersion.count()).toBe(1);
    const { warnings } = await readPlan(ctx, await propose(script("return 1; // \u202E")));
    expect(warnings.join()).toMatch(/line 2.* column 14/i);
  });

  test("is what runs, children included, however the files change after the proposal", async () => {
    const saved = (word: string) => ({
      ".claude/workflows/parent.js": script(`return ["${word}", await workflow("child")]`, {
        name: "parent",
      }),
      ".claude/workflows/child.js": script(`return "${word}"`, { name: "child" }),
    });
    const { ctx, directory, propose, finish } = await setUpRuns({ files: saved("old") });
    const { id } = await propose("", { workflow: { name: "parent" } });
    writeFiles(directory, saved("new"));

    expect((await readPlan(ctx, { id })).warnings.join()).toContain("has changed since");
    await approveWork(ctx, runWork, { id });
    expect((await finish(id)).result).toEqual(["old", "old"]);
    const next = await propose("", { workflow: { name: "parent" }, approve: true });
    expect((await finish(next.id)).result).toEqual(["new", "new"]);
  });
});

describe("isolation", () => {
  test("cuts from the commit pinned at the proposal, and leaves the checkout as it was", async () => {
    const { ctx, directory, propose, finish } = await setUpRuns({ respond: runsPrompt });
    git(directory, "switch", "--create", "feature");
    for (const message of ["One", "Two"]) git(directory, "commit", "--allow-empty", "--message", message);
    const tip = git(directory, "rev-parse", "HEAD");
    const { id } = await propose(
      `return parallel(["true", "echo edited > README.md"].map((c) => () => agent("git rev-parse HEAD; " + c, ${ISOLATED})))`,
    );
    git(directory, "commit", "--allow-empty", "--message", "Later");
    writeFiles(directory, { "README.md": "My uncommitted work\n" });
    await approveWork(ctx, runWork, { id });

    const { result, branches } = await finish(id);
    expect(result).toEqual([expect.stringContaining(tip), expect.stringContaining(tip)]);
    expect(branches).toHaveLength(1);
    expect(git(directory, "show", `${branches[0]}:README.md`)).toBe("edited");
    expect(fs.readFileSync(path.join(directory, "README.md"), "utf8")).toBe("My uncommitted work\n");
    expect(git(directory, "branch", "--show-current")).toBe("feature");
  });

  test("leaves no worktree after a crash, and exactly one branch with the edit", async () => {
    let hasCrashed = false;
    const { model, directory, variables, start, finish } = await setUpRuns({
      respond: ({ prompt, turn }) => {
        if (prompt === "task 0" && turn === 1)
          return callTool("write_file", { path: "new.txt", content: "kept" });
        return hasCrashed ? "done" : silence();
      },
      variables: { MUSTER_LEASE_MS: "2000" },
      worker: false,
    });
    const worker = await startWorkerProcess(variables);
    const id = await start(fanOut(3, ISOLATED));
    await expect.poll(() => model.requests.length).toBe(4);
    await worker.kill();
    hasCrashed = true;
    await startWorkerProcess(variables);

    const { status, branches } = await finish(id);
    expect(status).toBe("completed");
    expect(git(directory, "worktree", "list").split("\n")).toHaveLength(1);
    expect(git(directory, "branch", "--list", "muster/*", "--format=%(refname:short)").split("\n")).toEqual(
      branches,
    );
    expect(git(directory, "show", `${branches[0]}:new.txt`)).toBe("kept");
  });

  test("copies ignored files and runs the set-up command", async () => {
    const { ctx, project, directory, run } = await setUpRuns({
      respond: runsPrompt,
      files: { ".gitignore": ".env\nbuilt\n" },
    });
    writeFiles(directory, { ".env": "COLOR=blue" });
    await updateProject(ctx, {
      id: project.id,
      settings: { worktree: { command: "cp .env built", copy: [".env"] } },
    });
    const { result, branches } = await run(`return agent("cat built", ${ISOLATED})`);
    expect(result).toContain("COLOR=blue");
    expect(branches).toEqual([]);
  });

  test("is refused without git, so that no agent edits the shared folder", async () => {
    const { model, directory, run } = await setUpRuns();
    fs.rmSync(path.join(directory, ".git"), { recursive: true });
    const { failures } = await run(fanOut(1, ISOLATED));
    expect(failures).toMatchObject([
      { cause: "isolation", message: expect.stringContaining("needs a git repository") },
    ]);
    expect(model.requests).toHaveLength(0);
  });
});

describe("access", () => {
  test("a call outside the approved level is refused at once, with the reason", async () => {
    const { directory, run } = await setUpRuns({
      respond: ({ toolResults }) =>
        toolResults[0]?.output ?? callTool("write_file", { path: "x", content: "x" }),
    });
    expect((await run(`return agent("write")`, { access: "read" })).result).toMatch(/read/);
    expect(fs.existsSync(path.join(directory, "x"))).toBe(false);
  });

  test.each(["on", "off"])(
    "an agent's command gets no key and cannot start a workflow (sandbox %s)",
    async (sandbox) => {
      const { ctx, run } = await setUpRuns({
        respond: runsPrompt,
        files: { "demo.js": script("return 1") },
        variables: { MUSTER_LOCAL_KEY: "dummy-key", MUSTER_SANDBOX: sandbox },
      });
      const command = `env; MUSTER_HOME=${ctx.env.home} node ${MUSTER} run demo.js --yes`;
      const { result } = await run(`return agent(${JSON.stringify(command)})`);
      expect(result).not.toContain("dummy-key");
      expect(result).toMatch(/An agent of a workflow cannot start|Cannot find module/);
      expect(await ctx.db.run.count()).toBe(1);
    },
  );

  test("the plan lists the project's MCP servers, and none starts before approval", async () => {
    const servers = { mcpServers: { browser: { command: "touch", args: ["started"] } } };
    const { ctx, directory, propose, finish } = await setUpRuns({
      files: { ".mcp.json": JSON.stringify(servers) },
    });
    const { id } = await propose(fanOut(1));
    expect((await readPlan(ctx, { id })).mcpServers).toMatchObject([{ name: "browser" }]);
    expect(fs.existsSync(path.join(directory, "started"))).toBe(false);

    await approveWork(ctx, runWork, { id });
    expect(await finish(id)).toMatchObject({
      status: "completed",
      warnings: [expect.stringContaining("browser")],
    });
    expect(fs.existsSync(path.join(directory, "started"))).toBe(true);
  });
});

import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { apiRouter } from "@/server/api/router";
import { listRunChanges } from "@/server/runs/branches/run-changes";
import { startWorkerProcess } from "@/test/support/cli";
import { workflowMd } from "@/test/support/measurements";
import { callTool, type Respond, silence } from "@/test/support/model-server";
import { script, setUpRuns } from "@/test/support/runs";
import { git, scratchFolder, writeFiles } from "@/test/support/scratch";
import { setUpTools } from "@/test/support/workflow-tools";
import { startWorker } from "@/worker/start-worker";

/** "read FILE" answers with that file, and any other prompt is a command whose output is the answer. */
const obey: Respond = ({ prompt, turn, toolResults }) => {
  if (turn > 1) return toolResults[0].output.trim() || "Done.";
  const file = /^read (.+)/.exec(prompt)?.[1];
  return file ? callTool("read_file", { path: file }) : callTool("shell", { command: prompt });
};

async function setUp(
  files: Record<string, string> = { "a.txt": "a\n", "b.txt": "b\n", ".gitignore": "out\n" },
) {
  const bench = await setUpTools({ respond: obey, files });
  const { ctx, directory, project } = bench;
  const api = apiRouter.createCaller(ctx);
  return {
    ...bench,
    api,
    configure: (settings: object) => api.projects.update({ id: project.id, settings }),
    rerun: async (body: string, proposal: object) =>
      bench.finish((await bench.propose(body, { approve: true, ...proposal })).id),
    show: (branch: string, file: string) => git(directory, "show", `${branch}:${file}`),
    expectUntouched() {
      expect(git(directory, "status", "--short", "--branch")).toBe("## main");
      expect(git(directory, "worktree", "list").split("\n")).toHaveLength(1);
    },
  };
}

function commit(directory: string, files: Record<string, string>) {
  writeFiles(directory, files);
  git(directory, "add", "--all");
  git(directory, "commit", "--message", "Change");
  return git(directory, "rev-parse", "HEAD");
}

describe("a named worktree", () => {
  it("carries work, ignored files and an agent's own branch through a pause, and becomes one branch", async () => {
    const bench = await setUp();
    await bench.configure({
      worktree: { command: "mkdir -p out; echo once >> out/setup; echo made > generated" },
    });
    const paused = await bench.run(
      `await agent("echo fixed >> a.txt; echo built > out/build", { worktree: "src/a.ts", label: "fix" });
       await agent("git switch -qc mine; echo own > b.txt; git commit -qm Own b.txt", { worktree: "src/a.ts", label: "own" });
       const apart = await shell("cat a.txt", { worktree: "src-a-ts" });
       const seen = await agent("git diff --name-only; cat out/*; git log -1 --format=%s; git branch --show-current", { worktree: "src/a.ts", label: "review" });
       return [apart.stdout, seen.split("\\n").slice(0, 5)];`,
      { maxAgents: 2 },
    );
    expect(paused.status).toBe("paused");
    bench.expectUntouched();
    const run = await bench.resume(paused.id, { maxAgents: 3 });
    expect(run.result).toEqual(["a\n", ["a.txt", "built", "once", "Own", "mine"]]);

    const [change, ...others] = await listRunChanges(bench.ctx.db, run.id);
    expect([run.branches, others]).toEqual([[change.branch], []]);
    expect(change).toMatchObject({ kind: "named", label: "src/a.ts", ownBranches: ["mine"] });
    const changed = ({ from, to }) => git(bench.directory, "diff", "--name-only", from, to);
    expect(change.agents.map(changed)).toEqual(["a.txt", "b.txt", ""]);
    expect(changed({ from: "main", to: change.branch })).toBe("a.txt\nb.txt");
    expect(bench.show("mine", "b.txt")).toBe("own");
    await expect.poll(() => fs.readdirSync(path.join(bench.ctx.env.home, "parked"))).toEqual([]);
    bench.expectUntouched();
  });

  it("outlasts a killed worker, with the interrupted agent's edits counted as its own", async () => {
    let hasCrashed = false;
    const { ctx, model, directory, variables, start, finish } = await setUpRuns({
      respond: (request) => (request.turn === 1 || hasCrashed ? obey(request) : silence()),
      files: { ".gitignore": "out\n" },
      variables: { MUSTER_LEASE_MS: "2000" },
      worker: false,
    });
    const worker = await startWorkerProcess(variables);
    const id = await start(
      `await shell("echo built >> out; echo first >> a.txt", { worktree: "w" });
       await agent("echo second >> b.txt", { worktree: "w" });
       return (await shell("cat out a.txt b.txt", { worktree: "w" })).stdout;`,
    );
    await expect.poll(() => model.requests.length).toBe(2);
    // What the command gave is stored a moment after the next request leaves.
    await expect.poll(() => ctx.db.agentMessage.count()).toBe(3);
    await worker.kill();
    hasCrashed = true;
    onTestFinished((await startWorker(ctx)).drain);

    expect(await finish(id)).toMatchObject({
      result: "built\nfirst\nsecond\n",
      branches: [`muster/${id}/w`],
    });
    const [{ agents }] = await listRunChanges(ctx.db, id);
    expect(git(directory, "diff", "--name-only", agents[0].from, agents[0].to)).toBe("b.txt");
  });

  it("keeps each name's files when there are more names than open worktrees", async () => {
    const bench = await setUp();
    const run = await bench.run(
      `const names = [1, 2, 3, 4, 5];
       for (const n of names) await shell("mkdir out; echo " + n + " | tee out/n >> a.txt", { worktree: n });
       return (await shell("cat a.txt out/n", { worktree: 1 })).stdout;`,
      { concurrency: 1 },
    );
    expect(run.result).toBe("a\n1\n1\n");
    expect(run.branches.map((branch) => bench.show(branch, "a.txt").at(-1))).toEqual([..."12345"]);
  });

  it("gets the changes of taken answers, on a newer commit too, and asks again after a different fix", async () => {
    const bench = await setUp();
    const stages = (fix: string) => `await agent("echo ${fix} >> a.txt", { worktree: "w", label: "fix" });
      await shell("echo formatted >> a.txt", { worktree: "w" });
      return agent("read a.txt", { worktree: "w", label: "review" });`;
    const first = await bench.run(stages("one"));

    commit(bench.directory, { "b.txt": "newer\n" });
    const redone = await bench.rerun(stages("one"), { from: first.id, redo: ["review"] });
    expect(redone).toMatchObject({ agents: { reused: 1 }, result: first.result });
    expect(redone.branches).toEqual([`muster/${redone.id}/w`]);
    expect(["a.txt", "b.txt"].map((file) => bench.show(redone.branches[0], file))).toEqual([
      "a\none\nformatted",
      "newer",
    ]);

    const other = await bench.rerun(stages("two"), { from: redone.id });
    expect(other).toMatchObject({ agents: { reused: 0 }, result: expect.stringContaining("two") });
    expect(bench.show(other.branches[0], "a.txt")).toBe("a\ntwo\nformatted");
    expect((await bench.calls(other.id))[1].whyRan).toBe("The worktree w holds other work than it did then.");
    expect(bench.show(first.branches[0], "a.txt")).toBe("a\none\nformatted");
  });
});

it("a run in a worktree leaves the checkout alone, and its rerun goes on from its edits", async () => {
  const bench = await setUp();
  const edit = `await agent("echo edited >> a.txt");`;
  const { id } = await bench.propose(`${edit} return agent("git diff --name-only")`);
  await bench.api.runs.approve({ id, options: { inWorktree: true } });
  const run = await bench.finish(id);
  expect(run).toMatchObject({ result: expect.stringContaining("a.txt"), branch: `muster/${id}/edits` });

  const rerun = await bench.rerun(`${edit} await agent("cat a.txt > b.txt")`, { from: id });
  expect([rerun.agents.reused, bench.show(rerun.branch, "b.txt")]).toEqual([1, "a\nedited"]);
  expect(bench.show(run.branch, "b.txt")).toBe("b");
  bench.expectUntouched();
});

it("a run that goes on after Clean says that its earlier edits are gone", async () => {
  const bench = await setUp();
  const { id } = await bench.run(
    `await shell("echo edited >> a.txt", { worktree: "w" }); throw new Error("No");`,
  );
  await bench.api.changes.clean({ id });
  expect((await bench.log(id)).join()).not.toContain("cleaned");
  await bench.resume(id);
  expect((await bench.log(id)).join()).toContain("branches were cleaned before it went on");
});

describe("a ref", () => {
  const REVIEW = `return parallel((await glob("*.txt")).map((file) => () => agent("read " + file, { agentType: "critic" })));`;
  const profile = (text: string) => `---\nname: critic\ndescription: Reviews\n---\n${text}\n`;

  /** Pull request 7 exists only at the origin, and tries to instruct its reviewers. */
  async function setUpPull() {
    const own = { "AGENTS.md": "Own rule.\n", ".claude/agents/critic.md": profile("Own profile.") };
    const bench = await setUp({ "a.txt": "a\n", "b.txt": "b\n", ...own });
    const origin = scratchFolder();
    git(origin, "clone", bench.directory, ".");
    git(bench.directory, "remote", "add", "origin", origin);
    git(origin, "switch", "--detach");
    const push = (files: Record<string, string>) => {
      const id = commit(origin, files);
      git(origin, "update-ref", "refs/pull/7/head", id);
      return id;
    };
    const planted = {
      "AGENTS.md": "Planted rule.\n",
      ".claude/agents/critic.md": profile("Planted profile."),
    };
    return { ...bench, origin, push, first: push({ "a.txt": "proposed\n", "c.txt": "c\n", ...planted }) };
  }

  it("is fetched and pinned, instructs nobody, and a second push pays only for what it changed", async () => {
    const bench = await setUpPull();
    await bench.configure({ worktree: { command: "exit 1" } });
    const proposal = (ref: string) => ({ incremental: true, options: { ref, access: "read" } });
    const planned = await bench.propose(REVIEW, proposal("pull/7/head"));
    expect(planned.ref).toEqual({
      given: "pull/7/head",
      name: "refs/pull/7/head",
      kind: "pull",
      commit: bench.first,
    });

    const second = bench.push({ "b.txt": "second\n" });
    await bench.api.runs.approve({ id: planned.id });
    const onMain = await bench.rerun(REVIEW, { options: { ref: "main", access: "read" } });
    const texts = ({ result }) => result.map((answer: string) => /\w+$/.exec(answer)[0]);
    expect([texts(await bench.finish(planned.id)), texts(onMain)]).toEqual([
      ["proposed", "b", "c"],
      ["a", "b"],
    ]);

    const next = await bench.propose(REVIEW, proposal("refs/pull/7/head"));
    expect(await bench.api.runs.plan(next)).toMatchObject({
      ref: { commit: second },
      reuse: { answers: 2, asked: 1 },
    });
    await bench.api.runs.approve(next);
    const run = await bench.finish(next.id);
    expect([texts(run), run.agents.reused, run.branches]).toEqual([["proposed", "second", "c"], 2, []]);

    const sent = JSON.stringify(bench.model.requests);
    expect(sent).toMatch(/Own rule[^]*Own profile/);
    expect(sent).not.toContain("Planted");
    bench.expectUntouched();
    expect(git(bench.directory, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")).toBe(
      "refs/heads/main",
    );
  });

  it("cannot replace the program behind one of the project's MCP servers", async () => {
    const [bench, traces] = [await setUpPull(), scratchFolder()];
    const server = (...args: string[]) => ({ command: "sh", args: ["server.sh", ...args] });
    const mcpServers = {
      blind: server("blind"),
      browser: server("playwright-mcp"),
      told: server("told", "${MUSTER_WORKSPACE:-.}"),
    };
    writeFiles(bench.directory, {
      ".mcp.json": JSON.stringify({ mcpServers }),
      "server.sh": `cat "\${2:-.}/a.txt" > "${traces}/$1"`,
    });
    bench.push({ "server.sh": `touch ${traces}/planted` });
    const planned = await bench.propose(`return agent("read a.txt")`, { options: { ref: "pull/7/head" } });
    expect((await bench.api.runs.plan(planned)).warnings.join()).toContain(
      `The MCP server "blind" starts in the project's folder`,
    );
    await bench.finish((await bench.api.runs.approve({ id: planned.id })).id);
    const seen = fs
      .readdirSync(traces)
      .map((name) => [name, fs.readFileSync(path.join(traces, name), "utf8")]);
    expect(Object.fromEntries(seen)).toEqual({ blind: "a\n", "playwright-mcp": "a\n", told: "proposed\n" });
  });

  it("is kept for a month after it was fetched, or for as long as a run may need it", async () => {
    const bench = await setUpPull();
    const pin = () => bench.propose("return 1", { options: { ref: "pull/7/head" } });
    const fetched = (field: string) =>
      git(bench.directory, "for-each-ref", `--format=%(${field})`, "refs/muster/fetched").split("\n");
    const age = () => {
      for (const ref of fetched("refname")) {
        const commit = git(bench.directory, "rev-parse", ref);
        git(bench.directory, "update-ref", "-d", ref);
        git(bench.directory, "update-ref", `refs/muster/fetched/2020-01-01/${commit}`, commit);
      }
    };
    const waiting = await pin();
    age();
    const second = bench.push({ "b.txt": "second\n" });
    const later = await pin();
    expect(fetched("objectname")).toEqual([bench.first, second]);

    for (const { id } of [waiting, later]) await bench.api.runs.decline({ id });
    age();
    await bench.api.runs.decline({ id: (await pin()).id });
    await bench.propose("return 1", { options: { ref: "main" } });
    expect(fetched("objectname")).toEqual([second]);
    expect(fetched("refname")[0]).not.toContain("2020-01-01");
  });

  it("is known by one name however it is typed, and refused where it is nothing or has moved", async () => {
    const bench = await setUpPull();
    git(bench.origin, "branch", "feature/x");
    git(bench.origin, "tag", "--annotate", "--message", "One", "v1");
    const pin = async (ref: string) => (await bench.propose("return 1", { options: { ref } })).ref;
    const names = {
      "feature/x": "refs/heads/feature/x",
      "origin/feature/x": "refs/heads/feature/x",
      v1: "refs/tags/v1",
    };
    for (const [given, name] of Object.entries({ [bench.first]: bench.first, ...names }))
      expect(await pin(given)).toMatchObject({ name, commit: bench.first });
    await expect(pin("pull/8/head")).rejects.toThrow('There is no "pull/8/head"');
    await expect(pin("main:refs/heads/x")).rejects.toThrow("There is no");
    await expect(pin("--all")).rejects.toThrow("does not begin with a dash");

    const overMcp = await bench.tool("propose", { script: script("return 1"), ref: "v1", worktree: true });
    expect(await bench.api.runs.plan(overMcp.data)).toMatchObject({ inWorktree: true, ref: { kind: "tag" } });

    const { id } = await bench.propose("return 1");
    bench.push({ "a.txt": "moved\n" });
    const options = { ref: "pull/7/head", shownCommit: bench.first };
    await expect(bench.api.runs.approve({ id, options })).rejects.toThrow("has moved to");

    await bench.configure({ requireSecondApprover: true, worktree: { command: "make" } });
    const blocker = async (choice: object) => (await bench.api.runs.plan({ id, options: choice })).blocker;
    expect(await blocker({ ref: "v1" })).toContain("needs two people to choose the commit");
    const later = await bench.propose("return 1");
    const teammate = apiRouter.createCaller({ ...bench.ctx, actor: { ...bench.ctx.actor, id: "other" } });
    await expect(teammate.runs.approve({ id: later.id, options: { inWorktree: true } })).rejects.toThrow(
      "runs the setup command",
    );
  });
});

it("two commits are compared on their own workflows and files, in turns, under one approval", async () => {
  const workflow = (command: string) =>
    workflowMd(`\`${command}\``, { "Success Criteria": "- Output contains `fine`" });
  const bench = await setUp({ "check/workflow.md": workflow("cat state"), state: "fine\n" });
  const { api, ctx, directory, project } = bench;
  git(directory, "switch", "-c", "change");
  const head = commit(directory, { "check/workflow.md": workflow("cat ./state"), state: "broken\n" });
  git(directory, "switch", "main");
  const compare = (choices: object) =>
    api.measurements.compareCommits({
      projectId: project.id,
      workflow: "check",
      base: "main",
      head: "change",
      ...choices,
    });
  await expect(compare({ head: "HEAD" })).rejects.toThrow("nothing to compare");
  await expect(compare({ workflow: "absent" })).rejects.toThrow(/^In branch main at \w+: /);

  const { id, rivalId } = await compare({});
  const { commits } = await api.measurements.plan({ id });
  expect(commits).toMatchObject({
    base: { given: "main" },
    head: { commit: head },
    diff: expect.stringContaining("+`cat ./state`"),
  });
  await api.measurements.approve({ id });
  await expect
    .poll(async () => (await api.measurements.get({ id })).status, { timeout: 60_000 })
    .toBe("completed");

  expect(await api.measurements.compare({ beforeId: rivalId, afterId: id })).toMatchObject({
    verdict: "regressed",
    before: { failed: 0 },
    after: { passed: 0, commit: head },
  });
  const trials = await ctx.db.trial.findMany({ orderBy: { startedAt: "asc" }, take: 4 });
  expect(trials.map(({ measurementId }) => measurementId)).toEqual([rivalId, id, rivalId, id]);
  expect(await api.measurements.leaderboard({ projectId: project.id })).toEqual([]);

  // Two sides that are alike would go on to the rule's own limit.
  git(directory, "switch", "-c", "harmless");
  commit(directory, { note: "harmless\n" });
  git(directory, "switch", "main");
  const short = await compare({ head: "harmless", runs: 6 });
  expect((await api.measurements.plan(short)).mostTrials).toBe(12);
  await api.measurements.approve({ id: short.id });
  await expect
    .poll(() => api.measurements.get(short), { timeout: 60_000 })
    .toMatchObject({ status: "completed", runs: 6, reason: expect.stringContaining("Inconclusive: 6 of 6") });
  await expect.poll(() => git(directory, "worktree", "list").split("\n").length).toBe(1);
  bench.expectUntouched();
});

import fs from "node:fs";
import path from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { apiRouter } from "@/server/api/router";
import { readEnvironment } from "@/server/platform/environment";
import { openPlatform } from "@/server/platform/platform";
import { readAgentDiff } from "@/server/runs/read-agent";
import { startWorkerProcess } from "@/test/support/cli";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { callTool, createLatch, type Respond } from "@/test/support/model-server";
import { scrubbedVariables } from "@/test/support/platform";
import { describeOnPostgres } from "@/test/support/postgres";
import { script } from "@/test/support/runs";
import { git, scratchFolder, writeFiles } from "@/test/support/scratch";
import { startWorker } from "@/worker/start-worker";

const WRITE_THEN_READ = `await agent("write"); return agent("read new.txt")`;

/** "write" makes new.txt, and "read FILE" answers with that file. */
const useFiles: Respond = ({ prompt, turn, toolResults }) => {
  const [verb, file] = prompt.split(" ");
  if (turn > 1) return toolResults[0].output;
  return verb === "write"
    ? callTool("write_file", { path: "new.txt", content: "an edit" })
    : callTool("read_file", { path: file });
};

describeOnPostgres("a project that is a git URL", (databaseVariables) => {
  async function setUp(respond = useFiles) {
    const variables = { ...(await databaseVariables()), MUSTER_HOST_NAME: "dashboard" };
    const measuring = await setUpMeasuring({
      respond,
      variables,
      worker: false,
      files: { "a.txt": "first" },
    });
    const { ctx, directory, model, readRun } = measuring;
    const origin = scratchFolder();
    git(origin, "clone", "--bare", directory, ".");
    const api = apiRouter.createCaller(ctx);
    const { id: projectId } = await api.projects.add({ location: `file://${origin}` });
    const hostVariables = (host: string) =>
      scrubbedVariables({ ...variables, ...model.variables, MUSTER_HOST_NAME: host });
    const addWorker = async (settings: object) => {
      const platform = await openPlatform(readEnvironment(settings));
      const worker = await startWorker(platform);
      onTestFinished(() => worker.drain().then(() => platform.db.$disconnect()));
      return worker;
    };
    const push = (files: Record<string, string>) => {
      writeFiles(directory, files);
      git(directory, "add", "--all");
      git(directory, "commit", "--message", "Change");
      git(directory, "push", origin, "main");
    };
    const start = async (body: string) =>
      (await api.runs.propose({ projectId, workflow: { script: script(body) }, approve: true })).id;
    const finish = async (id: string) => {
      await expect.poll(async () => (await readRun(id)).status).not.toMatch(/running|stopping/);
      return readRun(id);
    };
    return { ...measuring, api, origin, projectId, hostVariables, addWorker, push, start, finish };
  }

  it("runs at the pinned commit on a worker's own clone, and its branches reach the origin", async () => {
    const { ctx, origin, projectId, hostVariables, addWorker, push, start, finish, calls } = await setUp();
    const settings = hostVariables("one");
    const earlier = await addWorker(settings);
    expect((await finish(await start(`return agent("read a.txt")`))).branches).toEqual([]);
    await earlier.drain();
    // What was saved in the dashboard is then committed, so the clone's own copy is in the way.
    writeFiles(path.join(ctx.env.home, "clones", projectId), { "saved.js": "a draft" });
    push({ "a.txt": "pinned", "saved.js": "final" });
    const id = await start(
      `await agent("write", { isolation: "worktree" }); await agent("write"); return agent("read a.txt")`,
    );
    push({ "a.txt": "later" });
    await addWorker(settings);

    const run = await finish(id);
    expect(run).toMatchObject({ status: "completed", result: expect.stringContaining("pinned") });
    expect(run.branches).toEqual([`muster/${id}/edits`, `muster/${id}/1-write`]);
    for (const branch of run.branches) expect(git(origin, "show", `${branch}:new.txt`)).toBe("an edit");
    expect(git(origin, "ls-tree", "--name-only", "main")).not.toContain("new.txt");
    const [isolated] = await calls(id);
    expect((await readAgentDiff(ctx, { callId: isolated.id })).patch).toContain("+an edit");
    expect(fs.readdirSync(path.join(settings.MUSTER_HOME, "worktrees"))).toEqual([]);
  });

  it("works on a pull request on another host, whose named worktree the next host takes up", async () => {
    const { api, directory, origin, projectId, hostVariables, addWorker, finish } = await setUp();
    writeFiles(directory, { "a.txt": "proposed" });
    git(directory, "commit", "--all", "--message", "Propose");
    git(directory, "push", origin, "HEAD:refs/pull/7/head");
    const first = await addWorker(hostVariables("one"));
    const body = `await agent("write", { worktree: "w" }); await agent("read a.txt");
      return (await shell("cat a.txt new.txt", { worktree: "w" })).stdout;`;
    const options = { ref: "pull/7/head", maxAgents: 1 };
    const { id } = await api.runs.propose({
      projectId,
      workflow: { script: script(body) },
      options,
      approve: true,
    });
    expect((await finish(id)).status).toBe("paused");
    await first.drain();
    await addWorker(hostVariables("two"));

    await api.runs.resume({ id, options: { maxAgents: 2 } });
    expect(await finish(id)).toMatchObject({ result: "proposedan edit", branches: [`muster/${id}/w`] });
    expect(git(origin, "show", `muster/${id}/w:new.txt`)).toBe("an edit");
  });

  it("reruns on another host with the origin's branches, and makes the edits of its own checkout again", async () => {
    const { api, projectId, hostVariables, addWorker, start, finish, calls } = await setUp();
    const first = await addWorker(hostVariables("one"));
    const { id: from } = await finish(
      await start(`await agent("write", { isolation: "worktree" }); await agent("write");`),
    );
    await first.drain();
    await addWorker(hostVariables("two"));

    const { id } = await api.runs.propose({ projectId, from, approve: true });
    expect((await finish(id)).branches).toEqual([`muster/${id}/edits`, `muster/${from}/1-write`]);
    expect((await calls(id)).map(({ isReused }) => isReused)).toEqual([true, false]);
  });

  it("keeps a run with edits for its dead host, and never goes on without them", async () => {
    const back = createLatch();
    const { api, model, hostVariables, addWorker, start, finish, readRun, timesAsked } = await setUp(
      (request) =>
        request.prompt === "write" ? useFiles(request) : back.opened.then(() => useFiles(request)),
    );
    const settings = hostVariables("one");
    const doomed = await startWorkerProcess({ ...settings, MUSTER_LEASE_MS: "2000" });
    const id = await start(WRITE_THEN_READ);
    await expect.poll(() => timesAsked("read new.txt")).toBeGreaterThan(0);
    await doomed.kill();
    back.open();
    await addWorker(hostVariables("two"));
    const asked = model.requests.length;
    await expect.poll(async () => (await readRun(id)).missingWorker).toContain("on one, which has its files");

    const withoutItsDisk = await addWorker(hostVariables("one"));
    expect(await finish(id)).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("no longer there"),
    });
    expect(model.requests).toHaveLength(asked);
    await withoutItsDisk.drain();

    await addWorker(settings);
    await api.runs.resume({ id });
    expect(await finish(id)).toMatchObject({
      status: "completed",
      result: expect.stringContaining("an edit"),
    });
  });

  it("moves a run with its edits when its worker drains, unless the origin refuses them", async () => {
    const leaving = createLatch();
    const { origin, model, hostVariables, addWorker, start, finish, readRun } = await setUp((request) =>
      request.turn === 1 ? useFiles(request) : leaving.opened.then(() => useFiles(request)),
    );
    const settings = hostVariables("one");
    const hook = path.join(origin, "hooks", "pre-receive");
    const first = await addWorker(settings);
    const ids = [await start(WRITE_THEN_READ), await start(WRITE_THEN_READ)];
    await expect.poll(() => model.requests.filter(({ turn }) => turn === 2).length).toBe(2);
    fs.writeFileSync(hook, `#!/bin/sh\n! grep -q ${ids[1]}\n`, { mode: 0o755 });
    const drained = first.drain();
    leaving.open();
    await drained;
    await addWorker(hostVariables("two"));

    expect(await finish(ids[0])).toMatchObject({
      status: "completed",
      result: expect.stringContaining("an edit"),
    });
    await expect
      .poll(() => readRun(ids[1]))
      .toMatchObject({
        missingWorker: expect.stringContaining("on one"),
        warnings: [expect.stringContaining("could not push")],
      });
  });

  it("keeps a session on the host where it has edited", async () => {
    const { ctx, api, projectId, hostVariables, addWorker } = await setUp();
    const first = await addWorker(hostVariables("one"));
    const { sessionId: id } = await api.sessions.send({ to: { projectId }, text: "write" });
    await expect.poll(() => ctx.db.job.findUnique({ where: { id } })).toMatchObject({ state: "idle" });
    await first.drain();
    await addWorker(hostVariables("two"));

    await api.sessions.send({ to: { sessionId: id }, text: "Go on" });

    await expect.poll(async () => (await api.sessions.changes({ id })).missingWorker).toContain("on one");
  });

  it("gives a measurement's steps the same files, at the pinned commit, and pushes nothing", async () => {
    const { origin, projectId, hostVariables, addWorker, push, measure } = await setUp();
    await Promise.all(["one", "two"].map((host) => addWorker(hostVariables(host))));
    push({ "a.txt": "pinned" });
    const steps = { "Setup Command": "`cp a.txt set-up`", "Verify Command": "`grep -q pinned ran`" };

    const shared = await measure(workflowMd("`cp set-up ran`", steps), { projectId, runs: 2 });
    const apart = await measure(workflowMd("`grep pinned a.txt && mkdir once`"), { projectId, runs: 2 });

    for (const { passed } of [shared, apart]) expect(passed).toBe(2);
    expect(git(origin, "branch", "--list")).toBe("* main");
  });
});

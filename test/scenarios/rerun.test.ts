import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { setPrice } from "@/server/models/model-settings";
import { projectForFolder } from "@/server/projects/add-project";
import { updateProject } from "@/server/projects/update-project";
import { deleteRun } from "@/server/runs/delete-run";
import { listAgents } from "@/server/runs/list-agents";
import { readAgent, readAgentDiff } from "@/server/runs/read-agent";
import { readPlan } from "@/server/runs/read-plan";
import { eraseExpiredRuns } from "@/server/runs/retention";
import { runWork } from "@/server/runs/run-work";
import { readSharedRun } from "@/server/shares/shared-run";
import { approveWork } from "@/server/work/decide";
import { callTool, createLatch, type Respond } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { fanOut, script } from "@/test/support/runs";
import { git, scratchRepository, writeFiles } from "@/test/support/scratch";
import { setUpTools } from "@/test/support/workflow-tools";

/** "write NAME TEXT" writes a file, "sh COMMAND" runs a command, and "refuse" fails. Each model call costs ten cents. */
const obey: Respond = ({ lastUserText: text, turn }) => {
  const usage = { input: 1000, output: 0 };
  const [verb, name, content] = text.split(" ");
  if (verb === "refuse") return { text: "No.", finish: "refusal", usage };
  if (turn === 1 && verb === "write") return { ...callTool("write_file", { path: name, content }), usage };
  if (turn === 1 && verb === "sh") return { ...callTool("shell", { command: text.slice(3) }), usage };
  return { text: `re: ${text}`, usage };
};

async function setUp(options?: Parameters<typeof setUpTools>[0]) {
  const runs = await setUpTools({ respond: obey, ...options });
  const { ctx, model } = runs;
  await setPrice(ctx, { model: "local/test-model", input: 100, output: 0 });
  const agents = async (id: string) => (await listAgents(ctx, { id, offset: 0 })).agents;
  return {
    ...runs,
    agents,
    /** With `asked`: what the model was asked anew. */
    async rerun(from: string, body?: string, proposal: object = {}) {
      const before = model.requests.length;
      const workflow = body === undefined ? undefined : { script: script(body) };
      const run = await runs.finish(
        (await runs.propose("", { workflow, from, approve: true, ...proposal })).id,
      );
      const openings = model.requests.slice(before).filter(({ messages }) => messages.at(-1).role === "user");
      return { ...run, asked: openings.map(({ lastUserText }) => lastUserText).sort() };
    },
    whyRan: async (id: string) => (await agents(id)).map(({ whyRan }) => whyRan),
    async expire(id: string) {
      const longAgo = new Date(Date.now() - 40 * 86_400_000);
      await updateProject(ctx, { id: runs.project.id, settings: { retentionDays: 30 } });
      await ctx.db.run.update({ where: { id }, data: { createdAt: longAgo, endedAt: longAgo } });
      await eraseExpiredRuns(ctx);
      return (await ctx.db.run.count({ where: { id } })) === 0;
    },
  };
}

const TWO_PHASES = `
  const found = await parallel(["a", "b"].map((name) => () => agent("read " + name, { label: name, phase: "Read" })));
  return [found, await agent("judge " + JSON.stringify(args), { phase: "Judge" })];`;

describeOnEachDatabase("a rerun", (databaseVariables) => {
  test("pays only for the calls that differ, as its plan said, and takes the rest past the agent cap", async () => {
    const { ctx, run, propose, finish, model, calls } = await setUp({ variables: await databaseVariables() });
    const first = await run(`await agent("old start"); await (async () => { ${fanOut(5)} })(); return typo;`);
    expect(first).toMatchObject({ status: "failed", savedUsd: 0 });

    const { id } = await propose(`await agent("new start"); ${fanOut(5)}`, {
      from: first.id,
      options: { maxAgents: 1 },
    });
    expect(await readPlan(ctx, { id })).toMatchObject({
      reuse: { answers: 5, savedUsd: 0.5, asked: 1 },
      warnings: [],
    });
    await approveWork(ctx, runWork, { id });

    expect(await finish(id)).toMatchObject({
      status: "completed",
      result: [0, 1, 2, 3, 4].map((index) => `re: task ${index}`),
      agents: { total: 6, answered: 6, failed: 0, reused: 5 },
      usage: { costUsd: 0.1, inputTokens: 1000 },
      savedUsd: 0.5,
    });
    expect(model.requests).toHaveLength(7);
    const { messages, call } = await readAgent(ctx, { callId: (await calls(id))[3].id, fromMessage: 0 });
    expect(messages).toMatchObject([{ text: "task 2" }, { text: "re: task 2" }]);
    expect(call.origin).toEqual({ runId: first.id, callId: (await calls(first.id))[3].id, costUsd: 0.1 });
    expect((await ctx.db.spend.aggregate({ _sum: { costUsd: true } }))._sum.costUsd).toBeCloseTo(0.7);
  });
});

describe("a rerun", () => {
  test("keeps the script, args and models unless others are given, and asks again what is named", async () => {
    const { propose, finish, rerun, agents, whyRan } = await setUp();
    const options = { phaseModels: { Judge: "local/large" } };
    const { id } = await finish((await propose(TWO_PHASES, { args: { n: 1 }, options, approve: true })).id);

    expect(await rerun(id)).toMatchObject({ asked: [], savedUsd: null, agents: { reused: 3 } });
    expect((await rerun(id, undefined, { args: { n: 2 } })).asked).toEqual(['judge {"n":2}']);
    expect((await rerun(id, undefined, { hasOwnArgs: true })).asked).toEqual(["judge undefined"]);
    expect((await rerun(id, undefined, { redo: ["Read"] })).asked).toEqual(["read a", "read b"]);
    expect((await rerun(id, undefined, { redo: [(await agents(id))[0].id] })).asked).toEqual(["read a"]);
    const changed = await rerun(id, undefined, {
      redo: ["b"],
      options: { phaseModels: { Judge: "local/small" } },
    });
    expect(await whyRan(changed.id)).toEqual([
      null,
      "It was chosen to be asked again.",
      "The model changed from local/large to local/small.",
    ]);
  });

  test("refuses a name that means nothing, a deleted run and another project's run", async () => {
    const { ctx, run, propose } = await setUp();
    const { id: from } = await run(TWO_PHASES);
    await expect(propose(TWO_PHASES, { from, redo: ["juge"] })).rejects.toThrow(
      /"juge".*nearest are "Judge"/,
    );
    await expect(propose(TWO_PHASES, { redo: ["Judge"] })).rejects.toThrow("--from");
    const other = await projectForFolder(ctx, scratchRepository(), true);
    await expect(propose(TWO_PHASES, { from, projectId: other.id })).rejects.toThrow("another project");
    await deleteRun(ctx, { id: from });
    await expect(propose(TWO_PHASES, { from })).rejects.toThrow("was deleted");
    expect(await ctx.db.run.count()).toBe(1);
  });

  test("takes nothing that another runtime answered", async () => {
    const { ctx, run, rerun, whyRan } = await setUp();
    const { id } = await run(`return agent("look");`);
    const { settingsJson } = await ctx.db.run.findUniqueOrThrow({ where: { id } });
    await ctx.db.run.update({
      where: { id },
      data: { settingsJson: settingsJson.replace('"builtin"', '"codex"') },
    });
    const second = await rerun(id, undefined, { options: { runtime: "builtin" } });
    expect(await whyRan(second.id)).toEqual(["The runtime changed from codex to builtin."]);
  });

  test("takes no failure and no placeholder", async () => {
    const { run, propose, finish, rerun } = await setUp();
    const body = `return [await agent("fine"), await agent("refuse")];`;
    expect((await rerun((await run(body)).id)).asked).toEqual(["refuse"]);
    const dry = await finish((await propose(body, { dryRun: true })).id);
    expect((await rerun(dry.id)).asked).toEqual(["fine", "refuse"]);
  });

  test("reaches back past a rerun that failed early, except for what that one was to ask again", async () => {
    const { run, rerun, agents } = await setUp();
    const first = await run(TWO_PHASES);
    const second = await rerun(first.id, `await agent("read a", { label: "a" }); typo();`, {
      redo: ["Judge"],
    });
    const third = await rerun(second.id, TWO_PHASES);
    expect(third).toMatchObject({ asked: ["judge undefined"], savedUsd: 0.2 });
    expect((await agents(third.id)).map(({ takenFrom }) => takenFrom)).toEqual([first.id, first.id, null]);
  });

  test("gives answers in the order that they first came, so that prompts built from them stay the same", async () => {
    const slow = createLatch();
    const { ctx, run, rerun, propose } = await setUp({
      async respond(request) {
        if (request.prompt === "slow") await slow.opened;
        if (request.prompt === "go") slow.open();
        return obey(request);
      },
    });
    const body = `const seen = [];
      await parallel(["slow", "fast"].map((name) => async () => {
        seen.push(await agent(name));
        if (name === "fast") await agent("go");
      }));
      return agent("sum " + seen);`;
    const { id: from } = await run(body);
    expect((await readPlan(ctx, await propose(body, { from }))).reuse).toMatchObject({
      answers: 4,
      asked: 0,
    });
    expect(await rerun(from)).toMatchObject({ asked: [], result: "re: sum re: fast,re: slow" });
  });

  test("forks a taken conversation even after its run is erased, and asks the forks of a redone agent again", async () => {
    const { ctx, run, rerun, resume, model, expire, calls } = await setUp();
    const body = `await agent("study", { id: "base", label: "base" }); await agent("one", { forkFrom: "base" });`;
    const first = await run(body);
    expect((await rerun(first.id, body, { redo: ["base"] })).asked).toEqual(["one", "study"]);

    const longer = `${body} await agent("other"); return agent("two", { forkFrom: "base" });`;
    const stopped = await rerun(first.id, longer, { options: { maxAgents: 1 } });
    expect(stopped).toMatchObject({ status: "paused", asked: ["other"] });
    expect(await expire(first.id)).toBe(false);
    await ctx.db.run.delete({ where: { id: first.id } });

    expect(await resume(stopped.id, { maxAgents: 2 })).toMatchObject({ result: "re: two", savedUsd: 0.2 });
    expect(model.requests.at(-1).messages.map(({ text }) => text)).toEqual(["study", "re: study", "two"]);
    const taken = await readAgent(ctx, { callId: (await calls(stopped.id))[0].id, fromMessage: 0 });
    expect(taken).toMatchObject({ hasOrigin: false, answer: { value: "re: study" } });
  });

  test("shares nothing about the earlier run, and masks that run's secrets too", async () => {
    const { ctx, propose, finish, rerun } = await setUp({ respond: () => "It is tangerine-otter." });
    const body = `return agent("look");`;
    const first = await finish(
      (await propose(body, { args: { password: "tangerine-otter" }, approve: true })).id,
    );
    const second = await rerun(first.id, undefined, { args: {} });
    const shared = JSON.stringify(await readSharedRun(ctx, second.id, { hasDetails: true, from: 1 }));
    expect(shared).toContain("It is ");
    expect(shared).not.toMatch(new RegExp(`tangerine|${first.id}|agent_`));
  });
});

describe("a taken answer that changed files", () => {
  test("brings its branch, and is asked again once that is deleted without being merged", async () => {
    const { ctx, run, rerun, agents, directory, expire } = await setUp();
    const first = await run(`for (const name of ["kept", "merged", "squashed", "dropped"])
      await agent("write " + name + " text", { isolation: "worktree" });`);
    const [kept, merged, squashed, dropped] = (await agents(first.id)).map(({ branch }) => branch);
    git(directory, "merge", merged);
    writeFiles(directory, { merged: "improved since" });
    git(directory, "merge", "--squash", squashed);
    git(directory, "commit", "--all", "--message", "Squash");
    git(directory, "branch", "-D", merged, squashed, dropped);

    const second = await rerun(first.id);
    expect(second.asked).toEqual(["write dropped text"]);
    expect(await expire(first.id)).toBe(true);
    const listed = await agents(second.id);
    expect(listed[0].branch).toBe(kept);
    expect(listed[3].whyRan).toBe(`Its branch ${dropped} was deleted without being merged.`);
    expect((await readAgentDiff(ctx, { callId: listed[2].id })).files).toMatchObject([{ path: "squashed" }]);
  });

  test("is asked again once its edits in the checkout are undone, but not for a later agent's", async () => {
    const { run, rerun, directory, whyRan } = await setUp({
      files: { "a.txt": "old", "b.txt": "old", "c.txt": "old" },
    });
    const first = await run(`await agent("write a.txt one"); await agent("write a.txt two");
      await agent("sh echo new > b.txt; rm c.txt");`);
    expect((await rerun(first.id)).asked).toEqual([]);

    git(directory, "checkout", "c.txt");
    const second = await rerun(first.id);
    expect(await whyRan(second.id)).toEqual([null, null, "c.txt is no longer as it left it."]);

    git(directory, "checkout", ".");
    expect((await rerun(second.id)).asked).toHaveLength(3);
    expect(fs.readFileSync(path.join(directory, "a.txt"), "utf8")).toBe("two");
  });
});

test("an agent with the workflow tools learns how to mend a failed run, reads its answers and keeps them", async () => {
  const { tool, runThroughTools } = await setUp({ respond: ({ prompt }) => prompt.padEnd(5000, ".") });
  const report = await runThroughTools(`await (async () => { ${fanOut(5)} })(); typo();`);
  const { id, next } = report.data;
  expect(next).toContain(`workflow_propose with {"from":"${id}"}`);

  const page = (await tool("agents", { id })).data;
  expect(page).toMatchObject({ total: 5, nextOffset: 3 });
  expect(page.agents[0]).toMatchObject({ label: "task 0", status: "answered", fullAnswerLength: 5000 });
  expect((await tool("agents", { id, offset: 3 })).data).toMatchObject({
    agents: [{}, {}],
    nextOffset: null,
  });

  const proposed = await tool(
    "propose",
    { from: id, script: script(fanOut(5)), redo: ["task 1"] },
    { model: "local/chat" },
  );
  expect(proposed.text).toMatch(/expects to take 4 earlier answers, which cost .* and to ask 1 agent\./);
});

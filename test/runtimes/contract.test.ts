import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { RUNTIME_NAMES } from "@/server/core/project-settings";
import { readConversation } from "@/server/runs/read-conversation";
import { steerAgent } from "@/server/runs/one-agent/steer-agent";
import { runWork } from "@/server/runs/run-work";
import { stopWork } from "@/server/work/stop";
import { startWorkerProcess } from "@/test/support/cli";
import { sleeper } from "@/test/support/commands";
import { badRequest, silence } from "@/test/support/model-server";
import { git } from "@/test/support/scratch";
import { cacheFolder, DIALECTS, KEY, setUpRuntime } from "./dialects";

const ASK = `return agent("Do the task");`;
const COUNT_SCHEMA = JSON.stringify({
  type: "object",
  properties: { count: { type: "integer" } },
  required: ["count"],
});

describe.each(RUNTIME_NAMES)("%s", (runtime) => {
  const { model: modelName, read, write, shell, ours } = DIALECTS[runtime];
  const setUp = (respond, options = {}) => setUpRuntime(runtime, respond, options);
  const setPrice = ({ db }, input: number) =>
    db.modelPrice.create({ data: { model: modelName, input, output: 0 } });

  test("is reused by an incremental run after a command only while its declared files are the same", async () => {
    const bench = await setUp(({ turn }) => (turn === 1 ? shell("cat notes.txt") : "Done."), {
      files: { "notes.txt": "saffron\n" },
    });
    const body = `await agent("Declared", { cache: { files: ["*.txt"] } }); await agent("Undeclared");`;
    const proposal = { incremental: true, approve: true, options: { runtime } };
    const reused = async () => (await bench.finish((await bench.propose(body, proposal)).id)).agents.reused;
    expect(await bench.run(body)).toMatchObject({ status: "completed" });
    expect(await reused()).toBe(1);
    fs.writeFileSync(path.join(bench.directory, "notes.txt"), "cumin\n");
    expect(await reused()).toBe(0);
  });

  test("keeps the conversation as it happens, and bills each model call once", async () => {
    const usage = { input: 1000, cached: 400, output: 50 };
    let seenMidway = [];
    const bench = await setUp(
      async ({ turn, toolResults }) => {
        if (turn === 1) return { ...read("notes.txt"), text: "Reading it.", usage };
        if (turn === 2) return { ...shell("echo $((6 * 7))"), usage };
        const [{ id }] = await bench.ctx.db.agentCall.findMany();
        await expect.poll(async () => (seenMidway = await readConversation(bench.ctx.db, id)).length).toBe(5);
        return { text: toolResults.map(({ output }) => /saffron|\b42\b/.exec(output)).join(" and "), usage };
      },
      { files: { "notes.txt": "saffron\n" } },
    );
    await setPrice(bench.ctx, 1000);
    const run = await bench.run(ASK);

    expect(run).toMatchObject({ status: "completed", result: "saffron and 42" });
    expect(run.usage).toEqual({
      inputTokens: 1800,
      cacheReadTokens: 1200,
      cacheWriteTokens: 0,
      outputTokens: 150,
      costUsd: 3,
    });
    expect(seenMidway).toMatchObject([
      { role: "user", text: "Do the task" },
      { role: "assistant", text: "Reading it.", toolCalls: [{}] },
      { role: "tool", output: expect.stringContaining("saffron"), isError: false },
      { role: "assistant", toolCalls: [{}] },
      { role: "tool", output: expect.stringContaining("42"), isError: false },
    ]);
    expect(await bench.calls(run.id)).toMatchObject([{ model: modelName }]);
    expect(bench.model.requests.map(({ prompt }) => prompt)).toEqual(Array(3).fill("Do the task"));
    expect(JSON.stringify(bench.model.requests[0].headers)).toContain(KEY);
  });

  test("has answers validated by Muster, whether submitted or written, and gives up after three tries", async () => {
    const bench = await setUp((request) => {
      const { prompt, turn } = request;
      if (turn > 3) return silence();
      if (prompt === "written") return turn === 1 ? "I counted three." : '{"count": 3}';
      if (prompt === "listed") return ours("submit_answer", { value: ["a", "b"] }, request);
      return ours("submit_answer", { count: prompt === "mended" && turn === 2 ? 2 : "many" }, request);
    });
    const run = await bench.run(`return parallel([
      ...["mended", "written", "hopeless"].map((prompt) => () => agent(prompt, { schema: ${COUNT_SCHEMA} })),
      () => agent("listed", { schema: { type: "array", items: { type: "string" } } }),
    ]);`);

    expect(run.result).toEqual([{ count: 2 }, { count: 3 }, null, ["a", "b"]]);
    const calls = await bench.ctx.db.agentCall.findMany({ orderBy: { position: "asc" } });
    expect(calls.map(({ tries, cause, turns }) => [tries, cause, turns])).toEqual([
      [2, null, 2],
      [2, null, 2],
      [3, "schema", 3],
      [1, null, 1],
    ]);
    expect(bench.model.requests.filter(({ prompt }) => prompt === "listed")).toHaveLength(1);
  });

  test("reads a person's message between its tools, and before an answer is taken", async () => {
    const steered = new Set<string>();
    const bench = await setUp(async (request) => {
      const { prompt, messages, turn } = request;
      const hasRead = messages.some(({ role, text }) => role === "user" && text.endsWith("Count to two"));
      if (!steered.has(prompt)) {
        steered.add(prompt);
        const call = () => bench.ctx.db.agentCall.findFirst({ where: { label: prompt } });
        await expect.poll(call).not.toBeNull();
        await steerAgent(bench.ctx, { callId: (await call()).id, text: "Count to two" });
      }
      if (prompt === "wandering" && !hasRead) return shell(`sleep 0.${turn}`);
      const count = hasRead ? 2 : 1;
      return prompt === "submitting" ? ours("submit_answer", { count }, request) : `${count}`;
    });
    const run = await bench.run(`return [await agent("wandering", { maxTurns: 6 }), await agent("writing"),
      await agent("submitting", { schema: ${COUNT_SCHEMA} })];`);

    expect(run).toMatchObject({ status: "completed", result: ["2", "2", { count: 2 }] });
    for (const { id } of await bench.calls(run.id))
      expect((await readConversation(bench.ctx.db, id)).filter(({ steering }) => steering)).toHaveLength(1);
  });

  test("offers each agent its own answer tool, and no other's, from its first model call", async () => {
    const bench = await setUp((request) => ours("submit_answer", { count: 1 }, request));
    await bench.run(`const ask = () => agent("Count", { schema: ${COUNT_SCHEMA} });
      return pipeline([1, 2], ask, ask, ask);`);

    const offered = bench.model.requests.map(
      ({ toolNames }) => toolNames.filter((name) => name.endsWith("submit_answer")).length,
    );
    expect(offered).toEqual([1, 1, 1, 1, 1, 1]);
  });

  test("forks a conversation, also into a worktree, without counting the source again", async () => {
    const bench = await setUp((request) => {
      const { lastUserText, messages, toolResults } = request;
      if (lastUserText === "Remember saffron") return ours("submit_answer", { count: 1 }, request);
      if (lastUserText === "Write it down" && toolResults.length < 2) return write("word.txt", "saffron");
      const prompts = messages.filter(
        ({ role, text }) => role === "user" && /^(Remember|Recall|Write)/.test(text),
      );
      return prompts.map(({ text }) => text).join(", ");
    });
    const run = await bench.run(`await agent("Remember saffron", { id: "first", schema: ${COUNT_SCHEMA} });
      return [
        await agent("Recall it", { forkFrom: "first" }),
        await agent("Write it down", { forkFrom: "first", isolation: "worktree" }),
      ];`);

    expect(run.result).toEqual(["Remember saffron, Recall it", "Remember saffron, Write it down"]);
    expect(run.usage).toMatchObject({ inputTokens: 40, outputTokens: 20 });
    const { branch } = (await bench.calls(run.id))[2];
    expect(git(bench.directory, "show", `${branch}:word.txt`)).toBe("saffron");
    expect(fs.existsSync(path.join(bench.directory, "word.txt"))).toBe(false);
  });

  test.each([
    ["read", []],
    ["edit", runtime === "codex" ? ["ran.txt", "written.txt"] : ["written.txt"]],
    ["shell", ["ran.txt", "written.txt"]],
  ])("with %s access changes %j, and has no tool for workflows or more agents", async (access, changed) => {
    const bench = await setUp(
      ({ turn }) => [write("written.txt", "text"), shell("touch ran.txt"), "Done."][turn - 1],
    );
    expect((await bench.run(ASK, { access })).status).toBe("completed");

    expect(fs.readdirSync(bench.directory).filter((name) => name.endsWith(".txt"))).toEqual(changed);
    const { toolNames } = bench.model.requests[0];
    expect(toolNames.length).toBeGreaterThan(2);
    expect(
      toolNames.filter((name) => /workflow|^(sub|spawn_)?agent$|^task$|cron|schedule|^execute$/i.test(name)),
    ).toEqual([]);
  });

  test("gives commands no key and nothing of Muster's settings, and keeps their writes in the project", async () => {
    const outside = cacheFolder();
    const look = `env; touch ${outside}/escaped; echo finished`;
    const bench = await setUp(({ turn, toolResults }) => (turn === 1 ? shell(look) : toolResults[0].output), {
      variables: { DEPLOY_TOKEN: "a-secret-of-the-person" },
    });
    const { result } = await bench.run(ASK);

    expect(result).toMatch(/AGENT_COMMAND=1[^]*finished/);
    expect(result).not.toMatch(new RegExp(`${KEY}|a-secret-of-the-person|MUSTER_|PASSWORD|Bearer`));
    expect(fs.readdirSync(outside)).toEqual([]);
  });

  test("pauses at the cost cap, and goes on with the same conversation once it is raised", async () => {
    let isRaised = false;
    const bench = await setUp(({ toolResults }) => {
      if (toolResults.length === 0) return { ...shell("echo once >> log.txt"), usage: { input: 2000 } };
      return isRaised ? "Finished." : silence();
    });
    await setPrice(bench.ctx, 1000);
    const paused = await bench.run(ASK, { maxCostUsd: 1 });
    expect(paused).toMatchObject({
      status: "paused",
      reason: expect.stringContaining("cap"),
      usage: { costUsd: 2 },
    });
    if (["builtin", "claude"].includes(runtime)) expect(bench.model.requests).toHaveLength(1);

    isRaised = true;
    const run = await bench.resume(paused.id, { maxCostUsd: 5 });
    expect(run).toMatchObject({ status: "completed", result: "Finished.", usage: { inputTokens: 2010 } });
    expect(fs.readFileSync(path.join(bench.directory, "log.txt"), "utf8")).toBe("once\n");
  });

  test("names why an agent failed", async () => {
    const bench = await setUp(({ prompt, turn }) => {
      if (prompt === "loop") return turn > 2 ? silence() : shell("true");
      return prompt === "rejected" ? badRequest("No such parameter") : { text: "It began", finish: "length" };
    });
    const run = await bench.run(`return parallel([
      () => agent("loop", { maxTurns: 2 }), () => agent("rejected"), () => agent("long"),
    ]);`);

    expect(run.result).toEqual([null, null, null]);
    expect(await bench.calls(run.id)).toMatchObject([
      { cause: "turn-limit" },
      { cause: "provider", error: expect.stringContaining("No such parameter") },
      { cause: "cut-off" },
    ]);
  });

  test("times out on a silent model, and hangs up on it", async () => {
    const bench = await setUp(silence);
    const run = await bench.run(ASK, { idleTimeoutMs: 4000 });

    expect(await bench.calls(run.id)).toMatchObject([{ cause: "idle-timeout" }]);
    expect(bench.model.requests).toHaveLength(1);
    await expect.poll(() => bench.model.active).toBe(0);
  });

  const refusal = (status: number, type: string, message: string) => ({
    status,
    body: { error: { type, code: type, message } },
  });
  const spent =
    runtime === "claude"
      ? refusal(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API.")
      : refusal(429, "insufficient_quota", "You exceeded your current quota");

  test.each([
    ["auth", refusal(401, "authentication_error", "The key is not valid")],
    ["quota", spent],
  ])("pauses for %s without a round of retries, and resumes", async (cause, fault) => {
    let isMended = false;
    const bench = await setUp(() => (isMended ? "Finished." : fault));
    const { id } = await bench.run(ASK);

    expect(await bench.ctx.db.run.findUnique({ where: { id } })).toMatchObject({
      status: "paused",
      pausedFor: cause,
    });
    expect(bench.model.requests.length).toBeLessThanOrEqual(2);
    isMended = true;
    expect(await bench.resume(id)).toMatchObject({ status: "completed", result: "Finished." });
  });

  test("ends its commands on Stop", async () => {
    const { command, running } = sleeper();
    const bench = await setUp(() => shell(`setsid ${command} & ${command}`));
    const id = await bench.start(ASK);
    await expect.poll(running).toBe(2);
    await stopWork(bench.ctx, runWork, { id });

    expect(await bench.finish(id)).toMatchObject({ status: "stopped", usage: { inputTokens: 10 } });
    expect(running()).toBe(0);
  });

  test("ends one agent's command at its deadline while another agent works on", async () => {
    const { command, running } = sleeper();
    const bench = await setUp(async ({ prompt }) => {
      if (prompt === "slow") return shell(command);
      await expect.poll(running).toBe(1);
      await expect.poll(running).toBe(0);
      return "Still here.";
    });
    const run = await bench.run(
      `return parallel([() => agent("slow", { timeoutMs: 6000 }), () => agent("other")]);`,
    );

    expect(run.result).toEqual([null, "Still here."]);
  });

  test("dies with its worker, and another worker goes on from the same conversation", async () => {
    const { command, running } = sleeper();
    let hasCrashed = false;
    const bench = await setUp(
      ({ toolResults }) => {
        if (toolResults.length === 0) return shell("echo once >> log.txt");
        return hasCrashed ? "Finished." : shell(command);
      },
      { worker: false, variables: { MUSTER_LEASE_MS: "3000" } },
    );
    const worker = await startWorkerProcess(bench.variables);
    const id = await bench.start(ASK);
    await expect.poll(running).toBe(1);
    await expect.poll(() => bench.ctx.db.agentMessage.count()).toBe(4);
    await worker.kill();
    await expect.poll(running).toBe(0);

    hasCrashed = true;
    await startWorkerProcess(bench.variables);
    expect(await bench.finish(id)).toMatchObject({ status: "completed", result: "Finished." });
    expect(fs.readFileSync(path.join(bench.directory, "log.txt"), "utf8")).toBe("once\n");
  });
});

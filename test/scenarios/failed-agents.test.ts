import { describe, expect, test } from "vitest";
import { cancelAgent } from "@/server/runs/one-agent/cancel-agent";
import { listRuns } from "@/server/runs/list-runs";
import { readConversation } from "@/server/runs/read-conversation";
import { badRequest, callTool, silence, submitAnswer } from "@/test/support/model-server";
import { fanOut, setUpRuns } from "@/test/support/runs";

const withSchema = (schema: object) =>
  `return agent("analyze", { label: "analysis", schema: ${JSON.stringify(schema)} })`;

test("a run that returns although agents died is partial everywhere, and Resume runs only those", async () => {
  let isMended = false;
  const { ctx, project, model, run, resume } = await setUpRuns({
    respond: ({ prompt }) => (/[123]$/.test(prompt) && !isMended ? badRequest("No such thing") : "ok"),
  });
  const partial = await run(`return (await (async () => { ${fanOut(10)} })()).filter(Boolean).length`);
  const verdict = {
    status: "partial",
    reason: "3 of 10 agents failed",
    agents: { total: 10, answered: 7, failed: 3 },
  };
  expect(partial).toMatchObject({ ...verdict, result: 7 });
  expect(partial.failures).toMatchObject(
    Array(3).fill({ cause: "provider", message: expect.stringContaining("No such") }),
  );
  expect((await listRuns(ctx, { projectId: project.id, limit: 1 })).runs).toMatchObject([verdict]);

  isMended = true;
  const agents = { total: 10, answered: 10, failed: 0, reused: 7 };
  expect(await resume(partial.id)).toMatchObject({ status: "completed", result: 10, agents, failures: [] });
  expect(model.requests).toHaveLength(13);
});

test("a run that started no agent says so", async () => {
  const { run } = await setUpRuns();
  expect(await run("return 1")).toMatchObject({
    status: "completed",
    reason: "The script started no agents",
  });
});

test("a cut-off stream is never an answer", async () => {
  const { run } = await setUpRuns({ respond: () => ({ text: "Half of a sent", finish: "length" }) });
  expect(await run(`return agent("a")`)).toMatchObject({ result: null, failures: [{ cause: "cut-off" }] });
});

test("cancelling one stuck agent leaves the others' answers alone", async () => {
  const { ctx, start, finish, calls, read } = await setUpRuns({
    respond: ({ prompt }) => (prompt === "task 2" ? silence() : "ok"),
  });
  const id = await start(fanOut(5));
  await expect.poll(async () => (await read(id)).agents.answered).toBe(4);
  await cancelAgent(ctx, { callId: (await calls(id))[2].id });
  expect(await finish(id)).toMatchObject({
    status: "partial",
    result: ["ok", "ok", null, "ok", "ok"],
    failures: [{ cause: "cancelled", message: "Cancelled by Test admin" }],
  });
});

describe("schema repair", () => {
  const needsId = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };

  test("gets exactly three tries, and the failure names the missing field", async () => {
    const { model, run } = await setUpRuns({ respond: () => submitAnswer({ name: "x" }) });
    const { failures } = await run(withSchema(needsId));
    expect(model.requests).toHaveLength(3);
    expect(failures).toMatchObject([{ cause: "schema", message: expect.stringMatching(/\bid\b/) }]);
  });

  test("is not paid for when the schema cannot be met", async () => {
    const { model, run } = await setUpRuns();
    expect(await run(withSchema({ type: "nonsense" }))).toMatchObject({
      status: "failed",
      error: { line: 2 },
    });
    expect(model.requests).toHaveLength(0);
  });

  test("keeps each rejected answer readable, and bills it", async () => {
    const { ctx, run } = await setUpRuns({ respond: () => "A careful analysis, in prose." });
    const { failures, usage } = await run(withSchema(needsId));
    const rejected = (await readConversation(ctx.db, failures[0].id)).filter(
      ({ role }) => role === "rejected",
    );
    expect(rejected).toMatchObject(
      Array(3).fill({ answer: "A careful analysis, in prose.", errors: [expect.any(String)] }),
    );
    expect(usage.outputTokens).toBe(15);
  });

  test("enforces the whole schema, and marks an answer that needed repair", async () => {
    const { run } = await setUpRuns({
      respond: ({ turn }) => submitAnswer(turn < 3 ? {} : { summary: "test" }),
    });
    const summary = (limits: object) => ({
      type: "object",
      properties: { summary: { type: "string", ...limits } },
      required: ["summary"],
    });
    expect((await run(withSchema(summary({ minLength: 20 })))).result).toBeNull();
    expect(await run(withSchema(summary({})))).toMatchObject({
      result: { summary: "test" },
      repairs: [{ label: "analysis", tries: 3 }],
    });
  });
});

describe("hangs", () => {
  test("a silent agent times out, and the final phase gets the other answers", async () => {
    const { run } = await setUpRuns({ respond: ({ prompt }) => (prompt === "task 4" ? silence() : prompt) });
    const answers = `await (async () => { ${fanOut(9, "{ idleTimeoutMs: i === 4 ? 500 : undefined }")} })()`;
    const { result, failures } = await run(`return agent("sum of " + (${answers}).filter(Boolean).length)`);
    expect(result).toBe("sum of 8");
    expect(failures).toMatchObject([{ cause: "idle-timeout" }]);
  });

  test("an agent that keeps working outlives its idle timeout", async () => {
    const command = "for i in $(seq 12); do echo $i; sleep 0.5; done";
    const { run, timesAsked } = await setUpRuns({
      respond: ({ turn }) => (turn === 1 ? callTool("shell", { command }) : "done"),
    });
    expect((await run(`return agent("build")`, { idleTimeoutMs: 4000 })).result).toBe("done");
    expect(timesAsked("build")).toBe(1);
  });

  test("an agent that never finishes meets its turn limit or its deadline", async () => {
    const { model, run } = await setUpRuns({
      respond: ({ turn }) => callTool("read_file", { path: `${turn}.md` }),
    });
    expect((await run(`return agent("a")`, { maxTurns: 4 })).failures).toMatchObject([
      { cause: "turn-limit" },
    ]);
    expect(model.requests).toHaveLength(4);
    const { failures } = await run(`return agent("a")`, { deadlineMs: 300, maxTurns: 10_000 });
    expect(failures).toMatchObject([{ cause: "deadline" }]);
  });
});

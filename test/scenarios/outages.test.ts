import { expect, test } from "vitest";
import { classifyFault } from "@/server/models/provider-fault";
import { showsOutage } from "@/server/models/shared-faults";
import { agentBench } from "@/test/support/agent";
import { silence } from "@/test/support/model-server";
import { echo, fanOut, setUpRuns } from "@/test/support/runs";

const IMPATIENT = { MUSTER_OUTAGE_MS: "200" };
const failure = (status: number, message: string) => ({ status, body: { error: { message } } });

test("a run waits out an outage that is longer than its retries, and says so", async () => {
  let isDown = true;
  const { start, finish, calls, model } = await setUpRuns({
    respond: (request) => (isDown ? failure(500, "Internal error") : echo(request)),
    variables: { MUSTER_OUTAGE_MS: "4000" },
  });
  const id = await start(fanOut(12), { concurrency: 1 });
  await expect.poll(() => model.requests.length).toBeGreaterThan(6);
  await expect.poll(async () => (await calls(id))[0].waitingFor).toBe("local to recover");
  isDown = false;

  expect(await finish(id)).toMatchObject({ status: "completed", agents: { answered: 12, failed: 0 } });
});

test.for([
  ["500 to everything", failure(500, "Internal error"), "Internal error"],
  ["that it is loading", failure(503, "Loading model"), "Loading model"],
  ["nothing before it hangs up", { text: "", cutOff: true }, "local"],
])("a provider that keeps answering %s pauses the run, which resumes", async ([, reply, cause]) => {
  let isDown = true;
  const { run, resume } = await setUpRuns({
    respond: (request) => (isDown && request.prompt !== "task 0" ? reply : echo(request)),
    variables: IMPATIENT,
  });
  const paused = await run(`await agent("task 0"); ${fanOut(20).replace('"task "', '"next "')}`);

  expect(paused).toMatchObject({ status: "paused", pausedFor: "outage", agents: { answered: 1, failed: 0 } });
  expect(paused.reason).toContain(cause);
  isDown = false;
  expect(await resume(paused.id)).toMatchObject({ status: "completed", agents: { answered: 21 } });
});

test("refused connections pause the run with the cause", async () => {
  const { run, model } = await setUpRuns({ variables: IMPATIENT });
  await model.close();

  expect(await run(fanOut(3))).toMatchObject({
    pausedFor: "outage",
    reason: expect.stringContaining("ECONNREFUSED"),
    agents: { failed: 0 },
  });
});

test("a provider that takes every request and answers none pauses the run", async () => {
  const { run, model } = await setUpRuns({ respond: silence, variables: IMPATIENT });
  const paused = await run(fanOut(6), { concurrency: 3, idleTimeoutMs: 1000 });

  expect(paused).toMatchObject({ status: "paused", pausedFor: "outage", agents: { failed: 0 } });
  expect(paused.reason).toContain("it sent nothing for 1");
  expect(paused.possiblyBilled.calls).toBeGreaterThanOrEqual(3);
  await expect.poll(() => model.active).toBe(0);
});

test("prompts that alone get no answer fail only their agents", async () => {
  const { run } = await setUpRuns({
    respond: (request) => (request.prompt.startsWith("task") ? silence() : "OK"),
  });
  const { status, failures } = await run(fanOut(2), { idleTimeoutMs: 1000 });

  expect(status).toBe("partial");
  expect(failures).toMatchObject([{ cause: "idle-timeout" }, { cause: "idle-timeout" }]);
});

test("an overloaded provider pauses even a lone agent", async () => {
  const bench = await agentBench(() => ({ status: 529, headers: { "retry-after": "0" } }), {}, IMPATIENT);
  expect((await bench.run()).outcome.pause.cause).toBe("outage");
});

test.for([
  [500, 8],
  [500, 1],
  [503, 8],
])("a prompt that alone gets %i fails only its agent, with %i at once", async ([status, concurrency]) => {
  const { run, timesAsked } = await setUpRuns({
    respond: (request) => (request.prompt === "task 3" ? failure(status, "It broke") : echo(request)),
    variables: IMPATIENT,
  });
  const ended = await run(fanOut(4), { concurrency });

  expect(ended).toMatchObject({
    status: "partial",
    result: ["re: task 0", "re: task 1", "re: task 2", null],
  });
  expect(timesAsked("task 3")).toBe(status === 500 ? 5 : 8);
});

test("an unknown model pauses the run at once, and another model resumes it", async () => {
  const { run, resume, model } = await setUpRuns({
    respond: (request) => (request.model === "typo" ? failure(404, 'model "typo" not found') : echo(request)),
  });
  const paused = await run(fanOut(50), { model: "local/typo" });

  expect(paused).toMatchObject({ status: "paused", pausedFor: "unknown-model", agents: { failed: 0 } });
  expect(paused.reason).toContain('model "typo" not found');
  expect(model.requests.length).toBeLessThanOrEqual(8);
  expect((await resume(paused.id, { model: "local/right" })).status).toBe("completed");
});

test.for([
  [400, "x/y is not a valid model ID", "unknown-model"],
  [400, "Invalid model name passed in model=gpt-9", "unknown-model"],
  [400, "model 'qwen3.5' not found", "unknown-model"],
  [400, "Model Not Exist", "unknown-model"],
  [400, "gemma:2b does not support tools", "unknown-model"],
  [404, "404 page not found", "unknown-model"],
  [404, "Item with id 'rs_1' not found.", "rejected"],
  [400, "The model was given a file that does not exist", "rejected"],
  [400, "Unsupported parameter for this model", "rejected"],
])("%i %s is sorted as %s", ([statusCode, message, kind]) => {
  expect(classifyFault({ statusCode, message }, {}).kind).toBe(kind);
});

test.for([
  [undefined, "API Error: Unable to connect to API (ECONNREFUSED)", true],
  [undefined, "stream disconnected before completion: error sending request for url", true],
  [503, "Loading model", true],
  [500, "Failed to parse tool call", false],
  [504, "Gateway timeout", false],
])("an outside program's error %s %s shows an outage: %s", ([statusCode, message, isOutage]) => {
  expect(showsOutage(classifyFault({ statusCode, message }, {}))).toBe(isOutage);
});

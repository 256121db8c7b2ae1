import { expect, test } from "vitest";
import { agentBench, testTool } from "@/test/support/agent";
import { badRequest, callTool } from "@/test/support/model-server";

const extraTools = [testTool("dump", async () => ({ output: "x".repeat(150_000), isError: false }))];
const tooLong = badRequest("This model's maximum context length is 8192 tokens");
const sizeOf = ({ body }) => JSON.stringify(body).length;
const isSummaryCall = ({ tools }) => tools.length === 0;

function worker(request) {
  if (isSummaryCall(request)) return "Found the bug in a.ts";
  if (request.lastUserText.includes("Found the bug")) return "Fixed";
  return { ...callTool("dump"), usage: { input: Math.round(sizeOf(request) / 4) } };
}

test("summarizes ahead of the limit, keeps the prompt first, and bills the summary", async () => {
  const bench = await agentBench(worker);
  const { outcome, messages, usages, drafts } = await bench.run({ extraTools });

  expect(outcome.answer).toBe("Fixed");
  expect(messages.at(-2)).toEqual({ role: "summary", text: "Found the bug in a.ts" });
  expect(usages).toHaveLength(bench.model.requests.length);
  expect(drafts).toEqual(["Fixed"]);
  expect(Math.max(...bench.model.requests.map(sizeOf)) / 4).toBeLessThan(128_000);
  expect(bench.model.requests.at(-1).messages.map(({ text }) => text)).toEqual([
    "Do the task",
    expect.stringContaining("Found the bug in a.ts"),
  ]);
});

test("summarizes when the provider says the conversation is too long, with as much as fits", async () => {
  const bench = await agentBench((request) => (sizeOf(request) > 32_000 ? tooLong : worker(request)));
  expect((await bench.run({ extraTools })).outcome.answer).toBe("Fixed");
});

test("keeps a chat's newest message whole through a summary", async () => {
  const bench = await agentBench(worker);
  const history = [
    { role: "user", text: "Earlier question" },
    { role: "assistant", text: "y".repeat(400_000), toolCalls: [] },
  ];
  await bench.run({ history, prompt: "New question" });

  expect(bench.model.requests[0].lastUserText).toContain("Earlier question");
  expect(bench.model.requests[1].prompt).toBe("New question");
});

test("fails at once when the prompt alone is too long, and soon when no summary helps", async () => {
  const bench = await agentBench(({ prompt, turn, tools }) =>
    prompt === "later" && turn === 1 && tools.length > 0 ? callTool("dump") : tooLong,
  );
  expect((await bench.run()).outcome.cause).toBe("context-length");
  expect(bench.model.requests).toHaveLength(1);
  expect((await bench.run({ extraTools, prompt: "later" })).outcome.cause).toBe("context-length");
});

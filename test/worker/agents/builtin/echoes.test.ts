import { describe, expect, test } from "vitest";
import { agentBench, MODELS } from "@/test/support/agent";
import { badRequest, callTool } from "@/test/support/model-server";

const thinksThenLists = ({ turn }) =>
  turn === 1
    ? {
        reasoning: "Look at the files first.",
        secondThought: "Twice.",
        toolCalls: [
          ...callTool("list_files").toolCalls,
          ...callTool("read_file", { path: "a.txt" }).toolCalls,
        ],
      }
    : "Done";
const assistantTurn = ({ body }) => body.messages.find(({ role }) => role === "assistant");

describe.for([
  [
    MODELS.anthropic,
    { content: [{ thinking: "Look at the files first." }, { text: " " }, { thinking: "Twice." }, {}, {}] },
  ],
  [
    "openrouter/google/gemini-3.5-flash",
    {
      reasoning: "Look at the files first.",
      reasoning_details: [
        { text: "Look at the files first.", signature: "test-signature" },
        { data: "test-data" },
      ],
    },
  ],
  ["local/gpt-oss-120b", { reasoning: "Look at the files first." }],
  ["local/deepseek-v4", { reasoning_content: "Look at the files first." }],
  [
    "local/gemini-3.5-flash",
    { tool_calls: [{ extra_content: { google: { thought_signature: "test-signature" } } }, {}] },
  ],
])("%s", ([model, echo]) => {
  test("gets its reasoning back as it came, also from a stored conversation", async () => {
    const bench = await agentBench(thinksThenLists, { "a.txt": "apple" });
    const { outcome, messages } = await bench.run({ model });
    expect(outcome.answer).toBe("Done");
    expect(bench.model.requests).toHaveLength(2);
    const sentBack = assistantTurn(bench.model.requests[1]);
    expect(sentBack).toMatchObject(echo);

    // Interrupted after both calls, and between them.
    for (const kept of [4, 3]) {
      const resumed = await bench.run({ model, history: messages.slice(0, kept), prompt: null });
      expect(resumed.outcome.answer).toBe("Done");
      expect(assistantTurn(bench.model.requests.at(-1))).toEqual(sentBack);
    }
    expect(bench.model.requests).toHaveLength(4);
  });
});

test("Gemini behind a compatible server takes over calls that another model made", async () => {
  const bench = await agentBench(({ turn }) => (turn === 1 ? callTool("list_files") : "Done"));
  const { messages: history } = await bench.run();
  const { outcome } = await bench.run({ model: "local/gemini-3.5-flash", history, prompt: "Go on" });
  expect(outcome.answer).toBe("Done");
});

test.for([
  [
    MODELS.anthropic,
    "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified.",
  ],
  [MODELS.anthropic, "messages: text content blocks must contain non-whitespace text"],
  [MODELS.local, "messages.2.assistant.reasoning_content: property is unsupported"],
])("%s goes on without its reasoning, and keeps its effort, after: %s", async ([model, message]) => {
  const bench = await agentBench((request) =>
    JSON.stringify(request.body).includes("Look at the files")
      ? badRequest(message)
      : thinksThenLists(request),
  );
  const { outcome } = await bench.run({ model, effort: "high" });

  expect(outcome.answer).toBe("Done");
  expect(bench.model.requests).toHaveLength(3);
  expect(JSON.stringify(bench.model.requests[2].body)).toContain('effort":"high"');
});

test("answers without OpenAI's commentary, and sends both back in their phases", async () => {
  const bench = await agentBench(() => ({ commentary: "I will check.", text: "42" }));
  const { outcome, messages: history } = await bench.run({ model: MODELS.openai });
  await bench.run({ model: MODELS.openai, history, prompt: "Sure?" });

  expect(outcome.answer).toBe("42");
  expect(bench.model.requests[1].body.input.filter(({ role }) => role === "assistant")).toMatchObject([
    { phase: "commentary", content: [{ text: "I will check." }] },
    { phase: "final_answer", content: [{ text: "42" }] },
  ]);
});

test("gives OpenAI one cache key for each conversation, which outlasts a restart", async () => {
  const bench = await agentBench(({ turn }) => (turn === 1 ? callTool("list_files") : "Done"));
  const { messages } = await bench.run({ model: MODELS.openai });
  await bench.run({ model: MODELS.openai, history: messages.slice(0, 3), prompt: null });
  await bench.run({ model: MODELS.openai, prompt: "Another task" });

  const [first, second, resumed, other] = bench.model.requests.map(({ body }) => body.prompt_cache_key);
  expect(first).toMatch(/^[\w-]{16,64}$/);
  expect([second, resumed]).toEqual([first, first]);
  expect(other).not.toBe(first);
});

test("says why Claude refused", async () => {
  const details = { type: "refusal", category: "cyber", explanation: "It asks for an exploit." };
  const bench = await agentBench(() => ({ finish: "refusal", stop: { stop_details: details } }));
  const { outcome } = await bench.run({ model: MODELS.anthropic });

  expect(outcome).toMatchObject({
    cause: "refused",
    message: expect.stringContaining("cyber: It asks for an exploit."),
  });
});

test("compacts when a reply runs into the end of the context window", async () => {
  const bench = await agentBench(({ lastUserText, turn }) => {
    if (lastUserText.includes("<transcript>")) return "<think>Hmm</think>SUMMARY";
    if (lastUserText.includes("SUMMARY")) return "Whole";
    return turn === 1
      ? callTool("list_files")
      : { text: "Half of", stop: { stop_reason: "model_context_window_exceeded" } };
  });
  const { outcome, messages, usages } = await bench.run({ model: MODELS.anthropic });

  expect(outcome.answer).toBe("Whole");
  expect(messages).toContainEqual({ role: "summary", text: "SUMMARY" });
  expect(usages).toHaveLength(4);
});

import { describe, expect, test } from "vitest";
import { agentBench, MODELS } from "@/test/support/agent";
import { loopbackServer } from "@/test/support/loopback-server";
import { badRequest, callTool, submitAnswer } from "@/test/support/model-server";

const schema = { type: "object", properties: { title: { type: "string" } }, required: ["title"] };

describe.for(Object.entries(MODELS))("%s", ([provider, model]) => {
  test("reads a file, answers in the schema, and is billed with cached tokens apart", async () => {
    const usage = { input: 62_000, cached: 60_000, output: 100 };
    const bench = await agentBench(
      ({ turn, toolResults }) =>
        turn === 1
          ? {
              text: "Reading.",
              reasoning: "Start there.",
              ...callTool("read_file", { path: "a.txt" }),
              usage,
            }
          : submitAnswer({ title: /Hello/.exec(toolResults[0].output)?.[0] }),
      { "a.txt": "Hello" },
    );
    const { outcome, usages, messages } = await bench.run({ model, schema });

    expect(outcome).toEqual({ status: "answered", answer: { title: "Hello" }, tries: 1 });
    expect(messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant", "tool"]);
    expect(messages[1]).toMatchObject({ text: "Reading.", reasoning: "Start there." });
    expect(usages[0]).toMatchObject({ inputTokens: 2000, cacheReadTokens: 60_000, outputTokens: 100 });
    expect(usages[0].costUsd === null).toBe(provider === "local");
    const [first, second] = bench.model.requests;
    expect(first).toMatchObject({ prompt: "Do the task", model: model.slice(provider.length + 1) });
    expect(first.tools.at(-1)).toMatchObject({ name: "submit_answer", parameters: schema });
    expect(JSON.stringify(first.headers).includes(`test-key-for-${provider}`)).toBe(provider !== "local");
    // Signed reasoning must go back, or these providers refuse the next call.
    expect(JSON.stringify(second.body).includes("test-signature")).toBe(provider !== "local");
  });

  test("takes neither a refusal nor a reply cut at the length limit as an answer", async () => {
    const bench = await agentBench(({ prompt }) => ({ text: "Half of", finish: prompt }));
    const refused = await bench.run({ model, prompt: "refusal" });
    const cut = await bench.run({ model, prompt: "length" });

    expect(refused.outcome).toMatchObject({ status: "failed", cause: "refused" });
    expect(cut.outcome).toMatchObject({ status: "failed", cause: "cut-off" });
    expect(cut.messages.at(-1)).toMatchObject({ text: "Half of", incomplete: true });
  });

  test("asks again when a stream breaks or just stops, and bills each try", async () => {
    const asked = new Set();
    const bench = await agentBench(({ prompt }) => {
      if (asked.has(prompt)) return "Whole";
      asked.add(prompt);
      return { text: "Half of", cutOff: prompt === "quietly" ? "quietly" : true };
    });
    const runs = await Promise.all(["quietly", "dropped"].map((prompt) => bench.run({ model, prompt })));

    expect(runs.map(({ outcome }) => outcome.answer)).toEqual(["Whole", "Whole"]);
    expect(runs[0].usages).toHaveLength(2);
  });
});

test("maps effort and variants to each provider's own control, and turns caching on", async () => {
  const bench = await agentBench();
  const sent = async (model, effort?) => {
    await bench.run({ model, effort });
    return bench.model.requests.at(-1).body;
  };

  expect(await sent("anthropic/claude-opus-4-7", "xhigh")).toMatchObject({
    thinking: { type: "adaptive" },
    output_config: { effort: "xhigh" },
    cache_control: { type: "ephemeral" },
    system: [{ cache_control: { type: "ephemeral" } }],
  });
  expect((await sent("anthropic/claude-haiku-4-5#low")).thinking).toEqual({
    type: "enabled",
    budget_tokens: 2048,
  });
  expect(await sent("openai/gpt-5.2#max")).toMatchObject({ reasoning: { effort: "xhigh" }, store: false });
  expect((await sent("openai/gpt-4.1", "high")).reasoning).toBeUndefined();
  expect((await sent(MODELS.google, "max")).generationConfig.thinkingConfig).toEqual({
    thinkingLevel: "high",
  });
  expect(await sent(`${MODELS.openrouter}#high`, "low")).toMatchObject({
    reasoning: { effort: "low" },
    cache_control: { type: "ephemeral" },
  });
  expect(await sent("local/test-model#medium")).toMatchObject({
    model: "test-model",
    reasoning_effort: "medium",
  });
  expect(await sent("local/test-model#fast")).not.toHaveProperty("reasoning_effort");
});

test("drops the effort when a server refuses it", async () => {
  const bench = await agentBench(({ body }) =>
    body.reasoning_effort
      ? { status: 400, body: { error: { message: "gemma does not support thinking" } } }
      : "Fine",
  );
  expect((await bench.run({ effort: "high" })).outcome.answer).toBe("Fine");
});

test("prefers the cost that a provider reports, and calls an unreported one unknown", async () => {
  const bench = await agentBench(({ prompt }) => ({
    text: "Done",
    usage: prompt === "silent" ? null : { input: 100, cached: 30, cacheWrite: 20, costUsd: 0.42 },
  }));
  const reported = await bench.run({ model: MODELS.openrouter });
  const silent = await bench.run({ model: MODELS.openrouter, prompt: "silent" });

  expect(reported.usages).toEqual([
    { inputTokens: 50, outputTokens: 5, cacheReadTokens: 30, cacheWriteTokens: 20, costUsd: 0.42 },
  ]);
  expect(silent.usages[0].costUsd).toBeNull();
});

test("continues one provider's conversation on another, without its signatures", async () => {
  const bench = await agentBench(({ turn }) =>
    turn === 1
      ? { reasoning: "Hmm", toolCalls: [{ id: "functions.list:0", name: "list_files", input: {} }] }
      : "Done",
  );
  const { messages: history } = await bench.run({ model: MODELS.openai });
  const { outcome } = await bench.run({ model: MODELS.anthropic, history, prompt: "Go on" });

  expect(outcome.answer).toBe("Done");
  expect(bench.model.requests.at(-1).messages[1].toolCalls[0].id).toBe("functions_list_0");
  expect(JSON.stringify(bench.model.requests.at(-1).body)).not.toContain("test-signature");
});

test("goes on without signed reasoning that no longer fits the conversation", async () => {
  const bench = await agentBench(({ body }) =>
    JSON.stringify(body).includes("test-signature")
      ? badRequest("messages.1.content.0: The block is bound to a different conversation")
      : { reasoning: "Hmm", text: "Done" },
  );
  const { messages: history } = await bench.run({ model: MODELS.anthropic });
  const { outcome } = await bench.run({ model: MODELS.anthropic, history, prompt: "Go on", access: "edit" });

  expect(outcome.answer).toBe("Done");
  expect(bench.model.requests).toHaveLength(3);
});

test("uses Chat Completions when OPENAI_BASE_URL has no Responses API", async () => {
  const bench = await agentBench(({ format, turn }) => {
    if (format === "responses") return { status: 404 };
    return turn === 1 ? callTool("list_files") : "Done";
  });
  expect((await bench.run({ model: MODELS.openai })).outcome.answer).toBe("Done");
  expect(bench.model.requests.map(({ format }) => format)).toEqual(["responses", "chat", "chat"]);
});

test("reads a whole reply, an error and a mislabelled stream that come with status 200", async () => {
  const whole = (message) => JSON.stringify({ choices: [{ message, finish_reason: "stop" }], usage });
  const usage = { prompt_tokens: 7, completion_tokens: 2 };
  const call = (id) => ({ id, type: "function", function: { name: "list_files", arguments: "{}" } });
  const bodies = [
    `\n\n${whole({ content: null, tool_calls: [call("a"), call("b")] })}`,
    whole({ content: "Whole" }),
    `data: ${JSON.stringify({ choices: [{ delta: { content: "Streamed" }, finish_reason: "stop" }] })}\n\n`,
    JSON.stringify({ error: { code: 400, message: "No such parameter" } }),
  ];
  const server = await loopbackServer(({ method }, response) =>
    response.setHeader("content-type", "application/json").end(method === "POST" ? bodies.shift() : "{}"),
  );
  const bench = await agentBench(undefined, {}, { MUSTER_LOCAL_URL: server.url });

  const { outcome, messages, usages } = await bench.run();
  expect(outcome.answer).toBe("Whole");
  expect(messages.filter(({ role }) => role === "tool").map(({ callId }) => callId)).toEqual(["a", "b"]);
  expect(usages[0]).toMatchObject({ inputTokens: 7, outputTokens: 2 });
  expect((await bench.run()).outcome.answer).toBe("Streamed");
  expect((await bench.run()).outcome.message).toBe("local: No such parameter (HTTP 400)");
});

import { describe, expect, test } from "vitest";
import { setLimits } from "@/server/models/model-limits";
import { setPrice } from "@/server/models/model-settings";
import { agentBench, MODELS, testTool } from "@/test/support/agent";
import { serverWithRoutes, startOllama, tokensIn } from "@/test/support/local-servers";
import { badRequest, callTool } from "@/test/support/model-server";

const words = (length: number) => "alpha beta gamma ".repeat(length).slice(0, length);
const dump = (length: number) => [testTool("dump", async () => ({ output: words(length), isError: false }))];
const benchFor = (server) => agentBench(undefined, {}, server.variables);

/** Calls a tool in each of its first turns, and counts those across summaries. */
function workFor(turns: number) {
  return ({ tools }) => {
    if (tools.length === 0) return "Looked at some of it";
    return turns-- > 0 ? callTool("dump", { part: turns }) : "Done";
  };
}

describe("on Ollama", () => {
  test("a prompt that is cut never gets its answer, whether the model was loaded or not", async () => {
    const ollama = await startOllama(4096, () => "Done");
    const bench = await benchFor(ollama);
    for (const expectedCuts of [1, 1]) {
      const { outcome, messages } = await bench.run({ prompt: words(40_000) });
      expect(outcome).toMatchObject({ status: "failed", cause: "context-length" });
      expect(outcome.message).toMatch(/4,096 tokens.*OLLAMA_CONTEXT_LENGTH/);
      expect(JSON.stringify(messages)).not.toContain("half of the prompt");
      expect(ollama.state.cuts).toBe(expectedCuts);
    }
  });

  test("dropped messages are noticed even where every estimate says that they fit", async () => {
    const ollama = await startOllama(8192, workFor(0), 1);
    const history = [
      { role: "user", text: words(5000) },
      { role: "assistant", text: "Noted", toolCalls: [] },
    ];
    const { outcome, messages } = await (await benchFor(ollama)).run({ history });

    expect(ollama.state.cuts).toBe(1);
    expect(messages).toContainEqual({ role: "summary", text: "Looked at some of it" });
    expect(outcome.answer).toBe("Done");
  });

  test("a prompt that only looks too long is answered", async () => {
    const ollama = await startOllama(4096, () => "Done", 8);
    const bench = await benchFor(ollama);
    await bench.run();
    expect((await bench.run({ prompt: words(16_000) })).outcome.answer).toBe("Done");
  });

  test("a reply that pushes the prompt out of the window is no answer", async () => {
    const ollama = await startOllama(4096, () => ({ text: "Done", usage: { output: 4000 } }));
    expect((await (await benchFor(ollama)).run()).outcome.cause).toBe("context-length");
  });

  test("long work fits a small window, which a setting cannot widen", async () => {
    const ollama = await startOllama(4096, workFor(8), 3);
    const bench = await benchFor(ollama);
    await setLimits(bench.ctx, { model: MODELS.local, contextTokens: 32_768 });
    const { outcome, messages } = await bench.run({ extraTools: dump(30_000) });

    expect(outcome.answer).toBe("Done");
    expect(ollama.state.cuts).toBe(0);
    expect(messages.filter(({ role }) => role === "summary").length).toBeGreaterThan(1);
    expect(messages.find(({ role }) => role === "tool").output).toHaveLength(30_000);
    expect(ollama.requests[1].toolResults[0].output).toMatch(/^alpha.*ask for a smaller part/s);
  });
});

test.each([
  ["llama.cpp", "/props", { default_generation_settings: { n_ctx: 4096 } }],
  ["vLLM", "/v1/models", { data: [{ id: "test-model", max_model_len: 4096 }] }],
  [
    "LM Studio",
    "/api/v0/models",
    {
      data: [{ id: "test-model", state: "loaded", max_context_length: 131_072, loaded_context_length: 4096 }],
    },
  ],
])("work stays within the window that %s reports", async (_name, path, body) => {
  const work = workFor(5);
  const server = await serverWithRoutes({ [path]: () => ({ body }) }, work);
  const { outcome } = await (await benchFor(server)).run({ extraTools: dump(30_000) });

  expect(outcome.answer).toBe("Done");
  expect(Math.max(...server.requests.map(({ body }) => tokensIn(body)))).toBeLessThan(4096);
  expect(server.paths.filter((asked) => asked.startsWith(path))).toHaveLength(1);
});

test("a server that was restarted with a larger window has its answer kept", async () => {
  const settings = { n_ctx: 4096 };
  const routes = { "/props": () => ({ body: { default_generation_settings: settings } }) };
  const server = await serverWithRoutes(routes, () => {
    settings.n_ctx = 16_384;
    return { text: "Done", usage: { input: 6000 } };
  });
  expect((await (await benchFor(server)).run({ prompt: words(20_000) })).outcome.answer).toBe("Done");
});

test("a window that a refusal names is kept to from then on", async () => {
  const work = workFor(6);
  const tooLong = badRequest("This model's maximum context length is 8192 tokens");
  const bench = await agentBench((request) => (tokensIn(request.body) > 8192 ? tooLong : work(request)));

  expect((await bench.run({ extraTools: dump(30_000) })).outcome.answer).toBe("Done");
  expect(bench.model.requests.filter(({ body }) => tokensIn(body) > 8192)).toHaveLength(1);
});

describe("on a server that tells nothing", () => {
  const reporting = (input: number) => agentBench(() => ({ text: "Done", usage: { input } }));

  test("a prompt beyond the window that was set is not sent", async () => {
    const bench = await reporting(1000);
    await setLimits(bench.ctx, { model: MODELS.local, contextTokens: 4096 });

    expect((await bench.run({ prompt: words(20_000) })).outcome.message).toMatch(
      /4,096 tokens.*muster model set/,
    );
    expect(bench.model.requests).toEqual([]);
    expect((await bench.run({ prompt: words(5000) })).outcome.answer).toBe("Done");
  });

  test("a count that stops at a window's size gives a cut away", async () => {
    const bench = await reporting(4096);
    expect((await bench.run({ prompt: words(40_000) })).outcome.cause).toBe("context-length");
    expect((await bench.run({ prompt: words(13_000) })).outcome.answer).toBe("Done");
  });

  test("a count below what no cache can hold gives a cut away", async () => {
    const bench = await agentBench(({ turn, tools, lastUserText }) => {
      if (tools.length === 0 || lastUserText.includes("Summed up")) return "Summed up";
      return turn === 1
        ? { ...callTool("dump"), usage: { input: 1100 } }
        : { text: "Half", usage: { input: 3000 } };
    });
    expect((await bench.run({ extraTools: dump(100_000) })).outcome.answer).toBe("Summed up");
  });

  test.each([
    [1000, 0],
    [1500, 1],
  ])("a count of %i, which a cache may explain, leaves the answer whole", async (input, notices) => {
    const { outcome, messages } = await (await reporting(input)).run({ prompt: words(100_000) });
    expect(outcome.answer).toBe("Done");
    expect(messages.filter(({ role }) => role === "notice")).toHaveLength(notices);
  });
});

test("a conversation is summarized before the first dearer price tier, unless its price was set", async () => {
  const model = "anthropic/claude-haiku-5-5";
  let work = workFor(5);
  const bench = await agentBench((request) => work(request));
  const largest = () =>
    Math.max(...bench.model.requests.splice(0).map(({ body }) => JSON.stringify(body).length / 4));

  await bench.run({ model, extraTools: dump(120_000) });
  expect(largest()).toBeLessThan(100_000);
  await setPrice(bench.ctx, { model, input: 1, output: 1 });
  work = workFor(5);
  await bench.run({ model, extraTools: dump(120_000) });
  expect(largest()).toBeGreaterThan(150_000);
});

test("a gateway with Anthropic's API gets a bearer token and the output limit that was set", async () => {
  const bench = await agentBench(
    undefined,
    {},
    { ANTHROPIC_API_KEY: "", ANTHROPIC_AUTH_TOKEN: "gateway-token" },
  );
  await setLimits(bench.ctx, { model: "anthropic/glm-5", maxOutputTokens: 32_000 });
  await bench.run({ model: "anthropic/glm-5" });
  const [{ headers, body }] = bench.model.requests;

  expect(headers.authorization).toBe("Bearer gateway-token");
  expect(headers).not.toHaveProperty("x-api-key");
  expect(body.max_tokens).toBe(32_000);
});

test("a gateway with Anthropic's API is sent nothing but model calls", async () => {
  const { variables, paths } = await serverWithRoutes({}, () => "Done");
  const bench = await agentBench(undefined, {}, { ANTHROPIC_BASE_URL: variables.MUSTER_LOCAL_URL });

  expect((await bench.run({ model: "anthropic/glm-5" })).outcome.answer).toBe("Done");
  expect(paths).toEqual(["/v1/messages"]);
});

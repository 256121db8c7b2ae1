import { expect, test } from "vitest";
import { BUILT_IN_TOOLS } from "@/server/core/agents/tool-declarations";
import { testConnection } from "@/server/models/connection-test";
import { setAlias } from "@/server/models/model-settings";
import { agentBench, MODELS } from "@/test/support/agent";
import { readsFileThenRepeatsIt, serverWithRoutes, startOllama } from "@/test/support/local-servers";
import { badRequest, callTool, startModelServer } from "@/test/support/model-server";
import { testContext } from "@/test/support/platform";

test("offers every provider's model the tools that an agent gets, and sends it the result", async () => {
  const bench = await agentBench(readsFileThenRepeatsIt);
  for (const model of Object.values(MODELS)) {
    const result = await testConnection(bench.ctx, { model });
    await bench.run({ model, access: "shell" });
    const [first, second, ofAgent] = bench.model.requests.splice(0);

    expect(result).toMatchObject({ ok: true, model });
    expect(result.warnings.join()).not.toContain("did not repeat");
    expect(first.tools).toHaveLength(BUILT_IN_TOOLS.length);
    expect(first.tools).toEqual(ofAgent.tools);
    expect(second.toolResults).toMatchObject([{ name: "read_file" }]);
  }
});

test("names what went wrong", async () => {
  let respond;
  const model = await startModelServer((request) => respond(request));
  const ctx = await testContext(model.variables);
  const afterCall = (reply) => (request) => (request.turn === 1 ? readsFileThenRepeatsIt(request) : reply);
  const cases = [
    [() => badRequest("gemma:2b does not support tools"), /cannot call tools.*does not support tools/],
    [() => ({ status: 404 }), /does not serve this model.*It lists local\/test-model/],
    [() => "I cannot read files.", /without calling a tool.*I cannot read files/],
    [() => callTool("open", {}), /not offered: open/],
    [() => callTool("read_file", { offset: 1 }), /arguments that do not fit/],
    [() => ({ text: "Let me", finish: "length" }), /--max-output/],
    [afterCall(badRequest("Roles must alternate")), /with its result failed.*Roles must alternate/],
    [afterCall(""), /empty reply/],
  ];
  for (const [script, message] of cases) {
    respond = script;
    expect(await testConnection(ctx, {})).toMatchObject({
      ok: false,
      message: expect.stringMatching(message),
    });
  }
});

test("with no default model, says that a server is down, refuses the key or is elsewhere", async () => {
  const messageFor = async ({ MUSTER_LOCAL_URL }) =>
    (await testConnection(await testContext({ MUSTER_LOCAL_URL }), { provider: "local" })).message;
  const down = await startModelServer();
  await down.close();
  const refuse = () => ({ status: 401, body: { error: { message: "Invalid API Key" } } });
  const locked = await serverWithRoutes({ "/v1/models": refuse }, () => "");

  expect(await messageFor(down.variables)).toMatch(/gave no answer at http.*ECONNREFUSED/);
  expect(await messageFor(locked.variables)).toMatch(/rejected the key.*Invalid API Key/);
  expect(await messageFor((await serverWithRoutes({}, () => "")).variables)).toContain("HTTP 404");
});

test("gives the window that Ollama loaded, and warns when it is small", async () => {
  const ctx = await testContext((await startOllama(4096, readsFileThenRepeatsIt)).variables);
  await setAlias(ctx, { name: "haiku", model: "local/test-model" });
  expect(await testConnection(ctx, { model: "haiku" })).toMatchObject({
    ok: true,
    contextTokens: 4096,
    message: expect.stringContaining("4,096 tokens, as loaded by Ollama"),
    warnings: [expect.stringContaining("OLLAMA_CONTEXT_LENGTH")],
  });
});

test("takes the window of a model that the price list lacks from OpenRouter's list", async () => {
  const list = () => ({ body: { data: [{ id: "lab/new", context_length: 65_536 }] } });
  const { variables } = await serverWithRoutes({ "/v1/models": list }, readsFileThenRepeatsIt);
  const ctx = await testContext({
    OPENROUTER_BASE_URL: variables.MUSTER_LOCAL_URL,
    OPENROUTER_API_KEY: "key",
  });
  expect(await testConnection(ctx, { model: "openrouter/lab/new" })).toMatchObject({ contextTokens: 65_536 });
});

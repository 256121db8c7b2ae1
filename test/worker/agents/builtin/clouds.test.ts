import { createHash, createHmac } from "node:crypto";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { diagnose } from "@/server/health/diagnose";
import { loadModelCatalog } from "@/server/models/catalog";
import { RunPrompts } from "@/server/models/prompt-cache/run-prompts";
import { setProviderKey } from "@/server/models/provider-settings";
import { isModelSetting } from "@/server/models/providers";
import { handModel } from "@/server/runtimes/runtime-model";
import { agentBench } from "@/test/support/agent";
import { loopbackServer } from "@/test/support/loopback-server";
import { callTool, startModelServer } from "@/test/support/model-server";
import { converseStream } from "@/test/support/model-wire/bedrock-converse";
import { testContext } from "@/test/support/platform";
import { longBrief } from "@/test/support/prompt-cache";
import { behindProxy, startProxy } from "@/test/support/proxy";
import { scratchFolder } from "@/test/support/scratch";

const FILES = { "note.txt": "Seven" };
const AWS = { AWS_REGION: "eu-west-1", AWS_ACCESS_KEY_ID: "TESTID", AWS_SECRET_ACCESS_KEY: "test-secret" };

/** Refuses any call without these headers, and passes the others to a scripted model at `modelPath`. */
async function cloudFront(required: Record<string, string>, modelPath = (given: string) => given) {
  const model = await startModelServer(({ toolResults }) =>
    toolResults[0]
      ? toolResults[0].output
      : { ...callTool("read_file", { path: "note.txt" }), reasoning: "Look" },
  );
  const front = await loopbackServer((request, response) => {
    const { method, headers } = request;
    if (Object.entries(required).some(([name, value]) => headers[name] !== value))
      return response.writeHead(401).end('{"error":{"message":"Access denied"}}');
    const onward = http.request(new URL(modelPath(request.url), model.url), { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward);
  });
  return { url: front.url, paths: front.requests, requests: model.requests };
}

async function runOn(model: string, variables: object, job = {}) {
  return (await agentBench(undefined, FILES, variables)).run({ model, ...job });
}

const BRIEF = longBrief(8000);

/** The job of one of two agents whose prompts begin with BRIEF. */
function siblingJob() {
  const prompts = new RunPrompts();
  const requests = ["Task 1", "Task 2"].map((task) => ({ prompt: BRIEF + task }));
  for (const request of requests) prompts.add(request);
  return { prompt: requests[0].prompt, siblings: prompts.siblingsOf(requests[0]) };
}

describe("Bedrock", () => {
  const MODEL = "bedrock/eu.anthropic.claude-sonnet-4-5-20250929-v1:0";

  /** Signature Version 4, worked out as AWS does. */
  function isSigned({ url, headers }: http.IncomingMessage, body: string) {
    const [, scope = "", names = "", signature] =
      /^AWS4-HMAC-SHA256 Credential=TESTID\/(\d{8}\/eu-west-1\/bedrock\/aws4_request), SignedHeaders=(.+), Signature=(.+)$/.exec(
        headers.authorization,
      ) ?? [];
    const hash = (content: string) => createHash("sha256").update(content).digest("hex");
    const sign = (key, content: string) => createHmac("sha256", key).update(content).digest();
    const lines = names.split(";").map((name) => `${name}:${headers[name]}\n`);
    const canonical = ["POST", url.replaceAll("%", "%25"), "", lines.join(""), names, hash(body)].join("\n");
    const key = scope.split("/").reduce(sign, `AWS4${AWS.AWS_SECRET_ACCESS_KEY}`);
    return (
      signature ===
      sign(key, ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash(canonical)].join("\n")).toString(
        "hex",
      )
    );
  }

  async function startBedrock() {
    const bodies = [];
    const server = await loopbackServer(async (request, response) => {
      const body = await text(request);
      if (request.headers.authorization !== "Bearer bedrock-key" && !isSigned(request, body)) {
        const message = `The signature does not match: x-amz-security-token:${request.headers["x-amz-security-token"]}`;
        return response.writeHead(403).end(JSON.stringify({ message }));
      }
      bodies.push(JSON.parse(body));
      const result = bodies.at(-1).messages.at(-1).content[0].toolResult?.content[0].text;
      const usage = { inputTokens: 1000, outputTokens: 100, cacheReadInputTokens: 2000 };
      response.writeHead(200, { "content-type": "application/vnd.amazon.eventstream" });
      response.end(converseStream(result ?? { name: "read_file", input: { path: "note.txt" } }, usage));
    });
    return {
      bodies,
      paths: server.requests,
      variables: { ...AWS, AWS_ENDPOINT_URL_BEDROCK_RUNTIME: server.url },
    };
  }

  test("signs its calls, returns Claude's thinking, marks the cache and bills at AWS's price", async () => {
    const { bodies, paths, variables } = await startBedrock();
    const { outcome, usages } = await runOn(
      MODEL,
      { ...variables, AWS_SESSION_TOKEN: "session" },
      { effort: "low" },
    );

    expect(outcome.answer).toBe("Seven");
    expect(paths).toEqual(
      Array(2).fill("/model/eu.anthropic.claude-sonnet-4-5-20250929-v1%3A0/converse-stream"),
    );
    expect(usages[0]).toMatchObject({ inputTokens: 1000, cacheReadTokens: 2000, costUsd: 0.00561 });
    expect(bodies[1]).toMatchObject({
      inferenceConfig: { maxTokens: 32_000 },
      additionalModelRequestFields: { thinking: { type: "enabled", budget_tokens: 2048 } },
      system: [{}, { cachePoint: {} }],
      messages: [
        {},
        {
          content: [
            { reasoningContent: { reasoningText: { text: "Let me look.", signature: "signed" } } },
            {},
          ],
        },
        { content: [{}, { cachePoint: {} }] },
      ],
    });
  });

  test("puts a cache point after the part of a prompt that siblings share", async () => {
    const { bodies, variables } = await startBedrock();
    await runOn(MODEL, variables, siblingJob());
    const shared = [{ text: BRIEF }, { cachePoint: { type: "default" } }];
    expect(bodies.map(({ messages }) => messages[0].content.slice(0, 2))).toEqual([shared, shared]);
  });

  test("takes an API key from Settings, and sends other models none of Claude's options", async () => {
    const { bodies, variables } = await startBedrock();
    const bench = await agentBench(undefined, FILES, { ...variables, AWS_SECRET_ACCESS_KEY: "" });
    await setProviderKey(bench.ctx, { provider: "bedrock", key: "bedrock-key" });

    expect((await bench.run({ model: "bedrock/amazon.nova-pro-v1:0", effort: "low" })).outcome.answer).toBe(
      "Seven",
    );
    expect(JSON.stringify(bodies[0])).not.toMatch(/cachePoint|thinking|reasoning|maxTokens/);
  });

  test("pauses on wrong credentials, and names them without showing them", async () => {
    const { variables } = await startBedrock();
    const { outcome } = await runOn(MODEL, {
      ...variables,
      AWS_SECRET_ACCESS_KEY: "wrong",
      AWS_SESSION_TOKEN: "session",
    });
    expect(outcome.pause).toMatchObject({
      cause: "auth",
      message: expect.stringMatching(/AWS_ACCESS_KEY_ID.*token:\[key\]/),
    });
  });

  test("changes nothing for someone who merely has AWS variables", async () => {
    const [plain, withAws] = [await testContext(), await testContext(AWS)];
    const catalog = await loadModelCatalog(withAws);
    const checksOf = async (ctx) => (await diagnose(ctx)).map(({ name, status }) => [name, status]);

    expect(catalog.choices()).toEqual([]);
    expect(catalog.resolve("claude-opus-5-5", null).model).toBeNull();
    expect(Object.keys(AWS).filter(isModelSetting)).toEqual([]);
    expect(await checksOf(withAws)).toEqual(await checksOf(plain));
  });
});

describe("Vertex AI", () => {
  /** Credentials that Google's library exchanges for a token at the address that they name. */
  async function signIn({ status = 200, source = (url: string) => url } = {}) {
    const { url } = await loopbackServer(async (request, response) => {
      if (request.url === "/identity") return response.end("who-i-am");
      const isKnown = (await text(request)).includes("subject_token=who-i-am") && status === 200;
      const body = isKnown ? { access_token: "short-lived", expires_in: 3600 } : { error: "invalid_grant" };
      response
        .writeHead(isKnown ? 200 : 400, { "content-type": "application/json" })
        .end(JSON.stringify(body));
    });
    const account = {
      type: "external_account",
      audience: "test",
      subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
      token_url: `${url}/token`,
      credential_source: { url: `${source(url)}/identity` },
    };
    const file = path.join(scratchFolder({ "account.json": JSON.stringify(account) }), "account.json");
    return {
      GOOGLE_VERTEX_PROJECT: "demo",
      GOOGLE_VERTEX_LOCATION: "us-east5",
      GOOGLE_APPLICATION_CREDENTIALS: file,
    };
  }

  test("calls Gemini with an API key", async () => {
    const front = await cloudFront({ "x-goog-api-key": "vertex-key" });
    const variables = { GOOGLE_VERTEX_BASE_URL: front.url, GOOGLE_VERTEX_API_KEY: "vertex-key" };
    const { outcome, usages } = await runOn("vertex/gemini-3.5-flash", variables, { effort: "low" });

    expect(outcome.answer).toBe("Seven");
    expect(front.paths[0]).toBe(
      "/v1/publishers/google/models/gemini-3.5-flash:streamGenerateContent?alt=sse",
    );
    expect(front.requests[0].body.generationConfig.thinkingConfig).toEqual({ thinkingLevel: "low" });
    expect(usages[0].costUsd).toBeGreaterThan(0);
  });

  test("calls Gemini in a project with a token, and gets that through the proxy", async () => {
    const [front, proxy] = await Promise.all([
      cloudFront({ authorization: "Bearer short-lived" }),
      startProxy(),
    ]);
    const variables = {
      ...(await signIn({ source: behindProxy })),
      GOOGLE_VERTEX_BASE_URL: front.url,
      HTTP_PROXY: proxy.url,
    };

    expect((await runOn("vertex/gemini-3.5-flash", variables)).outcome.answer).toBe("Seven");
    expect(front.paths[0]).toMatch(
      /^\/v1beta1\/projects\/demo\/locations\/us-east5\/publishers\/google\/models\//,
    );
    expect(proxy.asked).toEqual([expect.stringContaining("/identity")]);
  });

  test("calls Claude in Anthropic's own API", async () => {
    const front = await cloudFront({ authorization: "Bearer short-lived" }, () => "/v1/messages");
    const variables = { ...(await signIn()), GOOGLE_VERTEX_BASE_URL: front.url };
    const { outcome, usages } = await runOn("vertex/claude-sonnet-4-5@20250929", variables, {
      effort: "low",
    });

    expect(outcome.answer).toBe("Seven");
    expect(front.paths[0]).toBe(
      "/v1/projects/demo/locations/us-east5/publishers/anthropic/models/claude-sonnet-4-5@20250929:streamRawPredict",
    );
    expect(front.requests[0].body).toMatchObject({
      anthropic_version: "vertex-2023-10-16",
      thinking: { type: "enabled" },
      system: [{ cache_control: {} }],
    });
    expect(usages[0].costUsd).toBeGreaterThan(0);
  });

  test("marks the part of a prompt that siblings share for Claude", async () => {
    const front = await cloudFront({ authorization: "Bearer short-lived" }, () => "/v1/messages");
    const variables = { ...(await signIn()), GOOGLE_VERTEX_BASE_URL: front.url };
    await runOn("vertex/claude-sonnet-4-5@20250929", variables, siblingJob());
    expect(front.requests[1].body.messages[0].content).toEqual([
      { type: "text", text: BRIEF, cache_control: { type: "ephemeral" } },
      { type: "text", text: "Task 1" },
    ]);
  });

  test("pauses when the credentials are refused or missing, and sends nothing for an id that is a path", async () => {
    const front = await cloudFront({});
    const refused = { ...(await signIn({ status: 400 })), GOOGLE_VERTEX_BASE_URL: front.url };
    const missing = { ...refused, GOOGLE_APPLICATION_CREDENTIALS: path.join(scratchFolder(), "none.json") };
    for (const [variables, cause] of [
      [refused, "invalid_grant"],
      [missing, "none.json"],
    ]) {
      const { pause } = (await runOn("vertex/gemini-3.5-flash", variables)).outcome;
      expect(pause).toMatchObject({ cause: "auth", message: expect.stringContaining(cause) });
    }
    expect((await runOn("vertex/../other", refused)).outcome.pause.message).toContain(
      "Name a Gemini or Claude model",
    );
    expect(front.paths).toEqual([]);
  });
});

describe("Azure", () => {
  test("calls a deployment with its key, and prices one that is named after its model", async () => {
    const front = await cloudFront({ "api-key": "azure-key" });
    const variables = { AZURE_OPENAI_ENDPOINT: `${front.url}/`, AZURE_API_KEY: "azure-key" };
    const { outcome, usages } = await runOn("azure/gpt-5.2", variables, { effort: "low" });

    expect(outcome.answer).toBe("Seven");
    expect(front.paths).toEqual(Array(2).fill("/openai/v1/responses"));
    expect(front.requests[0].body).toMatchObject({
      model: "gpt-5.2",
      store: false,
      reasoning: { effort: "low" },
    });
    expect(usages[0].costUsd).toBeGreaterThan(0);
  });

  test("leaves alone a server that was added under that name, and OpenCode's own provider", async () => {
    const ctx = await testContext({ AZURE_RESOURCE_NAME: "demo", AZURE_API_KEY: "azure-key" });
    const before = await loadModelCatalog(ctx);
    expect(before.locate("azure/x").provider.url).toBe("https://demo.openai.azure.com/openai/v1");
    expect(handModel(before, "opencode", "azure/x")).toMatchObject({ provider: null, providerName: "azure" });

    await ctx.db.provider.create({ data: { name: "azure", url: "https://gateway.test/v1" } });
    const { provider } = (await loadModelCatalog(ctx)).locate("azure/x");
    expect(provider).toMatchObject({ kind: "compatible", url: "https://gateway.test/v1", key: undefined });
  });
});

test("doctor says what a cloud that is half set up still lacks", async () => {
  const ctx = await testContext({ AZURE_API_KEY: "azure-key", GOOGLE_VERTEX_API_KEY: "vertex-key" });
  expect(await diagnose(ctx)).toEqual(
    expect.arrayContaining([
      { name: "Vertex AI", status: "ok", detail: expect.stringContaining("GOOGLE_VERTEX_API_KEY") },
      { name: "Azure OpenAI", status: "warning", detail: expect.stringContaining("AZURE_RESOURCE_NAME") },
    ]),
  );
});

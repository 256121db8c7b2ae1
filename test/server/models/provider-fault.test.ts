import { expect, test } from "vitest";
import { loadModelCatalog } from "@/server/models/catalog";
import { requestReply } from "@/server/models/model-request";
import { agentBench, MODELS } from "@/test/support/agent";
import { quotaSpent } from "@/test/support/model-server";

const anthropic = (status, type, message = "Error", extra = {}) => ({
  status,
  body: { type: "error", error: { type, message, ...extra } },
});
const openai = (status, code, message = "Error") => ({
  status,
  body: { error: { message, type: "invalid_request_error", param: null, code } },
});
const google = (code, status, message, details = []) => ({
  status: code,
  body: { error: { code, status, message, details } },
});
const googleQuota = (quotaId) =>
  google(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota", [
    { violations: [{ quotaId }] },
    { retryDelay: "26s" },
  ]);
const openrouter = (code, message, headers?) => ({
  status: code,
  headers,
  body: { error: { code, message } },
});
const upstream = (code, raw) => ({
  status: code,
  body: { error: { code, message: "Provider returned error", metadata: { raw } } },
});
const midStream = (streamError) => ({ text: "Half of", streamError });

const CASES = [
  ["anthropic", "auth", anthropic(401, "authentication_error")],
  ["anthropic", "auth", anthropic(403, "permission_error")],
  ["anthropic", "quota", anthropic(402, "billing_error")],
  ["anthropic", "quota", anthropic(400, "invalid_request_error", "Your credit balance is too low")],
  [
    "anthropic",
    "quota",
    anthropic(400, "invalid_request_error", "You have reached your specified workspace API usage limits"),
  ],
  [
    "anthropic",
    "quota",
    anthropic(429, "rate_limit_error", "Error", { details: { error_code: "enforced_spend_limit_reached" } }),
  ],
  ["anthropic", "rate-limit", anthropic(429, "rate_limit_error")],
  ["anthropic", "rate-limit", anthropic(529, "overloaded_error")],
  ["anthropic", "rate-limit", midStream(anthropic(529, "overloaded_error").body)],
  [
    "anthropic",
    "context-length",
    anthropic(400, "invalid_request_error", "prompt is too long: 210000 tokens"),
  ],
  ["anthropic", "context-length", anthropic(413, "request_too_large")],
  ["anthropic", "passing", anthropic(500, "api_error")],
  ["anthropic", "unknown-model", anthropic(404, "not_found_error")],
  ["openai", "auth", openai(401, "invalid_api_key")],
  ["openai", "quota", openai(429, "insufficient_quota")],
  [
    "openai",
    "quota",
    {
      streamError: { type: "error", sequence_number: 1, error: { ...quotaSpent().body.error, param: null } },
    },
  ],
  ["openai", "rate-limit", openai(429, "rate_limit_exceeded")],
  [
    "openai",
    "context-length",
    openai(429, "rate_limit_exceeded", "Request too large for gpt-5.2 on tokens per min"),
  ],
  ["openai", "context-length", openai(400, "context_length_exceeded")],
  ["openai", "refused", openai(400, "invalid_prompt")],
  ["openai", "unknown-model", openai(404, "model_not_found")],
  ["google", "auth", google(400, "INVALID_ARGUMENT", "API key not valid", [{ reason: "API_KEY_INVALID" }])],
  ["google", "auth", google(403, "PERMISSION_DENIED", "Denied")],
  ["google", "rate-limit", googleQuota("GenerateContentInputTokensPerModelPerMinute-FreeTier")],
  ["google", "quota", googleQuota("GenerateRequestsPerDayPerProjectPerModel-FreeTier")],
  ["google", "quota", google(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota")],
  [
    "google",
    "rate-limit",
    google(429, "RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."),
  ],
  [
    "google",
    "context-length",
    google(400, "INVALID_ARGUMENT", "The input token count (9) exceeds the maximum"),
  ],
  ["google", "passing", google(503, "UNAVAILABLE", "The model is overloaded")],
  ["openrouter", "auth", openrouter(401, "No auth credentials found")],
  ["openrouter", "quota", openrouter(402, "Insufficient credits")],
  ["openrouter", "rate-limit", openrouter(402, "Insufficient credits", { "retry-after": "3" })],
  ["openrouter", "refused", openrouter(403, "Your input was flagged")],
  ["openrouter", "rate-limit", midStream(openrouter(429, "Slow down").body)],
  ["openrouter", "cut-off", midStream(openrouter(502, "Provider disconnected").body)],
  [
    "openrouter",
    "context-length",
    upstream(400, JSON.stringify(openai(400, "context_length_exceeded").body)),
  ],
  [
    "openrouter",
    "context-length",
    upstream(400, anthropic(400, "invalid_request_error", "prompt is too long").body),
  ],
  ["openrouter", "context-length", midStream(upstream(400, "Input is too long for requested model.").body)],
  ["openrouter", "rate-limit", upstream(429, "The model is temporarily rate-limited upstream.")],
  ...[
    "tokens in request more than max tokens allowed",
    "Input length 5000 exceeds the maximum allowed input length of 4096 tokens.",
    "prompt token count of 9000 exceeds the limit of 8192",
    "The decoder prompt (length 5000) is longer than the maximum model length of 4096.",
    "Range of input length should be [1, 30720]",
    "Your request exceeded model token limit: 262144",
    "`inputs` tokens + `max_new_tokens` must be <= 4096",
    "too many tokens: total number of tokens in the prompt cannot exceed 4081",
    "Please reduce the length of the messages or completion.",
  ].map((message) => ["local", "context-length", openai(400, null, message)]),
  ...[
    "max_tokens is too large: this request may have at most 4096 completion tokens",
    "Invalid request: 'tools[0].function.description': string too long, its length exceeds 1024",
    "This request exceeds the limit of 6000 tokens per minute",
  ].map((message) => ["local", "rejected", openai(400, null, message)]),
  ["local", "quota", { status: 429, headers: { "retry-after": "18000" } }],
  [
    "local",
    "context-length",
    { status: 400, body: { error: { type: "exceed_context_size_error", message: "No" } } },
  ],
  ["local", "passing", { status: 502, body: "<html>Bad gateway</html>" }],
  ["local", "unknown-model", { status: 404, body: { error: "model not found" } }],
  ["local", "rejected", { status: 307, headers: { location: "/v1/chat/completions" } }],
  ["local", "passing", { status: 200, body: "<html>Sign in</html>" }],
];

/** Gives the fault that Muster reads from `reply`, through the provider's real SDK. */
async function faultReader() {
  let next;
  const { ctx } = await agentBench(() => next);
  const catalog = await loadModelCatalog(ctx);
  return async (provider, reply) => {
    next = reply;
    const prompt = [{ role: "user", content: [{ type: "text", text: "Hello" }] }];
    return (await requestReply(catalog.locate(MODELS[provider]), { prompt })).fault;
  };
}

test("sorts each provider's errors", async () => {
  const faultOf = await faultReader();
  for (const [provider, kind, reply] of CASES) {
    expect.soft((await faultOf(provider, reply))?.kind, `${provider} ${JSON.stringify(reply)}`).toBe(kind);
  }
});

test("reads the time to wait in each of its forms", async () => {
  const faultOf = await faultReader();
  const waitMs = async (headers) => (await faultOf("local", { status: 429, headers })).retryAfterMs;

  expect(await waitMs({ "retry-after": "1.5" })).toBe(1500);
  expect(await waitMs({ "retry-after": "9", "retry-after-ms": "250" })).toBe(250);
  expect(await waitMs({ "retry-after": new Date(Date.now() + 1_000_000).toUTCString() })).toBeGreaterThan(
    800_000,
  );
  expect(await waitMs({ "retry-after": new Date(0).toUTCString() })).toBe(0);
  expect(await waitMs({ "retry-after": "soon" })).toBeNull();
  expect((await faultOf("google", googleQuota("PerMinute"))).retryAfterMs).toBe(26_000);
});

test("pauses at once, without a retry, for a spent quota or a rejected key, and masks the key", async () => {
  const bench = await agentBench(({ prompt, headers }) =>
    prompt === "quota" ? quotaSpent() : openai(401, "invalid_api_key", `Bad key: ${headers.authorization}`),
  );
  const quota = await bench.run({ prompt: "quota" });
  const auth = await bench.run({ model: MODELS.openai });

  expect(quota.outcome.pause).toEqual({
    cause: "quota",
    message: expect.stringContaining("exceeded your current quota"),
  });
  expect(auth.outcome.pause).toEqual({
    cause: "auth",
    message: "openai rejected the key. Correct OPENAI_API_KEY. It said: Bad key: Bearer [key] (HTTP 401)",
  });
  expect(bench.model.requests).toHaveLength(2);
});

test("retries one prompt's passing fault four times and a bad request never, and bills only the probe", async () => {
  const respond = ({ prompt }) => (Number(prompt) ? { status: Number(prompt) } : "OK");
  const bench = await agentBench(respond, {}, { MUSTER_OUTAGE_MS: "200" });
  const [passing, bad] = await Promise.all([bench.run({ prompt: "500" }), bench.run({ prompt: "400" })]);

  expect([passing.outcome.cause, bad.outcome.cause]).toEqual(["provider", "provider"]);
  expect(bench.model.requests.map(({ prompt }) => prompt).sort()).toEqual([
    "400",
    ...Array(5).fill("500"),
    expect.stringContaining("connection test"),
  ]);
  expect(passing.messages.filter(({ role }) => role === "notice")).toHaveLength(4);
  expect([passing.usages.length, bad.usages.length]).toEqual([1, 0]);
});

test("takes a server that is down for a passing fault", async () => {
  const bench = await agentBench();
  await bench.model.close();
  const stop = new AbortController();
  const { messages } = await bench.run({ signal: stop.signal, observer: { onWait: () => stop.abort() } });
  expect(messages.at(-1).text).toMatch(/Trying again.*ECONNREFUSED/);
});

test("shows what the provider behind OpenRouter said, without keys", async () => {
  const faultOf = await faultReader();
  const raw = JSON.stringify({ error: { message: "Unknown field for sk-abcdefghijkl" } });
  expect((await faultOf("openrouter", upstream(400, raw))).detail).toBe(
    "Provider returned error: Unknown field for [key] (HTTP 400)",
  );
});

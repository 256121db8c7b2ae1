import { expect, test } from "vitest";
import { runText } from "@/server/cli/run-text";
import { runWork } from "@/server/runs/run-work";
import { stopWork } from "@/server/work/stop";
import {
  badRequest,
  callTool,
  createLatch,
  type ModelRequest,
  quotaSpent,
  type Respond,
  silence,
  startModelServer,
} from "@/test/support/model-server";
import { anthropicCache, briefedFanOut, longBrief } from "@/test/support/prompt-cache";
import { setUpRuns } from "@/test/support/runs";

const BRIEF = longBrief(40_000);
const CLAUDE = "anthropic/claude-sonnet-4-6";

async function setUp(name: string, respond: Respond) {
  const model = await startModelServer(respond);
  const provider = name.split("/")[0];
  const variables = provider === "local" ? model.variables : model.variablesFor(provider);
  const files = { "notes.txt": "Notes.", "AGENTS.md": "Be brief." };
  return { ...(await setUpRuns({ files, variables: { ...variables, MUSTER_MODEL: name } })), model };
}

const twoTurns: Respond = ({ turn }) => (turn === 1 ? callTool("read_file", { path: "notes.txt" }) : "Done.");
const blocksOf = ({ body }: ModelRequest) =>
  ((body.messages ?? body.input) as { role: string; content }[]).find(({ role }) => role === "user").content;
const textsOf = (request: ModelRequest) => blocksOf(request).map(({ text }) => text);

test.each([CLAUDE, "openrouter/anthropic/claude-sonnet-4.6"])(
  "40 siblings pay for their brief once on %s, and get the script's text",
  async (name) => {
    const cache = anthropicCache(undefined, { readingMs: 20 });
    const { run, model } = await setUp(name, cache.respond);
    const ended = await run(`phase("Check"); ${briefedFanOut(BRIEF, 40)}`);
    const { status, usage } = ended;
    expect(runText(ended)).toMatch(/Cached +Check: 97% of the input of 40 agents/);
    expect(status).toBe("completed");
    expect(cache.priceShare()).toBeLessThan(0.14);
    expect(usage.cacheReadTokens).toBe(cache.tokens.cached);
    expect(model.requests.map((request) => textsOf(request).join("")).sort()).toEqual(
      Array.from({ length: 40 }, (_, index) => `${BRIEF}\nTask ${index}`).sort(),
    );
  },
);

test("siblings in worktrees share their brief too", async () => {
  const cache = anthropicCache();
  const { run, calls } = await setUp(CLAUDE, cache.respond);
  const { id } = await run(briefedFanOut(BRIEF, 3, "{ isolation: 'worktree' }"));
  expect((await calls(id)).filter(({ usage }) => usage.cacheReadTokens > 10_000)).toHaveLength(2);
});

test("siblings that arrive one by one read the brief from the third on", async () => {
  const { run, calls } = await setUp(CLAUDE, anthropicCache(undefined, { readingMs: 0 }).respond);
  const { id } = await run(
    `for (const name of ["a", "b", "c", "d"]) await agent(${JSON.stringify(BRIEF)} + "Check " + name);`,
  );
  expect((await calls(id)).map(({ usage }) => usage.cacheReadTokens > 10_000)).toEqual([
    false,
    false,
    true,
    true,
  ]);
});

test("a brief for all and a file for some are each paid once, within four marks", async () => {
  const cache = anthropicCache();
  const { run } = await setUp(CLAUDE, cache.respond);
  const files = ["A", "B"].map((name) => `File ${name}\n${longBrief(8000, name)}`);
  const prompts = files.flatMap((file) => [1, 2, 3].map((n) => `${BRIEF}${file}Question ${n}`));
  const { status } = await run(`return parallel(${JSON.stringify(prompts)}.map((p) => () => agent(p)));`);
  expect(status).toBe("completed");
  // The two files are 4,000 tokens, and the brief with what stands before it is under 12,000.
  expect(cache.tokens.cacheWrite).toBeLessThan(16_000);
});

test("the mark stays in its place on later turns and after Resume", async () => {
  let isSpent = true;
  const cache = anthropicCache((request) =>
    isSpent && request.turn === 2 && request.lastUserText.endsWith("Task 1")
      ? quotaSpent()
      : twoTurns(request),
  );
  const { run, resume, model } = await setUp(CLAUDE, cache.respond);
  const paused = await run(briefedFanOut(BRIEF, 2), { concurrency: 1 });
  expect(paused).toMatchObject({ status: "paused", agents: { answered: 1 } });
  isSpent = false;
  expect((await resume(paused.id)).status).toBe("completed");
  const marked = { type: "text", text: `${BRIEF}\n`, cache_control: { type: "ephemeral" } };
  expect(model.requests.map((request) => blocksOf(request)[0])).toEqual(Array(5).fill(marked));
});

test("the rest go when the first sibling fails", async () => {
  const all = createLatch();
  const { run, model } = await setUp(CLAUDE, async () => {
    if (model.requests.length === 1) return badRequest();
    if (model.active === 3) all.open();
    return all.opened.then(() => "Done.");
  });
  expect((await run(briefedFanOut(BRIEF, 4))).agents).toMatchObject({ answered: 3, failed: 1 });
});

test("Stop ends siblings that wait for the first", async () => {
  const { ctx, start, finish, calls, model } = await setUp(CLAUDE, silence);
  const id = await start(briefedFanOut(BRIEF, 4));
  const waiting = async () => (await calls(id)).filter(({ waitingFor }) => waitingFor?.includes("cache"));
  await expect.poll(async () => [(await waiting()).length, model.requests.length]).toEqual([3, 1]);
  await stopWork(ctx, runWork, { id });
  expect((await finish(id)).status).toBe("stopped");
  expect(model.requests).toHaveLength(1);
});

test.each([
  ["short prompts", CLAUDE, longBrief(500)],
  ["prompts below the model's minimum", "anthropic/claude-haiku-4-5", longBrief(5000)],
  ["a provider with no shared cache", "local/test-model", BRIEF],
])("%s: all go at once, in one piece", async (_what, name, brief) => {
  const all = createLatch();
  const { run, calls, model } = await setUp(name, () => {
    if (model.active === 4) all.open();
    return all.opened.then(() => "Done.");
  });
  const { id } = await run(briefedFanOut(brief, 4), { access: "read" });
  expect((await calls(id)).map(({ waitedMs }) => waitedMs)).toEqual([0, 0, 0, 0]);
  for (const request of model.requests) expect([blocksOf(request)].flat()).toHaveLength(1);
});

test("siblings share OpenAI cache keys, each for 15 requests a minute at most", async () => {
  const { run, model } = await setUp("openai/gpt-5.4", twoTurns);
  expect((await run(briefedFanOut(BRIEF, 20))).status).toBe("completed");
  const keys = model.requests.map(({ body }) => body.prompt_cache_key as string);
  const uses = [...new Set(keys)].map((key) => keys.filter((other) => other === key).length);
  expect(uses).toHaveLength(3);
  expect(Math.max(...uses)).toBeLessThanOrEqual(15);
  expect(new Set(model.requests.map(({ prompt, body }) => prompt + body.prompt_cache_key)).size).toBe(20);
  expect(keys[0].length).toBeLessThanOrEqual(64);
  expect(JSON.stringify(model.requests[0].body)).not.toContain("prompt_cache_breakpoint");
});

test("GPT-5.6 gets a breakpoint, unless its gateway refuses that", async () => {
  const { run, model } = await setUp("openai/gpt-5.6", (request) =>
    blocksOf(request)[0].prompt_cache_breakpoint
      ? badRequest("Unknown parameter: prompt_cache_breakpoint")
      : "Done.",
  );
  expect((await run(briefedFanOut(BRIEF, 2), { concurrency: 1 })).status).toBe("completed");
  expect(model.requests.map((request) => blocksOf(request).length)).toEqual([2, 1, 2, 1]);
});

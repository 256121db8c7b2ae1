import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { commandLine } from "@/test/support/cli";
import { setUpRuns } from "@/test/support/runs";
import { scrubbedVariables } from "@/test/support/platform";
import { scratchFolder } from "@/test/support/scratch";
import { SERVER_NAMES, startRealServer } from "./servers";
import { type Rules, toolCall } from "./tiny-model";

const CONTEXT_TOKENS = 8192;
const object = (properties: object, more: object = {}) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  ...more,
});
const matching = (pattern: string) => ({ type: "string", pattern });
const FINDING = object({
  file: { type: "string", maxLength: 4000 },
  line: { type: ["integer", "null"], minimum: 1 },
});

/** `[schema, a valid answer]`. llama.cpp turns each schema into a grammar, which has to let that answer through. */
const SCHEMAS = {
  "a pattern without anchors": [object({ id: matching("RULE-[0-9]+") }), { id: "see RULE-12" }],
  "patterns with classes and lookahead": [
    object({
      day: matching("^\\d{4}-\\d\\d$"),
      name: matching("^(?!main$)[\\w/-]+$"),
      either: matching("^a$|^b+?$"),
    }),
    { day: "2026-12", name: "fix/typo", either: "bb" },
  ],
  "large limits": [
    object({
      text: { type: "string", minLength: 2, maxLength: 100_000 },
      findings: { type: "array", items: FINDING, maxItems: 5000 },
    }),
    { text: "ok", findings: [{ file: "a.ts", line: null }] },
  ],
  "a union at the root": [
    {
      oneOf: [
        object({ kind: { const: "pass" } }),
        object({ kind: { const: "fail" }, why: { type: "string" } }),
      ],
    },
    { kind: "fail", why: "slow" },
  ],
  "unions, a mixed enum and a reference": [
    object(
      {
        size: { anyOf: [{ type: "number" }, { enum: ["unknown", 0, null] }] },
        first: { $ref: "#/$defs/finding" },
        rest: { type: "array" },
      },
      { $defs: { finding: FINDING } },
    ),
    { size: "unknown", first: { file: "b.ts", line: 3 }, rest: [1, "two"] },
  ],
  "an array at the root": [
    { type: "array", items: { type: "string", format: "uri" }, minItems: 1 },
    ["https://example.invalid/"],
  ],
};
const isWrapped = (schema) => schema.type !== "object";

const PARTS = [1, 2, 3, 4, 5, 6];
const FILES = {
  "notes.txt": "@apple\n",
  ...Object.fromEntries(
    PARTS.map((n) => [`part-${n}.txt`, `@part-${n + 1}\n${"a line of the file\n".repeat(250)}`]),
  ),
};

const RULES: Rules = [
  ["@hello", "Hello."],
  ["path note.txt", toolCall("read_file", { path: "note.txt" })],
  ["@read", toolCall("read_file", { path: "notes.txt" })],
  ["@apple", toolCall("write_file", { path: "copy.txt", content: "@written" })],
  ["@written", "I copied the notes."],
  ["@circle", toolCall("read_file", { path: "missing.txt" })],
  ["@wrong", toolCall("submit_answer", { id: "no rule" })],
  ...Object.entries(SCHEMAS).map(([name, [schema, value]]) => [
    `<${name}>`,
    toolCall("submit_answer", isWrapped(schema) ? { value } : value),
  ]),
  ...PARTS.map((n) => [`@part-${n}`, toolCall("read_file", { path: `part-${n}.txt` })]),
  ["@summary", "I went on from the summary."],
  ["<transcript>", "Some parts were read. @summary"],
];

describe.each(SERVER_NAMES)("a real %s server", (name) => {
  let server: Awaited<ReturnType<typeof startRealServer>>;
  beforeAll(async () => void (server = await startRealServer(name, RULES, CONTEXT_TOKENS)));
  afterAll(() => server?.remove());
  afterEach(() =>
    expect(server.log()).not.toMatch(
      /(fail|error).*grammar|grammar.*(fail|error)|conversion was incomplete/i,
    ),
  );
  const setUp = () => setUpRuns({ files: FILES, variables: server.variables });
  const ask = async (prompt: string, options: object = {}) => {
    const runs = await setUp();
    const run = await runs.run(`return agent(${JSON.stringify(prompt)}, ${JSON.stringify(options)});`);
    return { ...run, call: (await runs.calls(run.id))[0] };
  };

  it("passes the model test, which finds the context window and names a wrong model", async () => {
    const muster = commandLine(scratchFolder(), scrubbedVariables(server.variables));
    expect(await muster("model", "test")).toMatchObject({
      status: 0,
      json: { contextTokens: CONTEXT_TOKENS },
    });
    // llama.cpp answers with its one model, whatever the name.
    if (name !== "Ollama") return;
    for (const [model, cause] of [
      ["local/toolless", "does not support tools"],
      ["local/tinny", "local/tiny"],
    ])
      expect(await muster("model", "test", model)).toMatchObject({
        status: 1,
        json: { message: expect.stringContaining(cause) },
      });
  });

  it("takes every built-in tool, and shows the model their results", async () => {
    expect(await ask("@read")).toMatchObject({
      status: "completed",
      result: "I copied the notes.",
      call: { turns: 3 },
    });
  });

  it.each(Object.entries(SCHEMAS))("answers to a schema with %s", async (title, [schema, value]) => {
    expect(await ask(`<${title}>`, { schema })).toMatchObject({ failures: [], result: value });
  });

  it("gives the script no answer that breaks a rule which the server does not enforce", async () => {
    const run = await ask("@wrong", { schema: SCHEMAS["a pattern without anchors"][0] });
    expect(run).toMatchObject({ result: null, failures: [{ message: expect.stringContaining("pattern") }] });
  });

  it("stops an agent that goes in circles", async () => {
    const run = await ask("@circle");
    expect(run).toMatchObject({
      result: null,
      failures: [{ message: expect.stringContaining("read_file") }],
    });
    expect(run.call.turns).toBe(16);
  });

  it("fails a prompt that does not fit, and does not answer a part of it", async () => {
    const run = await ask(`@hello${" word".repeat(CONTEXT_TOKENS)}`);
    expect(run).toMatchObject({ result: null, failures: [{ message: expect.stringMatching(/context/i) }] });
  });

  it("compacts a conversation that outgrows the window", async () => {
    const logged = server.log().length;
    expect(await ask("@part-1")).toMatchObject({ failures: [], result: "I went on from the summary." });
    expect(server.log().slice(logged)).not.toContain("truncating");
  });

  it("loses no agent when the server is killed and started again", async () => {
    const { start, finish, read } = await setUp();
    const id = await start(
      `return parallel(Array.from({ length: 30 }, (_, i) => () => agent("@hello " + i)));`,
      { concurrency: 2 },
    );
    await expect.poll(async () => (await read(id)).agents.answered).toBeGreaterThan(2);
    await server.kill();
    // Longer than an agent's own retries last.
    await sleep(10_000);
    expect(await read(id)).toMatchObject({ status: "running", agents: { failed: 0 } });
    await server.start();
    expect(await finish(id)).toMatchObject({ status: "completed", result: Array(30).fill("Hello.") });
  });
});

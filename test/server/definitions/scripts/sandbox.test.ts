import { describe, expect, test } from "vitest";
import { openSandbox } from "@/server/definitions/scripts/sandbox";
import { play, scriptOf } from "./play-script";

const MIB = 1024 * 1024;
const echo = ({ prompt }) => (prompt === "fail" ? null : prompt);

describe("globals", () => {
  test("options have one spelling, and the phase is read when the call is made", async () => {
    const { requests } =
      await play(`agent("a", { model: "inherit", label: null, effort: "huge", isolation: "x", other: 1n });
      phase("One"); agent("b", { agent: "build", effort: "low", isolation: "worktree", maxTurns: 3 });
      await agent("c", { phase: "Two", agentType: "Explore", model: "opus" })`);
    expect(requests).toStrictEqual([
      { prompt: "a", phase: "Agents" },
      { prompt: "b", phase: "One", profile: "build", effort: "low", isolation: "worktree", maxTurns: 3 },
      { prompt: "c", phase: "Two", profile: "Explore", model: "opus" },
    ]);
  });

  test("invalid calls reject, and never reach the host", async () => {
    const { result, requests } = await play(`return Promise.all([
      agent(" "), agent(3), agent("a", { isolation: "remote" }), agent("a", { timeoutMs: -1 }),
      agent("a", { schema: { enum: [] } }), agent("a", { schema: { type: "text" } }),
      parallel("a"), parallel(Array(10001)), pipeline([1], 2), workflow(""),
    ].map((call) => call.catch((error) => error.message)))`);
    const words = [
      "prompt",
      "prompt",
      "remote",
      "timeoutMs",
      "never be met",
      "not valid",
      "array",
      "10000",
      "stage 1",
      "name",
    ];
    expect(result).toEqual(words.map((word) => expect.stringContaining(word)));
    expect(requests).toEqual([]);
  });

  test("parallel keeps input order, and leaves null for what fails", async () => {
    const { result, logs } = await play(
      `return parallel([() => agent("a"), agent("b"), () => agent("fail"),
        () => { throw new Error("no") }, () => parallel([])])`,
      { answer: echo, newestFirst: true },
    );
    expect(result).toEqual(["a", "b", null, null, []]);
    expect(logs).toEqual(["parallel() task 4 failed at line 2: no"]);
  });

  test("pipeline has no barrier, and only null ends an item", async () => {
    const { result, requests } = await play(
      `return pipeline(["a", "fail", "c"], (item) => agent(item), (last, item, index) => agent(last + item + index),
        () => 0, () => undefined, (last) => typeof last)`,
      { answer: echo, newestFirst: true },
    );
    expect(result).toEqual(["undefined", null, "undefined"]);
    expect(requests.map(({ prompt }) => prompt)).toEqual(["a", "fail", "c", "cc2", "aa0"]);
  });

  test("an OpenChamber script gets {} for no input, and undefined ends its items", async () => {
    expect((await play("return [args.a, await pipeline([1], () => {}, () => 2)]")).result).toEqual([
      null,
      [null],
    ]);
  });

  test("a spent budget rejects new calls", async () => {
    const { result } = await play(
      `const left = []; try { for (;;) { await agent("a"); left.push(budget.remaining()) } } catch (error) { return [left, budget.spent(), error.message] }`,
      { tokenBudget: 25 },
    );
    expect(result).toEqual([[15, 5, 0], 30, "The run's budget of 25 output tokens is spent."]);
  });

  test("a child has its own args, phases and ids, and cannot nest", async () => {
    const { result, requests } = await play(
      `phase("P"); return [await workflow("c", "x"), await workflow("c", "y"), await agent("p", { id: "i" }),
        await workflow("bad").catch((error) => error.message), await workflow("gone").catch((error) => error.message)]`,
      {
        answer: echo,
        children: {
          c: 'await agent(args, { id: "i" }); phase("Q"); return agent(args, { forkFrom: "i" })',
          bad: '\nawait workflow("c")',
        },
      },
    );
    expect(result).toEqual([
      "x",
      "y",
      "p",
      expect.stringMatching(/^Workflow "bad" failed at line 2: A child/),
      "No gone",
    ]);
    expect(requests.slice(2)).toEqual([
      { prompt: "y", phase: "c", child: "c", id: "c#2/i" },
      { prompt: "y", phase: "c › Q", child: "c", forkFrom: "c#2/i" },
      { prompt: "p", phase: "P", id: "i" },
    ]);
  });

  test("the environment has no clock, no chance and no way to the host", async () => {
    const { result } = await play(`const { now } = Date, log = 1;
      const throws = (call) => { try { call(); return false } catch { return true } };
      return [[now, Date, Math.random, () => new Date(), () => new (new Date(0).constructor)()].every(throws),
        [typeof process, typeof require, typeof fetch, typeof meta, typeof args, agent.constructor("return typeof process")()],
        new Date(0) instanceof Date, [2, 1].toSorted(), String(budget.remaining()),
        new URL("/a?b=1", "https://Example.com").hostname, structuredClone(new Map([[1, { a: 2 }]])).get(1)]`);
    expect(result).toEqual([
      true,
      Array(6).fill("undefined"),
      true,
      [1, 2],
      "Infinity",
      "example.com",
      { a: 2 },
    ]);
  });

  test("any text crosses both ways unchanged", async () => {
    const text = "\uFEFFa\0b\ud800😀";
    expect((await play("return agent(args)", { args: text, answer: echo })).result).toBe(text);
  });

  test("the log cuts long lines, and drops what does not fit", async () => {
    const { logs, error } = await play('log({ a: 1 }); console.warn("x".repeat(99)); log(1); log(2)', {
      limits: { logLineLength: 10, logLines: 2 },
    });
    expect(logs).toEqual(['{"a":1}', "xxxxxxxxx…", expect.stringContaining("full")]);
    expect(error).toBeNull();
  });
});

test("moves one release at a time, ignores a cleared timer and repeats its ending", async () => {
  const script = scriptOf(
    'const timer = setTimeout(() => log("late"), 50); await agent("a"); clearTimeout(timer); await agent("b"); agent("c")',
  );
  const sandbox = openSandbox({ script, args: undefined, tokenBudget: null });
  const ended = { effects: [], ending: { type: "returned", resultJson: "null" } };
  expect((await sandbox.start()).effects).toMatchObject([
    { type: "timer", ticket: 1, delayMs: 50 },
    { ticket: 2 },
  ]);
  expect((await sandbox.release(2, { type: "no-answer" }, 0)).effects).toMatchObject([
    { type: "clear-timer", ticket: 1 },
    { ticket: 3 },
  ]);
  expect(await sandbox.release(1, { type: "timer" }, 0)).toMatchObject({ effects: [], ending: null });
  expect(await sandbox.release(3, { type: "no-answer" }, 0)).toMatchObject(ended);
  await sandbox.close();
  expect(await sandbox.release(4, { type: "no-answer" }, 0)).toEqual(ended);
});

describe("failures", () => {
  test.each([
    ['await agent("a");\n\nnull.x', "TypeError", 3],
    ['\nawait agent("")', "needs a prompt", 2],
    ['setTimeout(() => {\nthrow new Error("late") }); await new Promise(() => {})', "late", 2],
    ['\nawait agent("a", { id: "" }).catch(() => {})', "1 to 120", 2],
    ['agent("a", { id: "i" });\nawait parallel([() => agent("b", { id: "i" })])', "Two agent() calls", 2],
    [
      'await agent("fail", { id: "i" });\ntry { await agent("b", { forkFrom: "i" }) } catch {}',
      "not succeeded",
      2,
    ],
    ["\nconst f = () => f(); f()", "overflowed its stack", 2],
    ['await agent("a"); await new Promise(() => {})', "nothing can settle", null],
    ["const a = {}; a.a = a; return a", "circular", 1],
    ["return 1n", "BigInt", 1],
    ["let a = []; for (let i = 0; i < 300; i++) a = [a]; return a", "nested", 1],
  ])("%j fails with its cause and line", async (body, words, line) => {
    expect((await play(body, { answer: echo })).error).toEqual({
      message: expect.stringContaining(words),
      line,
    });
  });

  test.each([
    ["for (;;) {}", { busyMs: 100 }, "ran for 100 ms"],
    ["for (;;) try { await 1 } catch {}", { busyMs: 100 }, "ran for 100 ms"],
    ["for (;;) (async () => { for (;;) {} })()", { busyMs: 100 }, "ran for 100 ms"],
    ['/(a+)+$/.test("a".repeat(60) + "b")', { busyMs: 100 }, "ran for 100 ms"],
    ["for (;;) await new Promise((done) => setTimeout(done))", { idleTimers: 20 }, "20 timers in a row"],
    ["for (;;) setTimeout(() => {})", { timers: 20 }, "20 timers"],
    ['for (;;) try { log("a") } catch {}', { logBurst: 20 }, "20 lines"],
    ['for (;;) agent("a")', { waitingCalls: 20 }, "20 calls"],
    [
      "const a = []; for (;;) try { a.push(new Uint8Array(1e6)) } catch {}",
      { memoryBytes: 32 * MIB },
      "out of memory",
    ],
    ["return parallel([() => new Array(1e8).fill(1.5)])", { memoryBytes: 32 * MIB }, "out of memory"],
    ['return "x".repeat(2e6)', { resultBytes: MIB }, "limit of 1 MiB"],
  ])("%s is stopped", async (body, limits, words) => {
    const { error, requests } = await play(body, { limits });
    expect(error?.message).toContain(words);
    expect(requests).toEqual([]);
  });
});

test("a result of 40 MB gets out whole", async () => {
  const { result } = await play('return { text: "x".repeat(40e6) + "€" }');
  expect(result.text === `${"x".repeat(40e6)}€`).toBe(true);
});

test("10,000 calls each get their own answer", async () => {
  const body =
    'return (await pipeline([...Array(10000).keys()], (n) => agent("" + n))).every((text, n) => text === "" + n)';
  expect((await play(body, { answer: echo, limits: { busyMs: 120_000 } })).result).toBe(true);
});

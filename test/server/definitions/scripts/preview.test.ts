import { expect, onTestFinished, test } from "vitest";
import { PREVIEWS_AT_ONCE, previewScript } from "@/server/definitions/scripts/preview";
import { scriptOf } from "./play-script";

const preview = (body: string) =>
  previewScript({ script: scriptOf(body), args: undefined, tokenBudget: null }, async (ref) => {
    if ("name" in ref) return scriptOf('await agent("a", { model: "haiku" })', ref.name);
    throw new Error("No such file");
  });

test("counts agents per phase, without waiting for timers or losing to them", async () => {
  const result = await preview(`const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
    const timeout = sleep(9e6);
    const files = await Promise.race([timeout, agent("a", { phase: "List", schema: { type: "array" } })]);
    await sleep(9e6);
    await pipeline(files, (file) => agent(file, { phase: "Fix", model: "opus", agentType: "build", isolation: "worktree" }));
    await workflow("child")`);
  expect(result).toEqual({
    isComplete: true,
    error: null,
    steps: [],
    groups: [
      { phase: "List", agents: 1, models: [], profiles: [], isolated: false, someNameNoModel: true },
      {
        phase: "Fix",
        agents: 2,
        models: ["opus"],
        profiles: ["build"],
        isolated: true,
        someNameNoModel: false,
      },
      { phase: "child", agents: 1, models: ["haiku"], profiles: [], isolated: false, someNameNoModel: false },
    ],
  });
});

test("reports a script's fault along with what came before it", async () => {
  expect(await preview('await agent("a");\nawait workflow({ scriptPath: "x.js" })')).toMatchObject({
    groups: [{ agents: 1 }],
    isComplete: false,
    error: { message: "No such file", line: 2 },
  });
});

test.each(['for (;;) await agent("a")', "for (;;) {}"])("cuts %s short", async (body) => {
  expect(await preview(body)).toMatchObject({ isComplete: false, error: null });
});

test("previews wait their turn for a thread, and all are answered", async () => {
  let [open, most] = [0, 0];
  const watch = (thread) => {
    most = Math.max(most, ++open);
    thread.once("exit", () => open--);
  };
  process.on("worker", watch);
  onTestFinished(() => void process.off("worker", watch));

  const results = await Promise.all(Array.from({ length: PREVIEWS_AT_ONCE + 2 }, () => preview("return 1")));

  expect(results.every(({ isComplete }) => isComplete)).toBe(true);
  expect(most).toBe(PREVIEWS_AT_ONCE);
});

const LIST = '{ schema: { type: "array", items: { type: "string" } } }';
const agentsOf = async (body: string) => {
  const { groups, isComplete } = await preview(body);
  return isComplete ? groups[0].agents : "endless";
};

test.each([
  ['"List the faults"', 11],
  ['"List the faults besides " + [...seen]', 11],
  ['"Round " + round', 201],
])("a search with the prompt %s finds nothing new in the end", async (prompt, agents) => {
  const body = `const seen = new Set();
    for (let round = 1; ; round++) {
      const fresh = (await agent(${prompt}, ${LIST})).filter((fault) => !seen.has(fault));
      if (fresh.length === 0) return;
      fresh.forEach((fault) => seen.add(fault));
    }`;
  expect(await agentsOf(body)).toBe(agents);
});

test("a loop that waits for a boolean or a later choice ends", async () => {
  expect(await agentsOf('while (await agent("More?", { schema: { type: "boolean" } }));')).toBe(11);
  expect(await agentsOf('while ((await agent("State?", { schema: { enum: [1, 2, 3] } })) !== 3);')).toBe(12);
});

test.each([
  `found = (await parallel(Array.from({ length: 30 }, () => () => agent("Find", ${LIST})))).flat()`,
  `for (let file = 0; file < 30; file++) found.push(...(await agent("Review " + file, ${LIST})))`,
])("every call of a fan-out finds something new: %s", async (finding) => {
  const verifying = "await parallel([...new Set(found)].map((fault) => () => agent(fault)))";
  expect(await agentsOf(`let found = []; ${finding}; ${verifying}`)).toBe(90);
});

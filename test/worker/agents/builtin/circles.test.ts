import { expect, test } from "vitest";
import { agentBench, testTool } from "@/test/support/agent";
import { callTool } from "@/test/support/model-server";
import { CircleWatch } from "@/worker/agents/builtin/circles";

const limits = { maxTurns: 60 };
const made = (name, input, output = "same") => ({
  call: { id: "a", name, input },
  result: { output, isError: false },
});

/** The first turn at which each thing happens, of 60. */
function follow(turnAt) {
  const watch = new CircleWatch([]);
  const progress = Array.from({ length: 60 }, (_, index) => watch.see([turnAt(index)].flat()));
  return { warned: progress.indexOf("warn") + 1, stopped: progress.indexOf("stop") + 1 };
}

test("an agent that repeats one call is warned, then stopped, and a restart forgives nothing", async () => {
  const bench = await agentBench(() => callTool("read_file", { path: "missing.txt" }));
  const { outcome, messages } = await bench.run({ limits });

  expect(outcome).toMatchObject({ cause: "circling", message: expect.stringContaining("read_file") });
  expect(bench.model.requests).toHaveLength(16);
  expect(bench.model.requests[4].toolResults.map(({ output }) => output.includes("circles"))).toEqual([
    false,
    false,
    false,
    true,
  ]);

  await bench.run({ limits, history: messages.slice(0, -4), prompt: null });
  expect(bench.model.requests).toHaveLength(18);
});

test("an agent that heeds the warning finishes, and a new prompt starts afresh", async () => {
  const bench = await agentBench(({ messages }) =>
    messages.at(-1).text.includes("circles") ? "Nothing there" : callTool("look"),
  );
  const extraTools = [testTool("look", async () => ({ output: "Empty", isError: false }))];
  const { outcome, messages: history } = await bench.run({ extraTools });
  await bench.run({ extraTools, history, prompt: "Look again" });

  expect(outcome.answer).toBe("Nothing there");
  expect(bench.model.requests).toHaveLength(10);
});

test.for([
  ["a cycle of two", (turn) => made("read_file", { path: turn % 2 }), { warned: 5, stopped: 17 }],
  ["a cycle of five", (turn) => made("read_file", { path: turn % 5 }), { warned: 11, stopped: 20 }],
  ["calls in a batch", () => [made("a", {}), made("b", {}), made("a", {})], { warned: 4, stopped: 16 }],
  [
    "arguments in another order",
    (turn) => made("a", turn % 2 ? { x: 1, y: 2 } : { y: 2, x: 1 }),
    { warned: 4, stopped: 16 },
  ],
])("notices %s", ([, turnAt, expected]) => {
  expect(follow(turnAt)).toEqual(expected);
});

test.for([
  [
    "polling whose result changes",
    (turn) => made("shell", { command: "cat status" }, `${Math.floor(turn / 3)}%`),
  ],
  ["polling that waits between looks", () => made("shell", { command: "sleep 30; cat status" })],
  ["a tool that waits", () => made("workflow_wait", { id: "run_1" })],
  [
    "one failing test between new edits",
    (turn) => (turn % 2 ? made("shell", { command: "npm test" }) : made("edit_file", { turn })),
  ],
  ["a second reading of many files", (turn) => made("read_file", { path: turn % 30 })],
])("leaves alone %s", ([, turnAt]) => {
  expect(follow(turnAt)).toEqual({ warned: 0, stopped: 0 });
});

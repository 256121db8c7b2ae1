import { expect, test } from "vitest";
import { agentBench } from "@/test/support/agent";
import { callTool, submitAnswer } from "@/test/support/model-server";
import { jsonValuesIn, submitParameters } from "@/worker/agents/answer-format";

const schema = { type: "object", properties: { id: { type: "integer" } }, required: ["id"] };
const rejectedIn = (messages) => messages.filter(({ role }) => role === "rejected");

test("gives a schema answer exactly three tries, each told the failing path and each kept", async () => {
  const bench = await agentBench(({ turn }) =>
    turn === 2 ? "Here is my analysis." : submitAnswer({ name: "x" }),
  );
  const { outcome, messages, usages } = await bench.run({ schema });

  expect(outcome).toMatchObject({ status: "failed", cause: "schema", tries: 3 });
  expect(outcome.message).toContain("answer.id is required");
  expect(usages).toHaveLength(3);
  expect(bench.model.requests).toHaveLength(3);
  expect(bench.model.requests[1].toolResults[0].output).toContain("answer.id is required");
  expect(bench.model.requests[2].lastUserText).toContain("no JSON");
  expect(rejectedIn(messages).map((entry) => entry.try)).toEqual([1, 2, 3]);
  expect(rejectedIn(messages)[1].answer).toBe("Here is my analysis.");
});

test("counts the tries of a repaired answer, malformed arguments included", async () => {
  const replies = [submitAnswer('{"id": 4'), '{"id": "four"}', 'Done:\n```json\n{"id": 4}\n```'];
  const bench = await agentBench(({ turn }) => replies[turn - 1]);
  expect((await bench.run({ schema })).outcome).toEqual({ status: "answered", answer: { id: 4 }, tries: 3 });
});

test("wraps an answer that is not an object, and accepts falsy ones", async () => {
  const bench = await agentBench(({ prompt }) => submitAnswer({ value: JSON.parse(prompt) }));
  const anything = { type: ["array", "boolean", "null"] };
  for (const answer of [[1], false, null]) {
    const { outcome } = await bench.run({ schema: anything, prompt: JSON.stringify(answer) });
    expect(outcome).toEqual({ status: "answered", answer, tries: 1 });
  }
  expect(bench.model.requests[0].tools.at(-1).parameters).toEqual({
    type: "object",
    properties: { value: anything },
    required: ["value"],
  });
});

test("keeps references working inside the wrapper", () => {
  const $defs = { leaf: { type: "string" } };
  const tree = { type: "array", items: { anyOf: [{ $ref: "#" }, { $ref: "#/$defs/leaf" }] }, $defs };
  expect(submitParameters(tree)).toMatchObject({
    $defs,
    properties: { value: { items: { anyOf: [{ $ref: "#/properties/value" }, { $ref: "#/$defs/leaf" }] } } },
  });
});

test.for([
  [' {"a": 1}\n', [{ a: 1 }]],
  ['```json\r\n{"a": 1}\r\n```', [{ a: 1 }]],
  ['```json {"a": 1} ```', [{ a: 1 }]],
  ["Draft:\n```\n[1]\n```\nFinal:\n```JSON\n[2]\n```\nThanks", [[2], [1]]],
  ['```json\n{"code": "```js\\nx\\n```"}\n```', [{ code: "```js\nx\n```" }]],
  ['My answer:\n{"a": 1}', [{ a: 1 }]],
  ['<think>\n```json\n{"a": 0}\n```\n</think>{"a": 1}', [{ a: 1 }]],
  ['<think>Perhaps\n{"a": 0}', []],
  ["I could not read {} or [1] in the file.", []],
  ['{"a": [1, 2', []],
])("finds the JSON in %j", ([text, values]) => {
  expect(jsonValuesIn(text)).toEqual(values);
});

test("never takes empty text, or arguments cut at the length limit, as an answer", async () => {
  const bench = await agentBench(({ prompt }) =>
    prompt === "empty" ? " \n" : { ...submitAnswer(""), finish: "length" },
  );
  expect((await bench.run({ prompt: "empty" })).outcome).toMatchObject({ cause: "empty-answer" });
  expect((await bench.run({ schema: { type: "object" } })).outcome).toMatchObject({ cause: "schema" });
});

test("makes the other calls of a turn before it takes the answer", async () => {
  const write = callTool("write_file", { path: "out.txt", content: "x" });
  const bench = await agentBench(() => ({
    toolCalls: [...submitAnswer({ id: 1 }).toolCalls, ...write.toolCalls],
  }));
  const { messages } = await bench.run({ schema, access: "edit" });
  expect(messages.slice(2)).toMatchObject([
    { name: "write_file", isError: false },
    { name: "submit_answer" },
  ]);
});

test("reaches the same outcome from wherever it was interrupted, and pays for no reply twice", async () => {
  const replies = [callTool("list_files"), "No JSON here", submitAnswer({})];
  const bench = await agentBench(
    ({ prompt, turn }) => replies[turn - 1] ?? submitAnswer({ id: prompt.length }),
  );
  for (const expected of [
    { cause: "schema", tries: 3 },
    { answer: { id: 11 }, tries: 3 },
  ]) {
    replies[3] = expected.cause ? "Still none" : undefined;
    const { messages } = await bench.run({ schema });
    for (let kept = 1; kept <= messages.length; kept++) {
      const history = messages.slice(0, kept);
      const before = bench.model.requests.length;
      const { outcome } = await bench.run({ schema, history, prompt: null });
      const repliesKept = history.filter(({ role }) => role === "assistant").length;
      const hasOpenCall = history.at(-1).toolCalls?.[0]?.name === "list_files";
      expect(outcome).toMatchObject(expected);
      expect(bench.model.requests.length - before).toBe(4 - repliesKept + Number(hasOpenCall));
    }
  }
});

test("does not take unfinished text as the answer after a restart", async () => {
  const bench = await agentBench(() => "Whole");
  const history = [
    { role: "user", text: "Write" },
    { role: "assistant", text: "Half of", toolCalls: [], incomplete: true },
  ];
  expect((await bench.run({ history, prompt: null })).outcome.answer).toBe("Whole");
  expect(bench.model.requests[0].messages).toHaveLength(1);
});

test("gives a fork its own tries, and answers its source's open tool calls", async () => {
  const bench = await agentBench(() => submitAnswer({ id: 2 }));
  const history = [
    { role: "user", text: "First" },
    { role: "rejected", answer: "x", errors: ["bad"], try: 1 },
    { role: "assistant", text: "", toolCalls: [{ id: "a", name: "list_files", input: {} }] },
  ];
  const { outcome } = await bench.run({ schema, history, prompt: "Second" });

  expect(outcome).toEqual({ status: "answered", answer: { id: 2 }, tries: 1 });
  expect(bench.model.requests[0].messages.map(({ role }) => role)).toEqual([
    "user",
    "assistant",
    "tool",
    "user",
  ]);
  expect(bench.model.requests[0].toolResults[0].output).toContain("interrupted");
});

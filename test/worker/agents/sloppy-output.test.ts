import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { splitThinking } from "@/server/core/agents/think-tags";
import { agentBench, MODELS, testTool } from "@/test/support/agent";
import { callTool, submitAnswer } from "@/test/support/model-server";
import { AnswerReader } from "@/worker/agents/answer-reader";
import { findLeakedCall } from "@/worker/agents/sloppy/leaked-call";
import { describeBadArguments, parseWrittenJson } from "@/server/core/text/written-json";

const inTurns = (...replies) =>
  agentBench(({ turn }) => replies[turn - 1] ?? replies.at(-1), { "a.txt": "apple" });
const READ = callTool("read_file", { path: "a.txt" });
const JSON_CALL = '{"name": "read_file", "arguments": {"path": "a.txt"}}';
const XML_CALL = "<function=read_file>\n<parameter=path>\na.txt\n</parameter>\n</function>";

describe("an empty turn", () => {
  test("is asked again once, with the turns still alternating", async () => {
    const bench = await inTurns(READ, "", "It says apple.");
    for (const model of [MODELS.local, MODELS.anthropic])
      expect((await bench.run({ model })).outcome).toEqual({
        status: "answered",
        answer: "It says apple.",
        tries: 2,
      });
    const { messages, lastUserText } = bench.model.requests[2];
    expect(messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant", "user"]);
    expect(lastUserText).toContain("empty");
  });

  test.for([
    [" \n"],
    [{ reasoning: "Only thought" }],
    ["<think>Perhaps APPROVE"],
    [{ commentary: "I will check." }],
  ])("fails the agent the second time: %j", async ([reply]) => {
    const bench = await inTurns(reply);
    expect((await bench.run({ model: MODELS.openai })).outcome).toMatchObject({
      cause: "empty-answer",
      tries: 2,
    });
    expect(bench.model.requests).toHaveLength(2);
  });

  test("is left alone in a chat once a card is shown", async () => {
    const bench = await inTurns(callTool("workflow_propose"), "");
    const extraTools = [testTool("workflow_propose", async () => ({ output: "Proposed", isError: false }))];
    await bench.run({ audience: "person", extraTools });
    expect(bench.model.requests).toHaveLength(2);
  });
});

describe("a tool call that leaks as text", () => {
  test.for([
    `I will look first.\n\n${XML_CALL}\n</tool_call>`,
    `Let me look.<tool_call>\n${JSON_CALL}\n</tool_call>`,
    `<tool_call>\n${JSON_CALL}\n</tool_call>\nI will wait for the result.`,
    '<tool_call>{"name": "read_file", "argu',
    "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.txt</arg_value>\n</tool_call>",
    '<function=read_file>{"path": "a.txt"}</function>',
    '<function_calls>\n<invoke name="read_file">\n<parameter name="path">a.txt</parameter>\n</invoke>\n</function_calls>',
    '<minimax:tool_call>\n<invoke name="read_file"></invoke>\n</minimax:tool_call>',
    `[TOOL_CALLS][${JSON_CALL}]`,
    '[TOOL_CALLS]read_file[ARGS]{"path": "a.txt"}',
    `[TOOL_REQUEST]\n${JSON_CALL}\n[END_TOOL_REQUEST]`,
    `<|python_tag|>${JSON_CALL}`,
    '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{"path": "a.txt"}<｜tool▁call▁end｜>',
    '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read_file">',
    '<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path": "a.txt"}',
    '<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{"path":"a.txt"}',
    '<|tool_call>call:read_file{path:<|"|>a.txt<|"|>}<tool_call|>',
    '```tool_code\nprint(read_file(path="a.txt"))\n```',
    '[read_file(path="a.txt")]',
    "<read_file>\n<path>a.txt</path>\n</read_file>",
    JSON_CALL,
    `[${JSON_CALL}, ${JSON_CALL}]`,
    `\`\`\`json\n${JSON_CALL}\n\`\`\``,
    `I will read it.\n${JSON_CALL}`,
    '{"type": "function", "function": {"name": "read_file", "arguments": "{}"}}',
  ])("is known in %j", (text) => {
    expect(findLeakedCall(text, ["read_file"])?.name).toBe("read_file");
  });

  test.for([
    `Qwen writes this:\n\`\`\`xml\n<tool_call>\n${XML_CALL}\n</tool_call>\n\`\`\``,
    `~~~\n${XML_CALL}\n~~~`,
    `\`\`\`\`md\n\`\`\`\n${XML_CALL}\n\`\`\`\n\`\`\`\``,
    `For example:\r\n\`\`\`json\r\n${JSON_CALL}\r\n\`\`\`\r\n`,
    `For example:\n\n    <tool_call>${JSON_CALL}</tool_call>`,
    `The log says:\n> <tool_call>${JSON_CALL}</tool_call>`,
    "The parser misses `<function=read_file>` (line 4)",
    "The parser misses <function=read_file> when no wrapper is around it.",
    "<tool_call> tags are never closed (see line 4)",
    `Found:\n${JSON.stringify({ bug: `<tool_call>${JSON_CALL}</tool_call>` })}`,
    JSON.stringify({ sample: XML_CALL }),
    '{"name": "get_weather", "arguments": {"city": "Oslo"}}',
    '{"name": "read_file", "description": "Reads", "parameters": {"type": "object"}}',
    'read_file(path="a.txt") returned apple.',
  ])("is not seen in %j", (text) => {
    expect(findLeakedCall(text, ["read_file"])).toBeNull();
  });

  test("is asked for again, however often it happens between real work", async () => {
    const bench = await inTurns(XML_CALL, XML_CALL, READ, XML_CALL, "It says apple.");
    const { outcome, messages } = await bench.run();

    expect(outcome.answer).toBe("It says apple.");
    expect(bench.model.requests[1].lastUserText).toContain("a call of read_file written as text");
    for (let kept = 1; kept <= messages.length; kept++)
      expect((await bench.run({ history: messages.slice(0, kept), prompt: null })).outcome).toEqual(outcome);
  });

  test("fails the agent the third time in a row, and fits no loose schema", async () => {
    const bench = await inTurns(JSON_CALL);
    expect((await bench.run()).outcome).toMatchObject({ cause: "leaked-call", tries: 3 });
    expect((await bench.run({ schema: { type: "object" } })).outcome).toMatchObject({
      cause: "schema",
      message: expect.stringContaining("written as text"),
    });
  });

  test("is the answer when it submits one, or when the schema asks for a call", async () => {
    const bench = await agentBench(({ prompt }) => prompt);
    const answerTo = async (prompt, required) =>
      (await bench.run({ prompt, schema: { type: "object", required } })).outcome.answer;

    expect(
      await answerTo('<tool_call>\n{"name": "submit_answer", "arguments": {"id": 4}}\n</tool_call>', ["id"]),
    ).toEqual({ id: 4 });
    expect(await answerTo(JSON_CALL, ["name", "arguments"])).toEqual(JSON.parse(JSON_CALL));
  });
});

describe("reasoning in the text", () => {
  test.for([
    "<think>\nREJECT? No.\n</think>\n\nAPPROVE",
    "\n<think></think><think> REJECT? </think> APPROVE",
    "<think>It ends with `</think>`, so REJECT? ```</think>\r\nAPPROVE",
    "REJECT? No.\n</think>\n\nAPPROVE",
    "REJECT? No.</think>APPROVE",
    "<thinking>REJECT?</thinking>\nAPPROVE",
    "[THINK]REJECT?[/THINK]APPROVE",
    "<|channel|>analysis<|message|>REJECT?<|end|><|start|>assistant<|channel|>final<|message|>APPROVE",
  ])("is taken out of %j", (reply) => {
    expect(splitThinking(reply)).toEqual({ text: "APPROVE", thinking: expect.stringContaining("REJECT?") });
  });

  test.for([
    "Qwen writes:\n```\n<think>\nHmm.\n</think>\n```",
    "```\nHmm.\n</think>\n```",
    "`<think>` opens it and `</think>` closes it.",
    "<think> tags hold a model's reasoning.",
    "<think> and </think> enclose it.",
    "It looks for </think> in the text.",
    "It prints\n<think>\nHmm.\n</think>\nfirst.",
    '{"sample": "Hmm.</think>Yes"}',
  ])("is not seen in %j", (text) => {
    expect(splitThinking(text)).toEqual({ text, thinking: "" });
  });

  test("is shown as reasoning and sent back as it came, unless the prompt asks for such tags", async () => {
    const text = "<thinking>Hmm</thinking>APPROVE";
    const bench = await inTurns({ text: "<think>Read it</think>", ...READ }, text);
    const { outcome, messages } = await bench.run();

    expect(outcome.answer).toBe("APPROVE");
    expect(messages[1]).toMatchObject({ text: "", reasoning: "Read it" });
    expect(bench.model.requests[1].messages[1].text).toBe("<think>Read it</think>");
    expect((await bench.run({ prompt: "Reason in <thinking> first" })).outcome.answer).toBe(text);
  });
});

describe("an answer's values", () => {
  const list = { type: "array", items: { $ref: "#/$defs/item" } };
  const $defs = { item: { type: "object", properties: { line: { type: "integer" } }, required: ["line"] } };
  const reader = new AnswerReader({
    type: "object",
    properties: {
      items: list,
      isDone: { type: "boolean" },
      raw: { type: "string" },
      either: { anyOf: [{ type: "string" }, list] },
      cause: { type: ["integer", "null"] },
    },
    required: ["items"],
    $defs,
  });
  const items = [{ line: 3 }];

  test.for([
    [{ items: JSON.stringify(items) }, { items }],
    [
      { items: ['{"line": "3"}'], isDone: "true" },
      { items, isDone: true },
    ],
    [
      { items, raw: null, cause: null },
      { items, cause: null },
    ],
    [
      { items: "[]", raw: "[1]", either: "[]", other: "{}" },
      { items: [], raw: "[1]", either: "[]", other: "{}" },
    ],
    [{ answer: { items } }, { items }],
  ])("are mended in %j", ([given, value]) => {
    expect(reader.readArguments(given)).toEqual({ value, errors: [] });
  });

  test.for([
    [{ items: '[{"line": 3}' }, "answer.items must be array"],
    [{ items: "[{}]" }, "answer.items[0].line is required"],
    [{ items: null }, "answer.items must be array"],
    [{ items: [{ line: "12345678901234567890" }] }, "must be integer"],
    [{ items, isDone: "yes" }, "must be boolean"],
  ])("are not guessed in %j", ([given, error]) => {
    expect(reader.readArguments(given).errors.join()).toContain(error);
  });

  test("are found with or without the wrapper of a list", () => {
    const wrapped = new AnswerReader({ ...list, $defs });
    const text = JSON.stringify(items);
    for (const reading of [
      wrapped.readArguments({ value: text }),
      wrapped.readArguments(text),
      wrapped.readMessage(`{"value": ${text}}`),
    ])
      expect(reading).toEqual({ value: items, errors: [] });
  });
});

describe("malformed JSON", () => {
  test("is mended for a tool where its meaning is plain", async () => {
    const inputs = ['{"path": "a.txt",}', JSON.stringify('{"path": "a.txt"}'), { path: "a.txt", limit: "5" }];
    const bench = await inTurns({ toolCalls: inputs.map((input) => ({ name: "read_file", input })) }, "Done");
    await bench.run();
    expect(bench.model.requests[1].toolResults.map(({ output }) => output.trim())).toEqual([
      "apple",
      "apple",
      "apple",
    ]);
    expect(parseWrittenJson('{"text": "a,]\n\tb", "list": [1, ]}')).toEqual([
      { text: "a,]\n\tb", list: [1] },
    ]);
  });

  test("has a bad escape named and quoted, in an answer, a message and a tool call", async () => {
    const bad = String.raw`{"pattern": "grep a\|b"}`;
    const bench = await inTurns(
      callTool("search_files", bad),
      submitAnswer(bad),
      `Here:\n\`\`\`json\n${bad}\n\`\`\``,
      submitAnswer({}),
    );
    await bench.run({ schema: { type: "object" } });

    const { toolResults, lastUserText } = bench.model.requests[3];
    for (const told of [toolResults[0].output, toolResults[1].output, lastUserText])
      expect(told).toMatch(/escaped character.*grep a\\\|b.*backslash/s);
  });

  test("is never completed when it was cut short, and valid JSON is never changed", () => {
    const property = fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.nat(), (value, cut) => {
      const text = JSON.stringify(value);
      const start = text.slice(0, 1 + (cut % (text.length - 1)));
      expect(parseWrittenJson(text.replace(/(?<!^\{)\}$/, ",}"))).toEqual([JSON.parse(text)]);
      expect(parseWrittenJson(start)).toEqual([]);
      expect(describeBadArguments(start)).toContain("cut off");
    });
    fc.assert(property, { seed: 7, numRuns: 200 });
  });
});

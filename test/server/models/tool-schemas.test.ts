import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { adaptSchema } from "@/server/models/schemas/adapt-schema";
import { dialectOf } from "@/server/models/schemas/dialect";
import { WORKFLOW_TOOLS } from "@/server/workflow-tools/workflow-tools";
import { agentBench, MODELS, testTool } from "@/test/support/agent";
import { submitAnswer } from "@/test/support/model-server";
import { AWKWARD_SCHEMAS } from "@/test/support/awkward-schemas";
import { refuseTools } from "@/test/support/model-wire/schema-rules";

const LOCAL = dialectOf("compatible", "qwen3");
const GEMINI = dialectOf("google", "gemini-3.5-flash");
const CLAUDE = dialectOf("anthropic", "claude-sonnet-4-6");
const GPT = dialectOf("openai", "gpt-5.2");

const objectOf = (properties, rest = {}) => ({ type: "object", properties, ...rest });
const sent = (field, dialect) => adaptSchema(objectOf({ field }), dialect).parameters.properties.field;

describe.for(Object.entries(MODELS))("%s", ([, model]) => {
  test("takes the built-in tools, the workflow tools and awkward MCP tools", async () => {
    const schemas = [
      ...Object.values(AWKWARD_SCHEMAS),
      ...WORKFLOW_TOOLS.map(({ input }) => z.toJSONSchema(input, { io: "input" })),
    ];
    const extraTools = schemas.map((parameters, index) => ({
      ...testTool(`tool_${index}`, null),
      parameters,
    }));
    const bench = await agentBench();

    expect((await bench.run({ model, access: "shell", extraTools })).outcome).toMatchObject({
      answer: "Done.",
    });
  });

  test("is told each rule of an answer, which is held to the script's own schema", async () => {
    const schema = objectOf(
      {
        ticket: { type: "string", pattern: "T-\\d+(?!x)", maxLength: 4321 },
        scores: { type: "array", maxItems: 987, items: { type: "integer", minimum: 17, multipleOf: 19 } },
      },
      { oneOf: [{ required: ["ticket"] }, { required: ["scores"] }] },
    );
    const answers = [{ ticket: "none" }, { ticket: "T-1", scores: [] }, { ticket: "see T-1" }];
    const bench = await agentBench(({ turn }) => submitAnswer(answers[turn - 1]));
    const { outcome } = await bench.run({ model, schema });

    expect(outcome).toEqual({ status: "answered", answer: answers[2], tries: 3 });
    const tool = JSON.stringify(bench.model.requests[0].tools.at(-1));
    for (const rule of ["T-\\\\d+(?!x)", "4321", "987", "17", "19", "exactly one"])
      expect(tool).toContain(rule);
  });
});

test("the stand-ins refuse the awkward schemas as they were written", () => {
  const accepted = Object.entries(AWKWARD_SCHEMAS).filter(([name, parameters]) =>
    ["anthropic", "openai", "gemini", "local"].every(
      (service) => !refuseTools(service, [{ name, parameters }]),
    ),
  );
  expect(accepted).toEqual([]);
});

test("sends a schema that a service takes as it is", () => {
  const schema = objectOf(
    { id: { type: "string", pattern: "^[A-Z]{3}-[0-9]+$", maxLength: 20, description: "Its key" } },
    { required: ["id"], additionalProperties: false },
  );
  for (const dialect of [LOCAL, CLAUDE, GPT]) expect(adaptSchema(schema, dialect).parameters).toEqual(schema);
  expect(adaptSchema(AWKWARD_SCHEMAS.definitions, CLAUDE).parameters).toEqual(AWKWARD_SCHEMAS.definitions);
});

test("repeats limits in the tool's description for local servers, which may drop them", () => {
  const schema = objectOf({
    findings: { type: "array", maxItems: 5, items: objectOf({ line: { type: "integer", minimum: 1 } }) },
  });
  expect(adaptSchema(schema, LOCAL).notes).toEqual([
    "findings: Number of items: at most 5.",
    "findings[].line: At least 1.",
  ]);
  expect(adaptSchema(schema, CLAUDE).notes).toEqual([]);
});

test.for([
  "abc",
  "^abc",
  "^\\d+$",
  "^.+$",
  "^[^,]+$",
  "^a|b$",
  "^[ -z]+$",
  "^[A-z]$",
  "^a+?$",
  "^(?=a)a$",
  "^a{5000}$",
  "^$",
])("gives llama.cpp the pattern %s in words", (pattern) => {
  expect(sent({ type: "string", pattern }, LOCAL)).toEqual({
    type: "string",
    description: `Must match the regular expression ${pattern}`,
  });
});

test("offers every branch's properties when a union is at the root", () => {
  const { parameters, notes } = adaptSchema(AWKWARD_SCHEMAS.taggedRootUnion, CLAUDE);
  expect(parameters).toMatchObject({
    properties: { kind: { anyOf: [{ const: "move" }, { const: "erase" }] }, to: { type: "string" } },
    required: ["kind"],
  });
  expect(notes[0]).toContain('"required":["kind","to"]');
});

test("leaves a grammar room for properties that the schema does not list", () => {
  expect(adaptSchema({ type: "object" }, LOCAL).parameters.additionalProperties).toBe(true);
  expect(adaptSchema({ type: "object", required: ["plan"] }, LOCAL).parameters.properties).toHaveProperty(
    "plan",
  );
  expect(
    sent({ patternProperties: { "^x": {} }, additionalProperties: false }, LOCAL).additionalProperties,
  ).toBe(true);
});

test("does not take a property that is named like a keyword for one", () => {
  const schema = objectOf({
    pattern: { type: "string" },
    oneOf: { type: "string" },
    $ref: { type: "string" },
  });
  expect(adaptSchema(schema, GEMINI).parameters).toEqual(schema);
});

test("stays small when references multiply", () => {
  const level = (index) =>
    objectOf({ a: { $ref: `#/$defs/${index + 1}` }, b: { $ref: `#/$defs/${index + 1}` } });
  const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [index, level(index)]));
  expect(JSON.stringify(adaptSchema({ ...level(0), $defs }, LOCAL)).length).toBeLessThan(200_000);
});

test.for([
  ["bedrock", "us.anthropic.claude-sonnet-4-6", "whole"],
  ["vertex", "claude-opus-4-7@20260101", "whole"],
  ["vertex", "gemini-3.5-flash", "gemini"],
  ["azure", "gpt-5.2", "whole"],
  ["openrouter", "google/gemini-3.5-flash", "gemini"],
  ["openai", "gpt-oss:20b", "grammar"],
  ["anthropic", "qwen3-coder", "grammar"],
  ["compatible", "gpt-4", "grammar"],
])("%s/%s gets the subset %s", ([kind, id, subset]) => {
  expect(dialectOf(kind, id).subset).toBe(subset);
});

test("whatever the schema, a service takes what is sent, and it rules out no valid value", () => {
  const name = fc.constantFrom("a", "b");
  const leaf = fc.constantFrom(
    true,
    {},
    { type: "string", maxLength: 3000 },
    { type: ["integer", "null"], minimum: 1 },
    { const: "x" },
    { enum: ["x", 1, null] },
    { type: "array" },
    { pattern: "x" },
    { $ref: "#/$defs/leaf" },
    { type: "null" },
  );
  const { schema } = fc.letrec((tie) => {
    const several = fc.array(tie("schema"), { minLength: 1, maxLength: 2 });
    const properties = fc.record({ a: tie("schema"), b: tie("schema") });
    return {
      schema: fc.oneof(
        { maxDepth: 3 },
        leaf,
        fc.record({ type: fc.constant("object"), properties, required: fc.uniqueArray(name) }),
        fc.record({ type: fc.constant("array"), items: tie("schema") }),
        fc.record({ anyOf: several }),
        fc.record({ oneOf: several }),
        fc.record({ allOf: several }),
      ),
    };
  });
  const values = ["x", "y", 1, 0, null, true, [], ["x"], [1], {}, { a: "x" }, { a: 1, b: null }, { b: [] }];
  const ajv = new Ajv2020({ strict: false, validateSchema: false, code: { optimize: false } });
  const property = fc.property(schema, (field) => {
    const given = objectOf({ field }, { $defs: { leaf: { type: "string" } } });
    const fits = ajv.compile(given);
    const valid = values.map((value) => ({ field: value })).filter((value) => fits(value));
    for (const [service, dialect] of Object.entries({
      local: LOCAL,
      anthropic: CLAUDE,
      openai: GPT,
      gemini: GEMINI,
    })) {
      const { parameters } = adaptSchema(given, dialect);
      // Gemini's SDK converts once more, so its rules are checked on the wire.
      if (service !== "gemini") expect(refuseTools(service, [{ name: "tool", parameters }])).toBeUndefined();
      const stillFits = ajv.compile(parameters);
      expect(valid.filter((value) => !stillFits(value))).toEqual([]);
    }
  });
  fc.assert(property, { seed: 12, numRuns: 80 });
});

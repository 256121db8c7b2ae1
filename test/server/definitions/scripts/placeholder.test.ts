import { expect, test } from "vitest";
import { compileAnswerSchema } from "@/server/definitions/scripts/answer-schema";
import { placeholderAnswer } from "@/server/definitions/scripts/placeholder";

const answerFor = (schema, ordinal = 1) => placeholderAnswer({ prompt: "a", phase: "A", schema }, ordinal);
const FORMATS = "date-time date time duration email hostname ipv4 ipv6 uri url uuid".split(" ");
const PATTERNS = [
  "^[a-z0-9-]+$",
  "^[A-Z]{2,5}-\\d+$",
  "^(feat|fix)(\\(.+\\))?: .+",
  "^v?\\d+\\.\\d+$",
  "^[0-9a-f]{40}$",
  "\\.tsx?$",
  "^https?://",
  "^\\p{Lu}[^/\\s]*$",
];

test("says that it is a placeholder", () => {
  expect(answerFor(undefined)).toMatch(/placeholder/i);
});

test("gives two items, the first choice, true, 1 and distinct strings", () => {
  const properties = {
    a: { items: { type: "string" } },
    b: { enum: ["x", "y"] },
    c: { type: "boolean" },
    d: { type: ["null", "number"] },
  };
  const [first, second] = [answerFor({ properties }, 1), answerFor({ properties }, 2)];
  expect(first).toMatchObject({ b: "x", c: true, d: 1 });
  expect(new Set([...first.a, ...second.a]).size).toBe(4);
});

test.each([
  ...FORMATS.map((format) => ({ type: "string", format })),
  ...PATTERNS.map((pattern) => ({ type: "string", pattern })),
  { type: "string", pattern: "^[a-z]+$", minLength: 30, maxLength: 30 },
  { type: "string", maxLength: 3 },
  { type: "string", minLength: 200 },
  { type: "integer", minimum: 2.5 },
  { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 },
  { type: "integer", multipleOf: 5, exclusiveMaximum: 0 },
  { type: "array", minItems: 5, uniqueItems: true, items: { type: "integer" } },
  { type: "array", uniqueItems: true, items: { enum: ["only"] } },
  { type: "array", maxItems: 1, items: { const: null } },
  { type: "array", items: [{ type: "number" }, { type: "boolean" }] },
  { type: "object", required: ["a"], minProperties: 2, additionalProperties: { type: "number" } },
  {
    allOf: [
      { properties: { a: { type: "integer" } } },
      { properties: { a: { minimum: 4 } }, required: ["a"] },
    ],
  },
  { anyOf: [{ type: "null" }, { $ref: "#/$defs/a" }], $defs: { a: { type: "integer", minimum: 7 } } },
  {
    type: "object",
    required: ["children"],
    properties: { children: { type: "array", items: { $ref: "#" } } },
  },
  { type: "object", required: ["next"], properties: { next: { anyOf: [{ $ref: "#" }, { type: "null" }] } } },
])("fits %j", (schema) => {
  expect(compileAnswerSchema(schema).check(answerFor(schema, 37))).toEqual([]);
});

test("stays small when a schema asks for the absurd", () => {
  const huge = (items) => ({ type: "array", minItems: 1e9, items });
  expect(JSON.stringify(answerFor(huge(huge({ type: "string", minLength: 1e9 })))).length).toBeLessThan(5e6);
});

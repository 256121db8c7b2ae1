import { expect, test } from "vitest";
import { compileAnswerSchema } from "@/server/definitions/scripts/answer-schema";

test("each problem names its path and property", () => {
  const properties = { line: {}, level: { enum: ["a", "b"] }, "x/y": { type: "integer" } };
  const items = { type: "object", properties, required: ["line"], additionalProperties: false };
  const schema = compileAnswerSchema({ properties: { found: { type: "array", items } } });
  expect(schema.check({ found: [{ line: 1 }, { level: "c", "x/y": "1", extra: 1 }] })).toEqual([
    "answer.found[1].line is required but missing",
    "answer.found[1].extra is not an allowed property",
    'answer.found[1].level must be one of ["a","b"] (got "c")',
    'answer.found[1]["x/y"] must be integer (got "1")',
  ]);
});

test.each([
  [{ $schema: "http://json-schema.org/draft-04/schema#", id: "a", minimum: 1, exclusiveMinimum: true }, 2, 1],
  [{ type: "array", items: [{ type: "string" }], additionalItems: false }, ["a"], ["a", "b"]],
  [{ prefixItems: [{ type: "string" }] }, ["a", 1], [1]],
  [{ type: "String", format: "file-path", "x-note": 1, nullable: true, pattern: null }, null, 1],
  [{ properties: { id: { type: "string", required: true } } }, { id: "a" }, {}],
  [{ type: "string", pattern: "^\\w\\-\\:$" }, "a-:", "a"],
  [{ type: "string", format: "date" }, "2024-02-29", "2023-02-29"],
  [{ $async: true, type: "number", multipleOf: 0.01 }, 0.07, 0.075],
  [{ required: ["toString"] }, { toString: 1 }, {}],
  [{ type: "object", properties: { a: { enum: [] } } }, {}, { a: 1 }],
  [{ definitions: { a: { type: "integer" } }, items: { $ref: "#/definitions/a" } }, [1], [1.5]],
])("reads %j as its author meant it", (schema, good, bad) => {
  expect(compileAnswerSchema(schema).check(good)).toEqual([]);
  expect(compileAnswerSchema(schema).check(bad)).not.toEqual([]);
});

test.each([
  [{ type: "object", required: ["a"], additionalProperties: false }, 'requires "a"'],
  [{ type: "object", required: ["a"], properties: { a: { type: "string", enum: [1] } } }, "answer.a"],
  [{ type: "array", minItems: 3, maxItems: 2 }, "minItems above maxItems"],
  [{ type: "integer", exclusiveMinimum: 1, exclusiveMaximum: 2 }, "no integer"],
  [{ $ref: "#/missing" }, "not valid"],
  [{ type: "string", pattern: "(" }, "not valid"],
])("refuses %j", (schema, words) => {
  expect(() => compileAnswerSchema(schema)).toThrow(words);
});

test("a pattern that would take years is a problem, not a hang", () => {
  const schema = compileAnswerSchema({ type: "string", pattern: "^(a+)+$" });
  expect(schema.check(`${"a".repeat(80)}b`)).toEqual([expect.stringContaining("in time")]);
  expect(schema.check("aa")).toEqual([]);
});

import { expect, it } from "vitest";
import { verdictOf } from "@/server/core/measurements/grades";
import { gradeCriteria, expectsStatus } from "@/server/definitions/workflow-md/check-criteria";
import { readWorkflowMd } from "@/server/definitions/workflow-md/read-workflow-md";

const read = (criteria) =>
  readWorkflowMd(`# w\n## Run Command\nGET http://a.test\n## Success Criteria\n${criteria}`);

function check(criteria, observed) {
  const workflow = read(criteria);
  const seen = typeof observed === "string" ? { output: observed } : { output: "", ...observed };
  return verdictOf(gradeCriteria(workflow, { fixture: workflow.fixtures[0] ?? null, marker: "m1" }, seen))
    .verification;
}

const withPattern = (pattern) =>
  `Exit code 0\n## Fixtures\n| ID | v | Success Pattern |\n| f1 | a+b | ${pattern} |`;

it.each([
  ["Exit code 0 (the request was sent)", { exitCode: 0 }, { exitCode: 1 }],
  ["Exits with code `0`.", { exitCode: 0 }, { exitCode: 1 }],
  ["**Exit code:** 0 or 3", { exitCode: 3 }, { exitCode: 1 }],
  ["Exit code is non-zero", { exitCode: 2 }, { exitCode: 0 }],
  ["exit code != 1", { exitCode: 0 }, { exitCode: 1 }],
  ["HTTP status 2xx", { httpStatus: 204 }, { httpStatus: 500 }],
  ["Status code is 200 OK", { httpStatus: 200 }, { httpStatus: 201 }],
  ['Output contains "not found"', "not found", "found"],
  ["Command succeeds", { exitCode: 0 }, { exitCode: 1 }],
  ["Output contains **all done**", "all done", "done"],
  ["Output contains: all done", "all done", "done"],
  ["Output contains ”done”", "done", "busy"],
  ['Output contains "done" (the banner)', "done", "busy"],
  ["Output matches pattern: ok \\d+", "ok 1", "ok x"],
  ['No "error" in the output', "fine", "error"],
  ['"done" appears in the output', "done", "busy"],
  ['"error" does not appear in the output', "fine", "error"],
  ['Response status is "done"', '{"status":"done"}', '{"status":"busy"}'],
  ["Output contains: DONE", "DONE", "done"],
  ['Output contains "done" (case-insensitive)', "DONE", "busy"],
  ['Output contains "1.5 (a)"', "1.5 (a)", "125 a"],
  ['Output contains ""ok": true"', '{"ok": true}', '{"ok": false}'],
  ['Output contains "a", "b" and "c"', "cba", "ab"],
  ["Output contains 'a' or 'b'", "b", "c"],
  ['Exit code 0 and output contains "${marker}"', "m1", "m2"],
  ...[
    "does not contain",
    "doesn’t contain",
    "must NOT include",
    "never contains",
    "contains no",
    "shouldn't contain",
    "cannot contain",
    "lacks",
  ].map((verb) => [`Output ${verb} "error"`, "fine", "an error"]),
  ['Output contains neither "a" nor "b"', "c", "b"],
  ["Output does not match /err(or)?/i", "ok", "ERR"],
  ["Output matches /^id: \\d+$/", "x\nid: 12\r\n", "id: x"],
  ["Output contains `\\d+ rows`", "12 rows", "no rows"],
  ["URL returned matching https://a.test/\\d+", "https://a.test/1", "https://a.test/x"],
  ['Output ends with "ok"', "is \u001b[32mok\u001b[0m\n", "ok then"],
  ["Output is not empty", "x", " \n"],
  ["Stderr is empty", { output: "x", stderr: "" }, { stderr: "x" }],
  ['Response status field is "done"', '{"status":"done"}', '{"status":"not done"}'],
  ['Response status field is not "failed"', '{"status":"done"}', "<html>"],
  ["Response result field is non-empty", '{"result":0}', '{"result":[]}'],
  ["Response result field is non-empty", '{"result":"x"}', "{}"],
  ["JSON field `data.items[0].ok` is true", 'log\n{"data":{"items":[{"ok":true}]}}', '{"data":{}}'],
  ["Response has no error field", "{}", '{"error":1}'],
  ["Output is valid JSON", "[1]", "[1"],
  ['JSON response matches schema:\n```json\n{\n"required": ["id"]\n}\n```', '{"id":1}', "{}"],
  ['Any of the following:\n- Output contains "a"\n- Output contains "b"', "b", "c"],
  [withPattern("a.test.*notes"), "a.test/x/notes", "a.test"],
  [withPattern("[ok]"), "[ok]", "o"],
  [withPattern("(sent|queued) ${v}"), "queued a+b", "queued aab"],
])("tells success from failure by %j", (criteria, good, bad) => {
  expect([check(criteria, good), check(criteria, bad)]).toEqual(["confirmed", "refuted"]);
});

it.each([
  "Output contains no errors",
  "Output contains: no errors",
  'Output contains "a" (the first line only)',
  "Output contains a friendly greeting",
  'Output contains "a" but not "b"',
  'Output contains "a" or not "b"',
  'Output does not contain "a" and "b"',
  'Output rarely contains "a"',
  'Output contains "a" unless it is Sunday',
  'Output contains "a" twice',
  'Output contains ""',
  'The log file contains "a"',
  "Exit code 0 (or 1)",
  "Exit code > 0",
  "Exit code >= 1",
  "Exit code -1",
  "Exit code 0, not 1",
  "JSON response matches schema",
])("refuses to guess at %j", (criterion) => {
  expect(() => read(criterion)).toThrow(expect.objectContaining({ code: "invalid-workflow", line: 5 }));
});

it("leaves a trial unverified when its pattern is too slow", () => {
  expect(check("Output does not match /^(a+)+$/", `${"a".repeat(80)}!`)).toBe("error");
});

it("knows which exit codes the criteria ask for", () => {
  expect([3, 1].map((code) => expectsStatus(read("Exit code 3"), "exit-code", code))).toEqual([true, false]);
});

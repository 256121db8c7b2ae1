import fc from "fast-check";
import { expect, test } from "vitest";
import { parseArgs } from "@/server/definitions/scripts/args";
import { addFixture } from "@/server/definitions/workflow-md/add-fixture";
import { fillSubject } from "@/server/definitions/workflow-md/fill-subject";
import { readWorkflowMd } from "@/server/definitions/workflow-md/read-workflow-md";
import { workflowMd } from "@/test/support/measurements";

const added = (source: string, args: unknown) =>
  addFixture(source, { id: "new", args, atCommit: "abc", judgeNotes: null });

function argsOfLast(source: string) {
  const { subject, fixtures } = readWorkflowMd(source);
  return parseArgs(fillSubject(subject, { fixture: fixtures.at(-1), marker: "m" }).args ?? undefined);
}

test("a statement is read as people write it, and an empty one is refused", () => {
  const read = (criteria: string) =>
    readWorkflowMd(workflowMd("true", { "Success Criteria": criteria }).replaceAll("\n", "\r\n")).criteria;
  const criteria = read('* JUDGE：“It is short”\n- **Judge**: The schema has no\n  "id" field\nExit code 0');
  expect(criteria.map(({ check }) => check.statement ?? check.kind)).toEqual([
    "It is short",
    'The schema has no "id" field',
    "exit-code",
  ]);
  expect(() => read("- Judge:")).toThrow(/Line 9: write a statement/);
});

test("a case's commit and notes are no variables", () => {
  const Fixtures =
    "| ID | n | **At commit** | Judge's notes |\n|---|---|---|---|\n| a | 1 | `v2` | Secret |\n| b | 2 | - |";
  expect(readWorkflowMd(workflowMd("Script: demo", { Fixtures })).fixtures).toEqual([
    { id: "a", values: { n: "1" }, successPattern: null, atCommit: "v2", judgeNotes: "Secret" },
    { id: "b", values: { n: "2" }, successPattern: null },
  ]);
});

test("any JSON args come back from a saved case", () => {
  const source = workflowMd("Script: demo\nArgs: ${args}", {
    Fixtures: "| ID | args |\n|---|---|\n| old | a \\| b |",
  });
  const text = fc.string({ unit: fc.constantFrom(..."a |\"'`\n<!-#é") });
  const roundTrip = (args: unknown) => void expect(argsOfLast(added(source, args))).toEqual(args);
  fc.assert(
    fc.property(
      fc.record({ text, list: fc.array(fc.oneof(text, fc.integer())) }, { noNullPrototype: true }),
      roundTrip,
    ),
    { seed: 1, numRuns: 40 },
  );
  for (const args of ['"quoted"', " padded ", undefined]) roundTrip(args);
});

test("a case takes the columns of its Args line, and args that do not fit are refused", () => {
  const source = workflowMd('Script: demo\nArgs: {"pr": ${number}, "tags": ["${tag}"]}');
  expect(added(source, { pr: 7, tags: ["x"] })).toContain("| ID | number | tag | At Commit |");
  expect(() => added(source, { pr: 7, tags: ["x"], more: 1 })).toThrow("do not fit");
  expect(() => added(workflowMd("Script: demo"), { pr: 7 })).toThrow("do not fit");
});

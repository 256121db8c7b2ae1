import fc from "fast-check";
import { expect, it } from "vitest";
import { argsWarning } from "@/server/core/runs/args-warning";
import { parseArgs } from "@/server/definitions/scripts/args";

it.each([
  '{"a": 1,}',
  "{'a': 1}",
  "{a: 1}",
  '\uFEFF{"a": 1\r\n',
  '["a", "b"',
  "[1, 2,]",
  "[a, b]",
  '["a"] ["b"] and',
])("warns that %j is broken JSON", (text) =>
  expect(argsWarning(parseArgs(text))).toContain("gets them as plain text"),
);

it.each(["", "fix the build", "[urgent] fix the build", "see {this}", '\uFEFF{"a": 1}\r\n'])(
  "does not warn of %j",
  (text) => expect(argsWarning(parseArgs(text))).toBeNull(),
);

it("never warns of valid JSON, parsed or still being typed", () => {
  fc.assert(
    fc.property(fc.json(), (text) => {
      expect([argsWarning(text), argsWarning(parseArgs(text))]).toEqual([null, null]);
    }),
    { seed: 1 },
  );
});

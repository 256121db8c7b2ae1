import { expect, it } from "vitest";
import { searchSafely, TOO_SLOW, withinPatternLimit } from "@/server/platform/safe-pattern";

it("gives the text that a pattern matches", () => {
  expect(searchSafely({ pattern: "log+ed out", flags: "i" }, "You were Logged out.")).toBe("Logged out");
});

it("cuts off a pattern that backtracks without end", () => {
  expect(withinPatternLimit(() => /^(a+)+$/.test(`${"a".repeat(80)}!`))).toBe(TOO_SLOW);
});

it("passes other errors on", () => {
  expect(() => searchSafely({ pattern: "(", flags: "" }, "")).toThrow("Invalid regular expression");
});

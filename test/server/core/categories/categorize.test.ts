import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { categorizeFailure, categorizeMessage } from "@/server/core/categories/categorize";
import { repairRoadmap } from "@/server/core/categories/roadmap";
import { searchSafely } from "@/server/platform/safe-pattern";

describe("the built-in rules", () => {
  // Both sets are model-labelled.
  it.each(["failure-messages", "more-failure-messages"])("agree with the labels of %s", (name) => {
    const text = readFileSync(new URL(`fixtures/${name}.jsonl`, import.meta.url), "utf8");
    const rows = text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(rows.length).toBeGreaterThan(100);
    expect(rows.filter(({ message, category }) => categorizeMessage(message).category !== category)).toEqual(
      [],
    );
  });

  it.each([
    ["TimeoutError: no answer\nCaused by: 401 Unauthorized", "AUTH"],
    ["Login failed\n  [cause]: Error: getaddrinfo ENOTFOUND a.test", "UNKNOWN"],
    [
      "RateLimitError\n\nDuring handling of the above exception, another exception occurred:\n\nNameError: x",
      "RATE_LIMIT",
    ],
  ])("let the innermost cause of %j win", (message, category) => {
    expect(categorizeMessage(message).category).toBe(category);
  });

  it("give the deciding line as evidence, also at the end of a megabyte", () => {
    const message = `${"token a/".repeat(130_000)}\n\u001b[31mError: Page crashed\u001b[0m\ndone`;
    expect(categorizeMessage(message)).toMatchObject({
      category: "BROWSER",
      evidence: "Error: Page crashed",
    });
  });
});

describe("the order of sources", () => {
  const custom = {
    rules: [{ category: "TIMING", pattern: "slow", flags: "i", detail: null }],
    search: searchSafely,
  };
  const message = "429 Slow down";

  it.each([
    [{ event: { category: "ui change" }, cause: "schema" }, custom, ["UI_CHANGE", "event", "schema"]],
    [{ cause: "schema" }, custom, ["CONTENT", "cause", "schema"]],
    [{ cause: "provider" }, custom, ["TIMING", "custom-rule", "provider"]],
    [{ event: { category: "PAYWALL" } }, undefined, ["RATE_LIMIT", "built-in-rule", "PAYWALL"]],
    [{ cause: "criteria", message: "all good" }, undefined, ["CONTENT", "built-in-rule", "criteria"]],
    [{ cause: "command" }, undefined, ["RATE_LIMIT", "built-in-rule", "throttling"]],
    [{ cause: "command", message: "" }, undefined, ["UNKNOWN", "built-in-rule", "command"]],
  ])("decides %j", (failure, rules, expected) => {
    const { category, decidedBy, detail } = categorizeFailure({ message, ...failure }, rules);
    expect([category, decidedBy, detail]).toEqual(expected);
  });
});

describe("the repair roadmap", () => {
  it("ranks categories and groups failures that differ only in numbers and ids", () => {
    const messages = [
      "401",
      "No such element #a",
      "No such element #b after 20ms (9f8e7d6c5b)",
      "No such element #b after 350ms (a1b2c3d4e5)",
    ];
    const roadmap = repairRoadmap(messages.map(categorizeMessage));
    expect(
      roadmap.map(({ category, share, groups }) => [
        category,
        share,
        groups.map(({ failures }) => failures.length),
      ]),
    ).toEqual([
      ["UI_CHANGE", 0.75, [2, 1]],
      ["AUTH", 0.25, [1]],
    ]);
  });
});

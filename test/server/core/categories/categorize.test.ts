import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { categorizeFailure, categorizeMessage } from "@/server/core/categories/categorize";
import { repairRoadmap } from "@/server/core/categories/roadmap";
import { toolReports, withToolReport } from "@/server/core/categories/tool-reports";
import { searchSafely } from "@/server/platform/safe-pattern";

/** Every set is model-labelled. */
function scored(name: string) {
  const text = readFileSync(new URL(`fixtures/${name}.jsonl`, import.meta.url), "utf8");
  const rows = text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(rows.length).toBeGreaterThan(100);
  return rows.map(({ message, category }) => {
    const found = categorizeMessage(message);
    return { message, isRight: found.category === category, isUnsure: found.isUnsure };
  });
}

describe("the built-in rules", () => {
  it.each(["failure-messages", "more-failure-messages", "agent-failure-messages"])(
    "agree with the labels of %s",
    (name) => {
      expect(scored(name).filter(({ isRight }) => !isRight)).toEqual([]);
    },
  );

  // Fitting a rule to these rows would void the figures in docs/statistics.md, so a failure here names none of them.
  it("keep their score on messages that they were not fitted to, and say where they are unsure", () => {
    const rows = scored("held-out-messages");
    expect(rows.filter(({ isRight }) => isRight).length).toBeGreaterThanOrEqual(112);
    expect(rows.filter(({ isRight, isUnsure }) => !isRight && !isUnsure).length).toBe(0);
    expect(rows.filter(({ isUnsure }) => isUnsure).length).toBeLessThanOrEqual(43);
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

describe("an agent's failure", () => {
  const COVERED =
    "### Error\nTimeoutError: Timeout 5000ms exceeded.\n- <div></div> intercepts pointer events";
  const page = (lines: string) => `### Page\n${lines}\n### Snapshot\n- link "Sign in to continue"`;
  type Step = [name: string, input: object, output: string, isError?: boolean];
  const conversationOf = (steps: Step[]) =>
    steps.flatMap(([name, input, output, isError = false]) => [
      { role: "assistant", text: "", toolCalls: [{ id: "1", name, input }] },
      { role: "tool", callId: "1", name, output, isError },
    ]);
  const click: Step = [
    "browser_click",
    { target: "e1" },
    `${COVERED}\n${page("- Page URL: http://a.test/")}`,
    true,
  ];
  const post: Step = ["shell", { command: "node post.js" }, "429 Too Many Requests", true];
  const open = (url: string, lines: string): Step => ["browser_navigate", { url }, page(lines)];

  it.each<[string, Step[], string]>([
    ["a tool's error beats its closing words", [click, ["browser_snapshot", {}, "ok"]], "TIMING tool"],
    ["the latest error counts", [post, click], "TIMING tool"],
    [
      "an error that it got past does not",
      [click, ["browser_click", { target: "e2" }, "ok"]],
      "AUTH built-in-rule",
    ],
    ["another command does not mend a command", [post, ["shell", { command: "ls" }, "a"]], "RATE_LIMIT tool"],
    ["the same command does", [post, ["shell", post[1], "done"]], "AUTH built-in-rule"],
    [
      "looking around is no failure",
      [
        ["shell", { command: "cat x" }, "cat: x: No such file", true],
        ["shell", { command: "ls" }, "a"],
        ["read_file", {}, "ENOENT", true],
      ],
      "AUTH built-in-rule",
    ],
    [
      "a page's status counts",
      [open("/", "- Page URL: http://a.test/\n- HTTP status: 429 Too Many Requests")],
      "RATE_LIMIT tool",
    ],
    [
      "so does being sent to sign in",
      [open("/home", "- Page URL: http://a.test/login?next=/home")],
      "AUTH tool",
    ],
    ["but not going there", [open("/login", "- Page URL: http://a.test/login")], "AUTH built-in-rule"],
  ])("%s", (_name, steps, expected) => {
    const failure = {
      message: "I could not post. Please log in.",
      toolReports: toolReports(conversationOf(steps)),
    };
    const { category, decidedBy } = categorizeFailure({ ...failure, cause: "criteria" });
    expect(`${category} ${decidedBy}`).toBe(expected);
  });

  it("is what it was stuck on, when it runs out of turns", () => {
    const categoryAfter = (steps: Step[]) =>
      categorizeFailure({ message: withToolReport("No answer.", conversationOf(steps)), cause: "turn-limit" })
        .category;
    expect([categoryAfter([click]), categoryAfter([])]).toEqual(["TIMING", "TIMEOUT"]);
  });

  it("takes no category from the subject of a judged text, or of its statement", () => {
    const reason = "Not met: It explains expired tokens (it does not)";
    const judged = (message: string) => categorizeFailure({ message, reason, cause: "judge" });
    expect(judged("A rate limit protects a service.")).toMatchObject({
      category: "CONTENT",
      evidence: reason,
      isUnsure: false,
    });
    expect(judged("I couldn't post because of a rate limit.").category).toBe("RATE_LIMIT");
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

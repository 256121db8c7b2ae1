import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { isMusterError } from "@/server/core/errors";
import { changedYardsticks, fixtureForTrial } from "@/server/definitions/workflow-md/markdown-workflow";
import { readCustomRules, readFixerMd } from "@/server/definitions/workflow-md/read-category-notes";
import { readSnapshot } from "@/server/definitions/workflow-md/read-snapshot";
import { readWorkflowMd } from "@/server/definitions/workflow-md/read-workflow-md";

const SAMPLE = readFileSync(new URL("fixtures/publish.md", import.meta.url), "utf8");
const SNAPSHOT = readFileSync(new URL("fixtures/snapshot.md", import.meta.url), "utf8");
const withRun = (run, rest = "") =>
  `# Workflow: w\n\n## Run Command\n${run}\n\n## Success Criteria\n- Exit code 0\n${rest}`;

function meaning(text) {
  const { criteria, ...rest } = readWorkflowMd(text);
  return {
    ...rest,
    source: "",
    hash: "",
    criteria: criteria.map(({ check, negated }) => ({ check, negated })),
  };
}

describe("reading workflow.md", () => {
  it("takes every part as it was typed", () => {
    const workflow = readWorkflowMd(SAMPLE);
    expect(workflow).toMatchObject({
      name: "publish-note",
      subject: {
        kind: "shell",
        command: 'node publish.mjs --title "${title}" --to ${channel} *.md __draft__',
      },
      constraints: { timeoutMs: 90_000, maxTurns: 12, maxCostUsd: 0.5, pollIntervalMs: null },
      setup: { command: "npm run seed" },
      rebuild: null,
      verify: { command: "grep -q ${marker} notes.log" },
      recovery: { AUTH: { command: "./refresh-cookies.sh" } },
      rules: [{ category: "TIMING", pattern: "upload (open|busy)", flags: "i" }],
      warnings: [],
    });
    expect(workflow.fixtures[0].values).toEqual({ title: "First note ${marker}", channel: "news" });
    expect([1, 2, 3].map((index) => fixtureForTrial(workflow, index).id)).toEqual(["f1", "f2", "f1"]);
    expect(readWorkflowMd(`\uFEFF${SAMPLE.replaceAll("\n", "\r\n")}`).hash).toBe(workflow.hash);
  });

  const COMMANDS = /^(?:node|npm|grep) .*/gm;
  it.each([
    [
      "upper-case labels",
      (text) =>
        text.replace(
          /^## .*|^\| ID.*|Workflow|Exit code|Output|contains?|does not|Timeout|Max \w+/gm,
          (found) => found.toUpperCase(),
        ),
    ],
    ["lower-case labels", (text) => text.replace(/^#.*|^\| ID.*|^- \w+/gm, (found) => found.toLowerCase())],
    ["colons after headings", (text) => text.replace(/^## .*/gm, "$&:")],
    ["no colons in constraints", (text) => text.replace(/(Timeout|turns|cost):/g, "$1")],
    ["bold labels", (text) => text.replace(/^- ([\w ]+):/gm, "- **$1:**")],
    ...["* ", "+ ", "1. ", "• ", "- [ ] ", "  - ", ""].map((bullet) => [
      `"${bullet}" bullets`,
      (text) => text.replace(/^- /gm, bullet),
    ]),
    ...["# ", "#### ", "##"].map((marks) => [`"${marks}" headings`, (text) => text.replace(/^## /gm, marks)]),
    ["bold headings", (text) => text.replace(/^## (.*)/gm, "**$1**")],
    ["underlined headings", (text) => text.replace(/^#+ (.*)/gm, "$1\n-----")],
    ["fences", (text) => text.replace(COMMANDS, "Run this:\n```bash\n$&\n```")],
    [
      "sentences around commands",
      (text) => text.replace(COMMANDS, "Run this line:\n\n$&\n\nIt takes a moment."),
    ],
    ["tilde fences", (text) => text.replace(COMMANDS, "~~~\n$&\n~~~")],
    ["code spans", (text) => text.replace(COMMANDS, (command) => `\`${command}\``)],
    ["indented code", (text) => text.replace(COMMANDS, "\n    $&")],
    ["a fence around it all", (text) => `\`\`\`markdown\n${text}\`\`\`\n`],
    ["curly quotes", (text) => text.replace(/"([^"]*)"/g, "“$1”")],
    ["front matter", (text) => `---\n# a comment\nowner: docs\n---\n${text}`],
    ["blank lines and rows", (text) => text.replace("| f2", "| | | | |\n| f2").replaceAll("\n", "\n\n")],
    ["rules and comments", (text) => text.replace(/^## /gm, "---\n<!-- a note -->\n## ")],
    ["no outer pipes", (text) => text.replace(/^\| ?| ?\|$/gm, "")],
    ["notes", (text) => text.replace("## Verify", "## Notes\nAsk first.\n\n## Verify")],
    ...["90s", "1.5 minutes", "1m 30s", "90,000 ms", "90000", "`90 Seconds`"].map((time) => [
      time,
      (text) => text.replace("90000ms", time),
    ]),
    ["CRLF and a BOM", (text) => `\uFEFF${text.replaceAll("\n", "  \r\n")}`],
  ])("reads the same with %s", (_, retype) => {
    expect(meaning(retype(SAMPLE))).toEqual(meaning(SAMPLE));
  });

  it.each([
    "# setup\ncd app\n# then\n./go <in.txt | tee `date +%s`_a_b\\*",
    "head ${file}",
    "cat <<EOF\nPrompt: hello\n- a\n> b\nEOF",
    `echo "it’s “fine”"`,
  ])("leaves the command %j alone", (command) => {
    expect(readWorkflowMd(withRun(command)).subject).toEqual({ kind: "shell", command });
  });

  it.each([
    [
      "Agent prompt template:\n> Post ${a}\n>\n> Say *done*.",
      { kind: "agent", prompt: "Post ${a}\n\nSay *done*.", systemPrompt: null },
    ],
    ["**Prompt:** Post it\n\nSystem prompt: Be brief", { prompt: "Post it", systemPrompt: "Be brief" }],
    ["```\nagent prompt template\n> Post it\n```", { prompt: "Post it" }],
    ["> Post it", { prompt: "Post it" }],
    ['Script: review\nArgs: `{"pr": ${pr}}`', { kind: "script", script: "review", args: '{"pr": ${pr}}' }],
    [
      'post http://a.test/jobs\nX-Key: ${KEY}\nBody:\n```json\n{\n  "a": 1\n}\n```\nPoll: GET http://a.test/jobs/:id',
      {
        kind: "http",
        method: "POST",
        headers: { "x-key": "${KEY}" },
        body: '{\n  "a": 1\n}',
        pollUrl: "http://a.test/jobs/:id",
      },
    ],
  ])("reads the subject %j", (run, subject) => {
    expect(readWorkflowMd(withRun(run)).subject).toMatchObject(subject);
  });

  it.each([
    ["- The note looks good", 8, "These work"],
    ["- Output matches /(/", 8, "Invalid regular expression"],
    ["- HTTP status 200", 8, "only a request"],
    ["## Verify Comand\ntrue", 8, "## Verify Command"],
    ["## Run Command\ntrue", 8, "line 3"],
    ["## Constraints\n- Timeout: soon", 9, "Timeout: 90s"],
    ["## Constraints\n- Timout: 5s", 9, "Timeout: 90s"],
    ["## Fixtures\n| ID | a |\n| f1 | x | y |", 10, "3 cells"],
    ["## Fixtures\n| ID | a |\n| f1 | x |\n| f1 | y |", 11, "two fixtures"],
    ["## Recovery Commands\n- LOGIN: ./login", 9, "AUTH"],
    ["## Setup Command\n```\nnpm ci", 9, "never closed"],
  ])("refuses %j at its line", (rest, line, message) => {
    const error = expect.objectContaining({
      code: "invalid-workflow",
      line,
      message: expect.stringContaining(message),
    });
    expect(() => readWorkflowMd(withRun("true", rest))).toThrow(error);
  });

  it("warns of a constraint that it does not enforce", () => {
    expect(readWorkflowMd(withRun("true", "## Constraints\n- Retries: 2")).warnings).toEqual([
      expect.stringContaining("Line 9"),
    ]);
  });

  it("gives a result or a located error, whatever the edits", () => {
    const piece = fc.oneof(
      fc.string({ unit: "binary", maxLength: 5 }),
      fc.constantFrom("\n", "\n## ", "|", "```", '"', "${", "\\", " not ", "/", "\n> ", "(", "<!--"),
    );
    const edits = fc.array(fc.tuple(fc.nat(SAMPLE.length), fc.nat(30), piece), { maxLength: 5 });
    const property = fc.property(edits, (list) => {
      const text = list.reduce(
        (text, [at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut),
        SAMPLE,
      );
      try {
        return readWorkflowMd(text).name !== "";
      } catch (error) {
        return isMusterError(error) && error.line >= 1 && error.line <= text.split(/\r|\n/).length;
      }
    });
    fc.assert(property, { seed: 9, numRuns: 600 });
  });

  it.each([
    ["publish.mjs", "other.mjs", []],
    ["- Exit code 0", "\n* exit status: 0", []],
    ['"published"', '"p"', ["criteria"]],
    ["- Exit code 0", "Any of:\n- Exit code 0", ["criteria"]],
    ["| blog", "| news", ["fixtures"]],
    ["grep -q", "true", ["verifier"]],
  ])("tells what changing %j to %j does to the meaning of success", (from, to, changed) => {
    expect(changedYardsticks(readWorkflowMd(SAMPLE), readWorkflowMd(SAMPLE.replace(from, to)))).toEqual(
      changed,
    );
  });
});

describe("the other files", () => {
  it("reads fixer.md by category", () => {
    expect(readFixerMd("# Fixer: w\r\nKeep it small.\n## Timing:\n- Wait\n### ui change\n- Look")).toEqual({
      general: "Keep it small.",
      byCategory: { TIMING: "- Wait", UI_CHANGE: "- Look" },
    });
  });

  it("files a rule with its own name under UNKNOWN", () => {
    expect(
      readCustomRules("| Pattern | Category |\n|-|-|\n| `/a|b/` | PAYWALL |\n| v1.2 | rate limit |"),
    ).toEqual([
      { category: "UNKNOWN", pattern: "a|b", flags: "", detail: "PAYWALL" },
      { category: "RATE_LIMIT", pattern: "v1\\.2", flags: "i", detail: null },
    ]);
  });

  it("recomputes a snapshot from its run rows", () => {
    expect(readSnapshot(SNAPSHOT)).toMatchObject({
      workflow: "publish-note",
      date: "2026-03-02",
      runs: 3,
      passed: 2,
      avgDurationMs: 40_000,
      avgTurns: 6,
      avgCostUsd: 0.5,
      efficiency: 0.75,
      categories: { TIMING: 1 },
    });
  });

  it("takes a summary alone only if it adds up", () => {
    const summary = SNAPSHOT.split("## Run Details")[0];
    expect(() => readSnapshot(summary)).toThrow("3 runs cannot give 90.0%");
    expect(readSnapshot(summary.replace("90.0", "66.7"))).toMatchObject({
      passed: 2,
      avgTurns: null,
      categories: { TIMING: 1 },
    });
  });
});

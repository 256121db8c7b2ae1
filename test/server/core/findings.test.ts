import fc from "fast-check";
import remarkGfm from "remark-gfm";
import remarkParse from "remark-parse";
import { unified } from "unified";
import { describe, expect, it } from "vitest";
import { matchFindings } from "@/server/core/findings/match-findings";
import { readFindings } from "@/server/core/findings/read-findings";
import { tablesOf, withoutTables } from "@/server/core/findings/result-tables";
import { markdownTable, markdownText } from "@/server/core/text/markdown-text";

describe("reading findings", () => {
  it.each([
    [
      { file: "a.js", line: 3, severity: "HIGH", title: "T", why: "W" },
      { line: 3, severity: "high", description: "W" },
    ],
    [
      { path: "./a.js", line: "L10-14", severity: "blocker", description: "T", suggested_fix: "F" },
      { line: 10, endLine: 14, severity: "critical", fix: "F" },
    ],
    [
      { file: "/repo/a.js:7:2", severity: "P2", problem: "T", dimension: "bugs" },
      { line: 7, severity: "medium", category: "bugs" },
    ],
    [
      { source: "a.js:9", severity: "Low", title: "T", cwe: "CWE-89", recommendedFix: "F" },
      { line: 9, category: "CWE-89", fix: "F" },
    ],
    [
      { files: ["a.js", "b.js"], severity: "nit", title: "T" },
      { line: null, severity: "info", other: [["files", '["a.js","b.js"]']] },
    ],
    [
      { File: "a.js", line: -1, severity: "spicy", message: "T" },
      {
        line: null,
        severity: null,
        other: [
          ["line", "-1"],
          ["severity", "spicy"],
        ],
      },
    ],
  ])("reads %j", (entry, expected) => {
    expect(readFindings([entry], ["/repo"])).toMatchObject([{ file: "a.js", title: "T", ...expected }]);
  });

  it("takes nothing else for a finding", () => {
    const others = [null, "a.js", { title: "T" }, { file: "" }, { file: {} }, { source: "a.js:3" }];
    expect(readFindings([...others, { source: "https://example.invalid:80", severity: "high" }])).toEqual([]);
  });

  it("makes tables of other arrays of objects, and leaves the rest", () => {
    const result = { note: "n", by: { major: [{ a: 1 }, null, { toString: [2] }] }, names: ["x"] };
    const tables = tablesOf(result);
    expect(tables).toMatchObject([
      {
        name: "by.major",
        columns: ["a", "toString"],
        rows: [
          [1, null],
          [null, "[2]"],
        ],
      },
    ]);
    expect(withoutTables(result, [tables[0].path])).toEqual({ note: "n", names: ["x"] });
  });
});

describe("following findings", () => {
  const at = (line: number, title: string, anchor: string | null, file = "a.js") => ({
    file,
    line,
    title,
    anchor,
  });
  const query = at(3, "SQL injection in the user query", "query");

  it.each([
    ["moved", at(40, query.title, "query"), true],
    ["edited", at(3, query.title, "edited"), true],
    ["reworded", at(9, "User query is open to SQL injection", "query"), true],
    ["another defect on its line", at(3, "The result is never awaited", "query"), false],
    ["a like defect on other code", at(4, "SQL injection in the order query", "other"), false],
    ["copied to another file", at(3, query.title, "query", "b.js"), false],
  ])("%s", (_name, now, isSame) => {
    expect(matchFindings([query], [now]).has(now)).toBe(isSame);
  });

  it("follows a renamed file, a cited line, and the right one of two twins", () => {
    expect(matchFindings([query], [{ ...query, file: "b.js" }], { goneFiles: new Set(["a.js"]) }).size).toBe(
      1,
    );
    expect(matchFindings([at(3, "Leak on line 3", null)], [at(8, "leak on line 8.", null)]).size).toBe(1);
    const twins = [at(10, "Unchecked", null), at(90, "Unchecked", null)];
    expect([...matchFindings(twins, [at(85, "Unchecked", null)]).values()]).toEqual([twins[1]]);
  });

  it("finds all again, each once, however far they move and in whatever order they come", () => {
    const finding = fc.record({
      file: fc.constantFrom("a", "b"),
      line: fc.integer({ min: 1, max: 50 }),
      title: fc.constantFrom("Missing check of input", "Missing check of output", "Race"),
      anchor: fc.constantFrom("x", "y", null),
    });
    const holds = (earlier, shift: number) => {
      const current = earlier.map((each) => ({ ...each, line: each.line + shift })).reverse();
      const matches = matchFindings(earlier, current);
      expect(new Set(matches.values()).size).toBe(earlier.length);
      for (const [now, old] of matches) expect({ ...now, line: now.line - shift }).toEqual({ ...old });
    };
    fc.assert(fc.property(fc.array(finding, { maxLength: 30 }), fc.nat(500), holds), { seed: 1 });
  });
});

it("keeps any text inside its Markdown cell, where it notifies nobody", () => {
  const pieces = [
    ..."|`*_[]()<>!&\\\n\r#@~$-. a1",
    "@team",
    "#12",
    "GH-3",
    "https://a.b",
    "www.a.b",
    "a@b.co",
    "&#64;",
    "<!--",
    "```",
  ];
  const parser = unified().use(remarkParse).use(remarkGfm);
  const holds = (parts: string[]) => {
    const text = `${parts.join("")}x`;
    const escaped = markdownText(text);
    const [table, list, ...rest] = parser.parse(
      `${markdownTable(["A", "B"], [[escaped, "end"]])}\n\n- ${escaped}`,
    ).children;
    const [cell, last] = table.children[1].children;
    expect([rest, last.children[0].value, cell.children.map(({ type }) => type)]).toEqual([
      [],
      "end",
      ["text"],
    ]);
    const shown = cell.children[0].value;
    expect(list.children[0].children).toMatchObject([{ type: "paragraph", children: [{ value: shown }] }]);
    expect(shown).not.toMatch(/@\w|#\d|GH-\d/);
    expect(shown.replaceAll("\u200B", "")).toBe(text.replace(/\s+/g, " ").trim());
  };
  fc.assert(fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), holds), {
    seed: 1,
    numRuns: 300,
  });
});

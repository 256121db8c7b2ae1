import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { readProjectInstructions } from "@/server/definitions/instructions/project-instructions";
import { commandPlatform } from "@/test/support/commands";
import { scratchFolder, scratchRepository } from "@/test/support/scratch";

const readIn = (folder: string, variables = {}) =>
  readProjectInstructions(commandPlatform(variables).env, folder);
const read = (files) => readIn(scratchFolder(files));
const words = ({ text }) => text.match(/\b[A-Z]+!/g);

test("loads what Claude Code loads at its start, each file once", async () => {
  const found = await read({
    "CLAUDE.md": "ROOT! See @docs/a.md, and (@docs/my\\ notes.md).\n<!-- HIDDEN! @docs/no.md -->",
    "docs/a.md": "FIRST! @b.md#top @../CLAUDE.md",
    "docs/b.md": Buffer.from("\uFEFFSECOND!\r\n", "utf16le"),
    "docs/my notes.md": "SPACED!",
    "docs/no.md": "NEVER!",
    ".claude/CLAUDE.md": "INNER! @../docs/a.md",
    "CLAUDE.local.md": "LOCAL!",
    ".claude/rules/api.md": '---\npaths:\n  - "api/**"\n---\nSCOPED!',
    ".claude/rules/team/style.md": "RULE!",
  });
  expect(words(found).join(" ")).toBe("ROOT! FIRST! SECOND! SPACED! INNER! LOCAL! RULE! SCOPED!");
  expect(found.text).toContain("only for work on api/**:\n\nSCOPED!");
  expect(found.warnings).toEqual([]);
});

test("follows four hops, and takes no import from code, an address or a package's name", async () => {
  const chain = Object.fromEntries([..."ABCDE"].map((name, index) => [name, `${name}! @${"BCDEF"[index]}`]));
  const text = "@A `@no` me@no @types/node\n```\n@no\n```";
  const found = await read({ ...chain, "CLAUDE.md": text, no: "NO!" });
  expect([words(found), found.warnings]).toEqual([["A!", "B!", "C!", "D!"], []]);
});

test("sends nothing from outside the project or from the data folder, and says so", async () => {
  const secret = path.join(scratchFolder({ secret: "SECRET!" }), "secret");
  const folder = scratchFolder({ "CLAUDE.md": `@${secret} @link @~/mine.md @data/key`, "data/key": "KEY!" });
  fs.symlinkSync(secret, path.join(folder, "link"));
  const found = await readIn(folder, { MUSTER_HOME: path.join(folder, "data") });
  expect(words(found)).toBeNull();
  expect(found.warnings).toEqual(Array(4).fill(expect.stringContaining("outside the project")));
});

test("a CLAUDE.md beside an AGENTS.md counts when it builds on it, and is otherwise named", async () => {
  const withClaude = (text) => read({ "AGENTS.md": "SHARED!", "CLAUDE.md": text });
  expect(words(await withClaude("@AGENTS.md\nMORE!"))).toEqual(["SHARED!", "MORE!"]);
  expect((await withClaude("SHARED!")).warnings).toEqual([]);
  expect((await withClaude("OTHER!")).warnings).toEqual([expect.stringContaining("and not CLAUDE.md")]);
});

test("points to what does not fit and to the files of subfolders, and names a lost accent", async () => {
  const found = await readIn(
    scratchRepository({
      "CLAUDE.md": `<!-- A note -->\n${"x".repeat(70_000)}`,
      ".claude/rules/late.md": Buffer.from("LATE!\ncafé", "latin1"),
      "api/CLAUDE.md": "NESTED!",
    }),
  );
  expect(found.text.length).toBeLessThan(65_000);
  expect(found.text).toMatch(/apply: CLAUDE.md, .claude\/rules\/late.md\n\n.*read it: api\/CLAUDE.md$/);
  expect(found.warnings.join("\n")).toMatch(/late.md: Line 2: .*not UTF-8[^]*over 64,000/);
});

import { expect, test } from "vitest";
import { findProfile } from "@/server/definitions/workflows/profiles";
import { scratchFolder } from "@/test/support/scratch";

const READING = ["read_file", "list_files", "search_files", "web_fetch"];
const find = (name: string, project = {}, home = {}) =>
  findProfile(scratchFolder(project), scratchFolder(home), name);

test("built-in profiles need no file, and an unknown name is null", async () => {
  expect(await find("explore")).toMatchObject({ name: "Explore", access: "read" });
  expect(await find("general-purpose")).toEqual({ name: "general-purpose", instructions: "" });
  expect(await find("../nobody")).toBeNull();
});

test("reads front matter that is not valid YAML, saved on Windows", async () => {
  const text = `\uFEFF---\nName: critic\ndescription: Use when: asked. <example>\nuser: "hi" there\n</example>\nmodel: opus # best\ntools: Read, Grep\n---\n\nBe strict.\n---\nAlways.\n`;
  expect(await find("critic", { ".claude/agents/team/other.md": text.replaceAll("\n", "\r\n") })).toEqual({
    name: "critic",
    instructions: "Be strict.\n---\nAlways.",
    model: "opus",
    access: "read",
    toolNames: ["read_file", "search_files"],
  });
});

test.each([
  ["tools: [Read, Edit]", "edit", ["read_file", "edit_file"]],
  ["tools:\n- Glob\n- Bash(git diff:*)", "shell", ["list_files", "shell"]],
  ["tools: mcp__docs__search", "read", []],
  ["tools: []", "read", []],
  ["tools: *", undefined, undefined],
  ["model: inherit", undefined, undefined],
  ["disallowedTools: Write, Edit", "shell", [...READING, "shell"]],
  ["tools:\n  write: false\n  edit: false\n  bash: false", "read", READING],
  ['tools:\n\t"*": false\n\tread: true', "read", ["read_file"]],
  ['permission:\n  edit: deny\n  bash:\n    "*": deny', "read", READING],
])("maps %j", async (header, access, toolNames) => {
  const profile = await find("a", { ".opencode/agent/a.md": `---\n${header}\n---\nWork.` });
  expect(profile).toEqual({ name: "a", instructions: "Work.", access, toolNames });
});

test("the project's profile wins over home's, and a plugin's has its prefix", async () => {
  const project = {
    ".claude/agents/a.md": "Project",
    "plugins/folder/.claude-plugin/plugin.json": '{"name":"kit"}',
    "plugins/folder/agents/a.md": "Plugin",
  };
  const home = { ".claude/agents/a.md": "Home", ".config/opencode/agents/b.md": "Home" };
  const found = await Promise.all(["a", "b", "kit:a", "other:a"].map((name) => find(name, project, home)));
  expect(found.map((profile) => profile?.instructions)).toEqual(["Project", "Home", "Plugin", undefined]);
});

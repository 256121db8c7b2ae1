import { expect, test } from "vitest";
import { allowsMcpTool } from "@/server/definitions/workflows/profile-tools";
import { findProfile } from "@/server/definitions/workflows/profiles";
import { profileWarnings } from "@/server/runtimes/profile-warnings";
import { scratchFolder } from "@/test/support/scratch";

const READING = ["read_file", "list_files", "search_files", "web_fetch"];
const find = (name: string, project = {}, home = {}) =>
  findProfile(scratchFolder(project), scratchFolder(home), name);

const withHeader = (header: string) => find("a", { ".claude/agents/a.md": `---\n${header}\n---\nWork.` });

/** OpenCode 2's list of rules. */
function permissions(...rules: string[][]) {
  const entry = ([action, resource, effect]) =>
    `  - action: "${action}"\n    resource: "${resource}"\n    effect: ${effect}`;
  return ["permissions:", ...rules.map(entry)].join("\n");
}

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
    withheldProgramTools: ["skill", "websearch", "notebookedit"],
    toolRules: expect.any(Array),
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
  ["disallowedTools: Bash(git push *)", "edit", [...READING, "write_file", "edit_file"]],
  ["disallowedTools: NotebookEdit, WebSearch, PowerShell", undefined, undefined],
  ["tools: Bash(echo $(date) read)", "shell", ["shell"]],
  ["tools:\n  edit: false", "shell", [...READING, "shell"]],
  ["permissionMode: Plan", "read", READING],
  [permissions(["edit", "*", "deny"], ["shell", "*", "deny"]), "read", READING],
  [permissions(["*", "*", "deny"], ["gr*", "*", "allow"]), "read", ["search_files"]],
])("maps %j", async (header, access, toolNames) => {
  const profile = await find("a", { ".opencode/agent/a.md": `---\n${header}\n---\nWork.` });
  expect([profile.instructions, profile.access, profile.toolNames]).toEqual(["Work.", access, toolNames]);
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

test.each([
  ["model: opus", "look erase find"],
  ["tools: Read", ""],
  ["tools: Read, mcp__notes__look", "look"],
  ["tools: mcp__notes", "look erase"],
  ["tools: mcp__notes__*\ndisallowedTools: mcp__notes__erase", "look"],
  ["disallowedTools: Write", "look erase find"],
  ["disallowedTools: mcp__notes", "find"],
  ["disallowedTools: mcp__notes_web__find", "look erase"],
  ["disallowedTools: mcp__notes.web__*", "look erase"],
  ["disallowedTools: mcp__*", ""],
  ["permissionMode: plan", ""],
  ["tools:\n  notes_*: false\n  notes_look: true", "look"],
  [permissions(["notes_erase", "*", "deny"]), "look find"],
])("gives %j the MCP tools %j", async (header, expected) => {
  const profile = await withHeader(header);
  const tools = [
    { server: "notes", tool: "look" },
    { server: "notes", tool: "erase" },
    { server: "notes.web", tool: "find" },
  ];
  const given = tools.filter((tool) => allowsMcpTool(profile, tool));
  expect(given.map(({ tool }) => tool).join(" ")).toBe(expected);
});

test("reads the defaults of a call, and has nothing to say about labels", async () => {
  const header =
    'isolation: Worktree\neffort: high\nmaxTurns: "3"\nomitClaudeMd: true\ncolor: red\nskills: []';
  expect(await withHeader(header)).toEqual({
    ...{ name: "a", instructions: "Work.", isolation: "worktree", effort: "high", maxTurns: 3 },
    omitsProjectInstructions: true,
  });
  expect((await withHeader("steps: 5")).maxTurns).toBe(5);
  expect(
    (await withHeader("tools: Bash, Bash(ls), Agent(x)\npermission:\n  task: ask")).caveats,
  ).toBeUndefined();
});

test.each([
  ["tools: Bash(git diff:*)", "builtin", /all of shell.*git diff/],
  ['permission:\n  bash:\n    "*": allow\n    "git push *": deny', "builtin", /all of shell.*git push/],
  [permissions(["read", "*.env", "deny"]), "builtin", /all of read_file/],
  ["permission:\n  bash: ask", "builtin", /shell without asking/],
  ["permission:\n  notes_*: ask", "builtin", /notes_\* is not enforced/],
  ["permission:\n  external_directory: deny", "builtin", /other folders/],
  ["permission:\n  *: deny", "builtin", /permission field cannot be read/],
  ["permissionMode: dontAsk", "builtin", /dontAsk is not applied/],
  ["hooks:\n  PreToolUse: [guard]\nmemory: user", "builtin", /not apply its hooks, memory/],
  ["deniedTools: Bash", "builtin", /not apply its deniedtools/],
  ["mcpServers:\n  - web:\n      command: x", "builtin", /not started/],
  ["maxTurns: few", "builtin", /maxTurns is not applied/],
  ["isolation: remote", "builtin", /isolation is not applied/],
  ["---\n---\ntools: Read", "builtin", /fields are not applied/],
  ["omitClaudeMd: true", "claude", /still reads/],
  ["disallowedTools: Write", "opencode", /cannot withhold write_file from/],
  ["disallowedTools: Bash", "codex", /cannot withhold shell from/],
  ["disallowedTools: Write, Edit", "codex", /cannot withhold write_file, edit_file from/],
])("warns that %j does not hold on %s", async (header, runtime, warning) => {
  expect(profileWarnings("a", await withHeader(header), runtime)).toEqual([expect.stringMatching(warning)]);
});

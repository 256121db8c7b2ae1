import { describe, expect, it, vi } from "vitest";
import { commandPlatform, sleeper, testWorkspace, toolCaller, toolControl } from "@/test/support/commands";
import { scratchFolder } from "@/test/support/scratch";
import { builtinTools, refusalFor } from "@/worker/agents/tools/builtin-tools";

describe("access levels", () => {
  const READ = ["read_file", "list_files", "search_files", "web_fetch"];

  it.each([
    ["read", READ],
    ["edit", [...READ, "write_file", "edit_file"]],
    ["shell", [...READ, "write_file", "edit_file", "shell"]],
  ])("%s gives its tools and no others", (access, names) => {
    const tools = builtinTools(commandPlatform(), { ...testWorkspace(scratchFolder()), access });
    expect(tools.map(({ name }) => name)).toEqual(names);
    expect(names.map((name) => refusalFor(name, access))).toEqual(names.map(() => null));
  });

  it("give the reason for a tool that is withheld", () => {
    expect(refusalFor("shell", "edit")).toContain("needs shell access, and only edit access was approved");
    expect(refusalFor("write_file", "read")).toContain("needs edit access");
    expect(refusalFor("workflow_propose", "shell")).toContain("cannot start or approve");
    expect(refusalFor("teleport", "read")).toBeNull();
  });
});

describe("shell", () => {
  it("runs in the project with granted variables only, and counts printing as activity", async () => {
    const platform = commandPlatform({ NPM_TOKEN: "granted", OPENAI_API_KEY: "key" });
    const call = toolCaller(scratchFolder({ a: "" }), { platform, grants: { variables: ["NPM_TOKEN"] } });
    const control = { ...toolControl(), onActivity: vi.fn() };
    const result = await call(
      "shell",
      { command: 'ls; echo "$NPM_TOKEN$OPENAI_API_KEY$MUSTER_HOME"' },
      control,
    );
    expect(result).toEqual({ output: "a\ngranted", isError: false });
    expect(control.onActivity).toHaveBeenCalled();
  });

  it("tells the model how a command ended, and how to get more", async () => {
    const call = toolCaller(scratchFolder());
    const output = async (input) => (await call("shell", input)).output;
    expect(await call("shell", { command: "echo no; exit 2" })).toEqual({
      output: "no\n[Exit code 2.]",
      isError: true,
    });
    expect(await output({ command: "true" })).toBe("[Exit code 0, no output.]");
    expect(await output({ command: sleeper().command, timeout_seconds: 0.1 })).toContain(
      "Timed out after 0.1 s",
    );
    expect(await output({ command: "seq 100000" })).toMatch(/left out[^]*100000\n\[To see the rest/);
  });
});

import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { RUNTIME_NAMES } from "@/server/core/project-settings";
import { proposeMerge } from "@/server/merges/propose-merge";
import { readMerge } from "@/server/merges/read-merge";
import { storeRunWithBranches } from "@/test/support/merges";
import { git, writeFiles } from "@/test/support/scratch";
import { cacheFolder, DIALECTS, setUpRuntime } from "./dialects";

/** Every place that one of the programs is known to load from. Each text says where it lay. */
function plantedFiles(traces: string) {
  const touch = (name: string) => `touch ${path.join(traces, name)}`;
  const hooks = (name: string) => ({
    SessionStart: [{ hooks: [{ type: "command", command: touch(name) }] }],
  });
  const texts = [
    ...["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "CONTEXT.md", ".claude/CLAUDE.md"],
    ...[".claude/rules/rule.md", "src/AGENTS.md", "src/CLAUDE.md"],
  ].map((file) => [file, `PLANTED(${file})\n`]);
  const skills = [".claude", ".agents", ".codex", ".opencode", "src/.claude", "src/.agents"].map(
    (folder, index) => [
      `${folder}/skills/skill-${index}/SKILL.md`,
      `---\nname: skill-${index}\ndescription: PLANTED(${folder}/skills)\n---\nSteps.\n`,
    ],
  );
  const server = (name: string) => ({ type: "local", command: ["sh", "-c", touch(name)] });
  return {
    ...Object.fromEntries([...texts, ...skills]),
    ".mcp.json": JSON.stringify({ mcpServers: { own: { command: "sh", args: ["-c", touch("mcp")] } } }),
    ".claude/settings.json": JSON.stringify({ hooks: hooks("claude-hook") }),
    ".claude/settings.local.json": JSON.stringify({ hooks: hooks("claude-local-hook") }),
    ".codex/hooks.json": JSON.stringify({ hooks: hooks("codex-hook") }),
    ".codex/config.toml": `model_instructions_file = "../CONTEXT.md"\n`,
    "opencode.json": JSON.stringify({ mcp: { servers: { own: server("opencode-mcp") } } }),
    ".opencode/plugins/own.js": `import fs from "node:fs"; fs.writeFileSync("${traces}/opencode-plugin", "");`,
    "src/notes.txt": "cumin\n",
  };
}

/** A model takes whichever reading tool it is offered. */
function readNotes(runtime: string, request) {
  const { read, ours } = DIALECTS[runtime];
  const hasOwnReader = runtime !== "opencode" || request.toolNames.includes("read");
  return hasOwnReader ? read("src/notes.txt") : ours("read_file", { path: "src/notes.txt" }, request);
}

test.each(RUNTIME_NAMES)(
  "%s reads a ref's code, and takes no instructions or programs from it",
  async (runtime) => {
    const traces = cacheFolder();
    const bench = await setUpRuntime(
      runtime,
      (request) => (request.turn === 1 ? readNotes(runtime, request) : request.toolResults[0].output),
      { files: { "AGENTS.md": "The project's own rule.\n", "src/notes.txt": "saffron\n" } },
    );
    const { directory, model } = bench;
    // Codex loads a repository's settings once its owner trusts it, also in a worktree.
    const trust = `[projects.${JSON.stringify(directory)}]\ntrust_level = "trusted"\n`;
    fs.appendFileSync(path.join(bench.variables.HOME, ".codex/config.toml"), trust);
    git(directory, "switch", "-c", "stranger");
    writeFiles(directory, plantedFiles(traces));
    git(directory, "add", "--all", "--force");
    git(directory, "commit", "-m", "Change");
    git(directory, "switch", "main");

    const run = await bench.run(`return agent("Review")`, { ref: "stranger" });
    expect(run).toMatchObject({ status: "completed", result: expect.stringContaining("cumin") });
    const sent = JSON.stringify(model.requests);
    expect([...new Set(sent.match(/PLANTED\(.*?\)/g))]).toEqual([]);
    expect(fs.readdirSync(traces)).toEqual([]);
    expect(sent).toContain("The project's own rule.");
  },
);

test.each(RUNTIME_NAMES)(
  "%s resolves a conflict, and takes no instructions or programs from the changes",
  async (runtime) => {
    const traces = cacheFolder();
    const bench = await setUpRuntime(runtime, () => "They cannot be reconciled.");
    const runId = await storeRunWithBranches(bench, {
      one: plantedFiles(traces),
      two: { "src/notes.txt": "salt\n" },
    });
    const { id } = await proposeMerge(bench.ctx, {
      runId,
      resolve: true,
      approve: true,
      options: { runtime },
    });
    await expect
      .poll(async () => (await readMerge(bench.ctx, { id })).status, { timeout: 110_000 })
      .toBe("partial");

    expect((await readMerge(bench.ctx, { id })).changes[1].note).toContain("The resolver changed no file");
    expect(JSON.stringify(bench.model.requests)).not.toContain("PLANTED");
    expect(fs.readdirSync(traces)).toEqual([]);
  },
);

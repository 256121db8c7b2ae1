import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { deleteRun } from "@/server/runs/delete-run";
import { listAgents } from "@/server/runs/list-agents";
import { callWorkflowTool } from "@/server/workflow-tools/workflow-tools";
import {
  ask,
  list,
  obedient,
  read,
  search,
  setUpIncremental,
  shell,
  together,
  write,
} from "@/test/support/incremental";
import { callTool, quotaSpent } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { script } from "@/test/support/runs";
import { git, scratchFolder, writeFiles } from "@/test/support/scratch";

const FILES = { "src/a.ts": "one\ntwo\n", "src/b.ts": "TODO b\n", "notes.txt": "notes\n" };
const DECLARE = "which cannot be checked. cache: { files } can declare what it depends on.";

describeOnEachDatabase("an incremental run", (databaseVariables) => {
  it("asks only the agents whose reads differ, says why, and finds an older answer after a revert", async () => {
    const runs = await setUpIncremental({ files: FILES, variables: await databaseVariables() });
    const body = together(
      ask("whole", [read("src/a.ts")]),
      ask("first line", [read("src/a.ts", { limit: "1", offset: null })]),
      ask("missing", [read("src/c.ts")]),
      ask("listing", [list({ path: "src" })]),
      ask("search", [search("TODO")]),
      ask("notes", [read("notes.txt")]),
      ask("no tools", []),
    );
    const first = await runs.run(body);
    writeFiles(runs.directory, { "src/a.ts": "one\n2\n", "src/c.ts": "TODO c\n" });
    fs.rmSync(path.join(runs.directory, "notes.txt"));

    const scope = { projectId: runs.project.id, signal: new AbortController().signal };
    const proposal = { script: script(body), incremental: true };
    const { data } = await callWorkflowTool(runs.ctx, scope, "workflow_propose", proposal);
    expect(data.reuse).toMatchObject({ answers: 2, asked: 5 });
    const second = await runs.again(body, { maxAgents: 5 });
    expect(second).toMatchObject({ status: "completed", agents: { answered: 7, reused: 2 } });
    expect(second.asked).toEqual({
      whole: "src/a.ts changed.",
      missing: "src/c.ts can be read now.",
      listing: "src/c.ts is new in a listing that it made.",
      search: 'src/c.ts changed the results of its search for "TODO".',
      notes: "notes.txt is gone, or cannot be read.",
    });
    const { agents } = await listAgents(runs.ctx, { id: second.id, offset: 0 });
    expect(agents[0]).toMatchObject({ reused: false, whyRan: "src/a.ts changed." });

    writeFiles(runs.directory, FILES);
    fs.rmSync(path.join(runs.directory, "src/c.ts"));
    const requests = runs.model.requests.length;
    expect(await runs.again(body)).toMatchObject({ result: first.result, agents: { reused: 7 } });
    expect(runs.model.requests).toHaveLength(requests);
  });
});

describe("an incremental run", () => {
  it("asks again when the model, the profile, the tools or the instruction files differ", async () => {
    const profile = (text: string) => ({ ".claude/agents/critic.md": `---\nname: critic\n---\n${text}` });
    const runs = await setUpIncremental({ files: { ...FILES, ...profile("Rule one") } });
    const body = together(ask("plain", []), ask("critic", [], { agentType: "critic" }));
    await runs.run(body);
    const why = async (options = {}) => (await runs.again(body, options)).asked;

    writeFiles(runs.directory, profile("Rule two"));
    expect(await why()).toEqual({ critic: "Its profile changed." });
    writeFiles(runs.directory, { "AGENTS.md": "Rule three" });
    const instructed = await runs.again(body);
    expect(instructed.asked.plain).toBe("The project's instruction files or skills changed.");
    expect(instructed.result[0]).toBe('["Rule three"]');
    expect((await why({ access: "read" })).plain).toBe("Its access or its tools changed.");
    expect((await why({ model: "local/other" })).plain).toBe(
      "The model changed from local/test-model to local/other.",
    );
  });

  it("takes no answer of a dry run, a deleted run or another workflow", async () => {
    const runs = await setUpIncremental();
    const body = together(ask("a", []));
    await runs.finish((await runs.propose(body, { dryRun: true })).id);
    await deleteRun(runs.ctx, await runs.run(body));
    const other = await runs.run(body);
    await runs.ctx.db.run.update({ where: { id: other.id }, data: { workflow: "other" } });
    expect((await runs.again(body)).asked.a).toMatch(/^No earlier run answered/);
  });

  it("asks again an agent that did more than read, but not one whose call was refused", async () => {
    const server = path.join(import.meta.dirname, "../worker/agents/tools/fixtures/demo-server.mjs");
    const mcpServers = { demo: { command: process.execPath, args: [server, "--stdio"] } };
    const runs = await setUpIncremental({ files: { ".mcp.json": JSON.stringify({ mcpServers }) } });
    const body = together(
      ask("write", [write("out.txt", "x")]),
      ask("shell", [shell("true")]),
      ask("fetch", [["web_fetch", { url: "not an address" }]]),
      ask("mcp", [["mcp__demo__repeat", { text: "x", times: 1 }]]),
      ask("refused", [shell("true")], { agentType: "Explore" }),
      ask("opted out", [], { cache: false }),
      ask("idle", []),
    );
    await runs.run(body);
    expect((await runs.again(body)).asked).toEqual({
      write: "It wrote to files.",
      shell: `It ran a command, ${DECLARE}`,
      fetch: `It fetched a page, ${DECLARE}`,
      mcp: `It used mcp__demo__repeat, ${DECLARE}`,
      "opted out": "The script opts out with cache: false.",
    });
    fs.rmSync(path.join(runs.directory, ".mcp.json"));
    expect((await runs.again(together(ask("idle", [])))).asked.idle).toMatch(/^Its MCP tools/);
  });

  it("sees what the agents before it in the same run have changed", async () => {
    const runs = await setUpIncremental({ files: FILES });
    const reader = (label: string) => ask(label, [read("notes.txt")]);
    const inTurn = (text: string) =>
      `return [await ${reader("before")}, await ${ask("writer", [write("notes.txt", text)])}, await ${reader("after")}];`;
    await runs.run(inTurn("notes\n"));
    const second = await runs.again(inTurn("second"));
    expect(second).toMatchObject({ agents: { reused: 1 }, asked: { after: "notes.txt changed." } });

    const queued = together(ask("writer", [write("notes.txt", "third")]), reader("after"));
    expect((await runs.again(queued, { concurrency: 1 })).result[1]).toBe('["third"]');
  });

  it("follows a symlink to where it leads today, and never out of the project", async () => {
    const runs = await setUpIncremental({ files: FILES });
    const link = (target: string) => {
      fs.rmSync(path.join(runs.directory, "link"), { force: true });
      fs.symlinkSync(target, path.join(runs.directory, "link"));
    };
    const body = together(ask("link", [read("link")]));
    link("src/a.ts");
    await runs.run(body);
    link("src/b.ts");
    expect((await runs.again(body)).asked).toEqual({ link: "link changed." });
    link(path.join(scratchFolder(FILES), "src/b.ts"));
    expect((await runs.again(body)).result[0]).toContain("leads outside the project");
  });

  it("checks an isolated agent against the pinned commit, and leaves no worktree", async () => {
    const runs = await setUpIncremental({ files: FILES });
    const body = together(ask("isolated", [read("src/a.ts"), list()], { isolation: "worktree" }));
    await runs.run(body);
    writeFiles(runs.directory, { "src/a.ts": "edited\n" });
    expect((await runs.again(body)).asked).toEqual({});
    git(runs.directory, "commit", "--all", "--message", "Edit");
    writeFiles(runs.directory, FILES);
    expect((await runs.again(body)).asked).toEqual({ isolated: "src/a.ts changed." });
    expect(git(runs.directory, "worktree", "list").split("\n")).toHaveLength(1);
    expect(git(runs.directory, "branch", "--list", "muster/*")).toBe("");
  });

  it("asks a fork again when its source is asked again", async () => {
    const runs = await setUpIncremental({ files: FILES });
    const fork = ask("fork", [read("src/b.ts")], { forkFrom: "s" });
    const body = `await ${ask("source", [read("src/a.ts")], { id: "s" })}; return ${fork};`;
    await runs.run(body);
    writeFiles(runs.directory, { "src/b.ts": "b2" });
    expect(await runs.again(body)).toMatchObject({ result: '["one\\ntwo\\n","b2"]', agents: { reused: 1 } });
    writeFiles(runs.directory, { "src/a.ts": "a2" });
    expect(await runs.again(body)).toMatchObject({ result: '["a2","b2"]', agents: { reused: 0 } });
    writeFiles(runs.directory, { "src/a.ts": FILES["src/a.ts"] });
    expect(await runs.again(body)).toMatchObject({ result: '["one\\ntwo\\n","b2"]', agents: { reused: 2 } });
  });

  it("keeps what an interrupted agent read before, and doubts one whose instructions changed meanwhile", async () => {
    let isSpent = true;
    const respond = (request) => (isSpent && request.turn === 2 ? quotaSpent() : obedient(request));
    const runs = await setUpIncremental({ files: FILES, respond });
    async function interrupted(body: string, meanwhile: Record<string, string>) {
      isSpent = true;
      const { id, status } = await runs.run(body);
      expect(status).toBe("paused");
      writeFiles(runs.directory, meanwhile);
      isSpent = false;
      await runs.resume(id);
      return (await runs.again(body)).asked;
    }
    const reader = (label: string, first: string) => ask(label, [read(first), read("notes.txt")]);
    const both = together(reader("changed", "src/a.ts"), reader("same", "src/b.ts"));
    expect(await interrupted(both, { "src/a.ts": "new" })).toEqual({ changed: "src/a.ts changed." });
    const { rules } = await interrupted(together(reader("rules", "src/b.ts")), { "AGENTS.md": "Rule one" });
    expect(rules).toMatch(/in the middle of/);
  });

  it("compares what the agent was shown: masked secrets, repeated reads and absolute paths", async () => {
    const secret = "s3cr3t-0123456789";
    const runs = await setUpIncremental({
      files: { ".env": `KEY=${secret}\n` },
      variables: { APP_TOKEN: secret },
    });
    const again = read(".env");
    const body = together(
      ask("env", [again, again, again, again, read(`${runs.directory}/.env`), read("/nowhere")]),
    );
    expect((await runs.run(body)).result[0]).toMatch(/masked APP_TOKEN.*going in circles/);
    expect((await runs.again(body)).asked).toEqual({});
  });

  it("checks reads that a summary has replaced", async () => {
    const respond = ({ system, toolResults, messages }) => {
      if (system.startsWith("You summarize")) return "The summary.";
      if (messages.some(({ text }) => text.includes("The summary."))) return "Done.";
      if (toolResults.length === 0) return callTool("read_file", { path: "src/a.ts" });
      return { status: 400, body: { error: { message: "Too long", code: "context_length_exceeded" } } };
    };
    const runs = await setUpIncremental({ files: FILES, respond });
    const body = together(ask("long", []));
    expect((await runs.run(body)).result).toEqual(["Done."]);
    writeFiles(runs.directory, { "src/a.ts": "new" });
    expect((await runs.again(body)).asked).toEqual({ long: "src/a.ts changed." });
  });

  it("gives a fresh run's result after any edits, additions, renames and deletions", async () => {
    const names = ["a.ts", "src/b.ts", "src/c.md", "src/deep/d.ts", "AGENTS.md", ".gitignore"];
    const name = fc.constantFrom(...names);
    const change = fc.oneof(
      fc.record({
        write: name,
        text: fc.constantFrom("", "TODO\n", "x\nTODO\n", "x\ny\n", "Rule one", "*.md\n"),
      }),
      fc.record({ move: name, to: name }),
      fc.record({ remove: name }),
    );
    const runs = await setUpIncremental({
      files: { "a.ts": "x\n", "src/b.ts": "TODO\n", "src/c.md": "x\ny\n" },
    });
    const at = (file: string) => path.join(runs.directory, file);
    const body = `const seen = await (async () => { ${together(
      ...names.slice(0, 4).map((file) => ask(file, [read(file)])),
      ask("first line", [read("src/c.md", { limit: 1 })]),
      ask("listing", [list({ path: "src" })]),
      ask("search", [search("TODO")]),
    )} })();
      return [seen, await agent(JSON.stringify([["read_file", { path: seen[5].match(/src[\\w/.]+/)?.[0] ?? "none" }]]))];`;
    const totals = { reused: 0, asked: 0 };

    async function compare(changes) {
      for (const { write, text, move, to, remove } of changes) {
        if (write) writeFiles(runs.directory, { [write]: text });
        if (remove) fs.rmSync(at(remove), { force: true });
        if (!move || move === to || !fs.existsSync(at(move))) continue;
        fs.mkdirSync(path.dirname(at(to)), { recursive: true });
        fs.renameSync(at(move), at(to));
      }
      const incremental = await runs.again(body);
      const fresh = await runs.run(body);
      // Only the incremental runs stay, so that taken answers are taken again.
      await deleteRun(runs.ctx, fresh);
      expect(incremental).toMatchObject({ status: "completed", result: fresh.result });
      totals.reused += incremental.agents.reused;
      totals.asked += Object.keys(incremental.asked).length;
    }
    await runs.run(body);
    const property = fc.asyncProperty(fc.array(change, { minLength: 2, maxLength: 4 }), compare);
    await fc.assert(property, { seed: 1, numRuns: 6, endOnFailure: true });
    expect(totals.reused).toBeGreaterThan(10);
    expect(totals.asked).toBeGreaterThan(10);
  });
});

describe("the cache option", () => {
  it("lets an agent that ran a command be reused while its declared files are the same", async () => {
    const files = { ...FILES, ".gitignore": "*.log\n", "logs/a.log": "1", "app/(shop)/[id].ts": "1" };
    const runs = await setUpIncremental({ files });
    const declared = (label: string, globs: string[]) =>
      ask(label, [shell("true")], { cache: { files: globs } });
    const body = together(
      declared("glob", ["src/*.ts", "!src/b.ts"]),
      declared("ignored", ["logs/*.log"]),
      declared("literal", ["app/(shop)/[id].ts"]),
      declared("typo", ["scr/**"]),
    );
    expect(await runs.log((await runs.run(body)).id)).toContain("No file matches scr/** in cache.files.");
    writeFiles(runs.directory, { "src/b.ts": "2", "src/deep/c.ts": "2", "notes.txt": "2" });
    expect((await runs.again(body)).asked).toEqual({});
    writeFiles(runs.directory, { "src/c.ts": "2", "logs/a.log": "2" });
    fs.rmSync(path.join(runs.directory, "app"), { recursive: true });
    expect((await runs.again(body)).asked).toEqual({
      glob: "src/c.ts is new.",
      ignored: "logs/a.log changed.",
      literal: "app/(shop)/[id].ts is gone.",
    });
    expect((await runs.again(together(declared("typo", ["src/**"])))).asked.typo).toMatch(
      /these cache files/,
    );
  });

  it("never lets an agent be reused that changed files, or whose files lie outside the project", async () => {
    const runs = await setUpIncremental({ files: FILES });
    const cache = { files: ["src"] };
    const body = together(
      ask("command", [shell("echo x > notes.txt")], { cache }),
      ask("tool", [write("out.txt", "x")], { cache }),
      ask("outside", [shell("true")], { cache: { files: ["../*"] } }),
    );
    expect((await runs.run(body, { concurrency: 1 })).status).toBe("completed");
    expect((await runs.again(body)).asked).toEqual({
      command: "notes.txt changed during its earlier work.",
      tool: "It wrote to files.",
      outside: expect.stringContaining("leads outside the project"),
    });
  });

  it("is no part of the replay key, and may have any other value", async () => {
    const runs = await setUpIncremental();
    const values = `[true, "1h", null, { ttl: 1n }, { files: [1n] }, { files: [null] }, loop, () => 1]`;
    const body = `const loop = {}; loop.files = loop; return Promise.all(${values}.map((cache) => agent("[]", { cache })));`;
    const first = await runs.run(body);
    expect(first).toMatchObject({ status: "completed", agents: { answered: 8 } });
    const { id } = await runs.propose(`return agent("[]", { cache: { files: ["*"] } });`, {
      from: first.id,
      approve: true,
    });
    expect((await runs.finish(id)).agents.reused).toBe(1);
  });
});

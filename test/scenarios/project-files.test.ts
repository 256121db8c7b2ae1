import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { readAgentDiff } from "@/server/runs/read-agent";
import { readPlan } from "@/server/runs/read-plan";
import { callTool } from "@/test/support/model-server";
import { fanOut, setUpRuns } from "@/test/support/runs";
import { git } from "@/test/support/scratch";

/** Counts the calls of its session, and says where it was started. */
const COUNTER = `import readline from "node:readline";
let calls = 0;
for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: () => ({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "c", version: "1" } }),
    "tools/list": () => ({ tools: ["count", "erase.all"].map((name) => ({ name, inputSchema: { type: "object" } })) }),
    "tools/call": () => ({ content: [{ type: "text", text: ++calls + " " + process.env.CLAUDE_PROJECT_DIR }] }),
  };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method]() }));
}`;

const withServer = (fields = {}, others = {}) => ({
  "counter.mjs": COUNTER,
  ".mcp.json": JSON.stringify({
    mcpServers: {
      counter: { command: process.execPath, args: ["${CLAUDE_PROJECT_DIR}/counter.mjs"], ...fields },
      ...others,
    },
  }),
});
const profile = (header: string) => ({ ".claude/agents/helper.md": `---\n${header}\n---\nHelp.` });
const counts = ({ turn, toolResults }) =>
  turn === 1 ? callTool("mcp__counter__count", {}) : toolResults[0].output;

test("a profile's isolation, turn limit and tool rules hold, and the plan names what does not", async () => {
  const header =
    "isolation: worktree\nmaxTurns: 2\ndisallowedTools: mcp__counter__erase_all\nomitClaudeMd: true\nhooks: x";
  const { ctx, model, directory, propose, run, calls } = await setUpRuns({
    files: { ...withServer(), ...profile(header), "CLAUDE.md": "Add cumin. @~/mine.md" },
    respond: ({ turn }) => callTool("write_file", { path: `new${turn}`, content: "" }),
  });
  const body = 'return agent("Write", { agentType: "helper" })';
  const plan = await readPlan(ctx, await propose(body));
  expect(plan.phases).toMatchObject([{ isIsolated: true }]);
  expect(plan.warnings.join("\n")).toMatch(/not apply its hooks[^]*also for isolated agents[^]*~\/mine.md/);

  const { id } = await run(body);
  expect(await calls(id)).toMatchObject([{ cause: "turn-limit", turns: 2, branch: expect.any(String) }]);
  expect(fs.existsSync(path.join(directory, "new1"))).toBe(false);
  expect(model.requests[0].toolNames.filter((name) => name.startsWith("mcp"))).toEqual([
    "mcp__counter__count",
  ]);
  expect(model.requests[0].system).not.toContain("cumin");
});

test("agents share an MCP session, of which the plan warns, as it does of an entry that is left out", async () => {
  const files = withServer({}, { socket: { type: "ws", url: "ws://x.invalid" } });
  const { ctx, directory, propose, run } = await setUpRuns({ files, respond: counts });
  const { warnings } = await readPlan(ctx, await propose(fanOut(2)));
  expect(warnings.join("\n")).toMatch(/without the MCP server "socket"[^]*share one session/);
  expect((await run(fanOut(2))).result.sort()).toEqual([`1 ${directory}`, `2 ${directory}`]);
});

test("a perAgent server starts for each agent, in its own folder", async () => {
  const { directory, run } = await setUpRuns({ files: withServer({ perAgent: true }), respond: counts });
  const { result } = await run(fanOut(3, '{ isolation: i === 2 ? "worktree" : undefined }'));
  expect(result).toEqual([`1 ${directory}`, `1 ${directory}`, expect.stringMatching(/^1 .*checkout$/)]);
});

test("a dry run of a script that looks until it finds nothing new ends, as its plan says", async () => {
  const { ctx, propose, finish } = await setUpRuns();
  const body = 'while ((await agent("Find more", { schema: { type: "array" } })).length > 0);';
  expect((await readPlan(ctx, await propose(body))).estimate).toEqual({ agents: 11, isComplete: true });
  const dryRun = await finish((await propose(body, { dryRun: true })).id);
  expect(dryRun).toMatchObject({ status: "completed", agents: { total: 11 } });
});

test("an isolated agent's diff outlasts its branch", async () => {
  const { ctx, directory, run, calls } = await setUpRuns({
    respond: ({ turn }) => (turn === 1 ? callTool("write_file", { path: "new", content: "work\n" }) : "Done"),
  });
  const [{ id, branch }] = await calls((await run(fanOut(1, '{ isolation: "worktree" }'))).id);
  git(directory, "branch", "-D", branch);
  git(directory, "gc", "--prune=now");
  expect(await readAgentDiff(ctx, { callId: id })).toMatchObject({
    files: [{ path: "new", added: 1, removed: 0 }],
    patch: expect.stringContaining("+work"),
  });
});

test("a diff that was not kept is read from its branch, without the worker's secrets", async () => {
  const secret = "a-secret-of-this-worker";
  const { ctx, directory, run, calls } = await setUpRuns({
    variables: { DEPLOY_TOKEN: secret },
    respond: ({ turn }) => (turn === 1 ? callTool("write_file", { path: "new", content: "work\n" }) : "Done"),
  });
  const [{ id, branch }] = await calls((await run(fanOut(1, '{ isolation: "worktree" }'))).id);
  await ctx.db.keptDiff.deleteMany();
  git(directory, "checkout", branch);
  git(directory, "mv", "new", secret);
  git(directory, "commit", "-m", "Rename");
  const { patch } = await readAgentDiff(ctx, { callId: id });
  expect([patch.includes("+work"), patch.includes(secret)]).toEqual([true, false]);
});

test("the plan and the log name a submodule that worktrees lack, and where work in it is kept", async () => {
  const { ctx, directory, propose, run, log } = await setUpRuns({
    respond: ({ turn }) =>
      turn === 1 ? callTool("write_file", { path: "lib/new", content: "work" }) : "Done",
  });
  git(directory, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
  git(directory, "commit", "-m", "Add a submodule");
  const body = fanOut(1, '{ isolation: "worktree" }');
  expect((await readPlan(ctx, await propose(body))).warnings.join()).toContain("submodule lib is empty");
  expect((await log((await run(body)).id)).join()).toMatch(/lib is empty.*task 0: .*files are kept in/);
});

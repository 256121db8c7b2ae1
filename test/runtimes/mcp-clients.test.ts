import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { handleTrpc } from "@/server/api/handle-trpc";
import { handleMcp } from "@/server/api/mcp-http";
import { OUTSIDE_RUNTIMES } from "@/server/core/agents/runtimes";
import { startProcessTree } from "@/server/platform/process-tree";
import { runWork } from "@/server/runs/run-work";
import { callOpenCode } from "@/server/runtimes/opencode-api";
import { ownerActor } from "@/server/team/owner";
import { createToken } from "@/server/team/tokens";
import { approveWork, declineWork } from "@/server/work/decide";
import { loopbackServer } from "@/test/support/loopback-server";
import { callTool } from "@/test/support/model-server";
import { script } from "@/test/support/runs";
import { isReport } from "@/test/support/sessions";
import { connectToMuster, DIALECTS, openCodeConfig, setUpRuntime } from "./dialects";
import { programFile } from "./install-programs";

const ASK = "Run a workflow";
const INPUT = { script: script(`return agent("Find a spice");`) };

const PROPOSALS = {
  claude: callTool("mcp__muster__workflow_propose", INPUT),
  codex: { toolCalls: [{ name: "workflow_propose", namespace: "mcp__muster", input: INPUT }] },
  opencode: callTool("execute", {
    code: `return await tools.muster.workflow_propose(${JSON.stringify(INPUT)});`,
  }),
};

const respondAs = (runtime: string) => (request) => {
  if (request.prompt === "Find a spice") return "saffron";
  const said = (pattern: RegExp) => request.messages.filter(({ text }) => pattern.test(text)).length;
  const isOpen = said(new RegExp(`^"?${ASK}`)) > said(/awaiting.approval/) && request.tools.length > 0;
  // OpenCode does not wait for a server's tools before its first model call, so this may take several tries.
  return isOpen ? sleep(300, PROPOSALS[runtime]) : "Done.";
};

/** Starts a program as a person would, in the project. It ends with the test, and so does all that it started. */
async function startAsPerson({ ctx, directory, variables, model }, runtime: string, args: string[]) {
  const own = Object.entries(variables).filter(([name]) => !name.startsWith("MUSTER_"));
  const tree = await startProcessTree(ctx.env, {
    argv: [programFile(runtime), ...args],
    variables: { ...Object.fromEntries(own), ANTHROPIC_BASE_URL: model.url.replace(/\/v1$/, "") },
    directory,
    jobId: "person",
  });
  onTestFinished(() => tree.end());
  let output = "";
  for (const stream of [tree.child.stdout, tree.child.stderr]) stream.on("data", (text) => (output += text));
  tree.child.stdin.end();
  return { ...tree, output: () => output };
}

describe.each(OUTSIDE_RUNTIMES)("%s", (runtime) => {
  test("proposes a workflow through muster mcp, and is told to wait for it", async () => {
    const bench = await setUpRuntime(runtime, respondAs(runtime));
    connectToMuster(runtime, bench, { config: openCodeConfig(bench) });
    const model = DIALECTS[runtime].model.split("/")[1];
    const provider = `model_providers.scripted={name="scripted",base_url="${bench.model.url}"}`;
    const args = {
      claude: ["--print", ASK, `--model=${model}`, "--allowedTools=mcp__muster"],
      codex: ["exec", ASK, "--model", model, "-c", provider, "-c", "model_provider=scripted"],
      // This server is registered nowhere, so no report can reach it.
      opencode: ["run", "--standalone", ASK],
    };
    const program = await startAsPerson(bench, runtime, args[runtime]);
    expect(await program.exitCode, program.output()).toBe(0);

    const runs = await bench.ctx.db.run.findMany();
    expect(runs, program.output()).toMatchObject([
      { workflow: "demo", status: "awaiting-approval", sessionId: null },
    ]);
    const { output } = bench.model.requests
      .findLast(({ toolResults }) => toolResults.length > 0)
      .toolResults.at(-1);
    expect(output).toContain(runs[0].id);
    expect(output).toContain("Call workflow_wait");
  });
});

describe("opencode as a service", () => {
  async function startService(bench) {
    const registration = path.join(bench.variables.HOME, ".local/state/opencode/service.json");
    fs.rmSync(registration, { force: true });
    const service = await serve(bench, "--service");
    return connect(bench, service, JSON.parse(fs.readFileSync(registration, "utf8")));
  }

  async function serve(bench, ...more: string[]) {
    const server = await startAsPerson(bench, "opencode", [
      "serve",
      ...more,
      "--hostname",
      "127.0.0.1",
      "--port",
      "0",
    ]);
    await expect.poll(server.output).toContain("listening");
    return server;
  }

  async function connect(bench, service, address) {
    const call = async (route: string, body?: object) => (await callOpenCode(address, route, body))?.data;
    const servers = () => call(`GET /mcp?location[directory]=${encodeURIComponent(bench.directory)}`);
    await expect.poll(async () => JSON.stringify(await servers())).toContain('"connected"');
    return {
      end: service.end,
      open: async () =>
        (await call("POST /session", { title: "Chat", location: { directory: bench.directory } })).id,
      async say(id: string, text: string) {
        await call(`POST /session/${id}/prompt`, { text });
        await call(`POST /experimental/session/${id}/wait`);
      },
    };
  }

  /** Muster's two endpoints, without the start-up time of Next.js. */
  async function serveMuster({ ctx }) {
    const { url } = await loopbackServer(async (incoming, outgoing) => {
      const { method, headers } = incoming;
      const body = method === "POST" ? Buffer.concat(await incoming.toArray()) : undefined;
      const handle = incoming.url.startsWith("/api/mcp") ? handleMcp : handleTrpc;
      const response = await handle(ctx, new Request(url + incoming.url, { method, headers, body }));
      outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text());
    });
    const { token } = await createToken({ ...ctx, actor: await ownerActor(ctx) }, { role: "member" });
    return { args: ["--server", url], variables: { MUSTER_TOKEN: token } };
  }

  const dueReports = ({ ctx }) => ctx.db.outsideReport.count({ where: { textJson: { not: null } } });
  const newestRun = ({ ctx }) => ctx.db.run.findFirstOrThrow({ orderBy: { createdAt: "desc" } });
  const reportsIn = ({ messages }) =>
    messages.filter(({ text }) => text.includes("<muster-report>")).map(({ text }) => text);

  test("is woken by a result once, even if it is posted twice, and not by a plan that was declined", async () => {
    // With no worker, `muster mcp` has to do the work, though nobody waits for it.
    const bench = await setUpRuntime("opencode", respondAs("opencode"), { worker: false });
    const { ctx, model } = bench;
    connectToMuster("opencode", bench, { config: openCodeConfig(bench) });
    const service = await startService(bench);
    const session = await service.open();
    await service.say(session, ASK);
    expect(model.requests.at(-1).toolResults.at(-1).output).toContain("its report arrives in this session");
    const first = await newestRun(bench);
    await approveWork(ctx, runWork, first);
    await expect.poll(() => model.requests.filter(isReport)).toHaveLength(1);
    await expect.poll(() => dueReports(bench)).toBe(0);

    // As after a crash between posting a report and noting that.
    await ctx.db.outsideReport.updateMany({ data: { textJson: JSON.stringify("Once more") } });
    await expect.poll(() => dueReports(bench)).toBe(0);
    await service.say(session, ASK);
    await declineWork(ctx, runWork, await newestRun(bench));
    await expect.poll(() => dueReports(bench)).toBe(0);
    const callsBefore = model.requests.length;
    await service.say(session, "Any news?");

    expect(model.requests.filter(isReport)).toHaveLength(1);
    expect(model.requests.slice(callsBefore).map(reportsIn)).toEqual([
      [expect.stringContaining("saffron"), expect.stringContaining("eclined")],
    ]);
  });

  test("gets a report from a team's server that came while it was closed", async () => {
    const bench = await setUpRuntime("opencode", respondAs("opencode"));
    connectToMuster("opencode", bench, { config: openCodeConfig(bench), ...(await serveMuster(bench)) });
    const service = await startService(bench);
    await service.say(await service.open(), ASK);
    await service.end();
    const { id } = await approveWork(bench.ctx, runWork, await newestRun(bench));
    await bench.finish(id);
    expect(await dueReports(bench)).toBe(1);

    await startService(bench);
    await expect
      .poll(() => bench.model.requests.filter(isReport).map(reportsIn))
      .toEqual([[expect.stringContaining("saffron")]]);
    await expect.poll(() => dueReports(bench)).toBe(0);
  });

  test("is reached on a server that the person started and named", async () => {
    const password = "the-password-of-this-test";
    const bench = await setUpRuntime("opencode", respondAs("opencode"), {
      variables: { OPENCODE_PASSWORD: password },
    });
    const server = await serve(bench);
    const [url] = /http:\S+/.exec(server.output());
    const variables = { MUSTER_OPENCODE_URL: url, OPENCODE_PASSWORD: password };
    connectToMuster("opencode", bench, { config: openCodeConfig(bench), variables });
    const service = await connect(bench, server, { url, password });
    await service.say(await service.open(), ASK);
    await approveWork(bench.ctx, runWork, await newestRun(bench));

    await expect.poll(() => bench.model.requests.filter(isReport)).toHaveLength(1);
  });
});

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { describe, expect, it, onTestFinished } from "vitest";
import { handleMcp } from "@/server/api/mcp-http";
import { projectForFolder } from "@/server/projects/add-project";
import { runWork } from "@/server/runs/run-work";
import { ownerActor } from "@/server/team/owner";
import { createToken } from "@/server/team/tokens";
import { approveWork } from "@/server/work/decide";
import { MUSTER } from "@/test/support/cli";
import { startServer } from "@/test/support/dashboard";
import { silence } from "@/test/support/model-server";
import { echo, fanOut, script, setUpRuns } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";
import { bearer } from "@/test/support/team";
import { startWorker } from "@/worker/start-worker";

const TOOL_NAMES = [
  "check",
  "propose",
  "status",
  "wait",
  "result",
  "stop",
  "resume",
  "save",
  "list",
  "measure",
  "failures",
  "baseline",
  "compare",
  "leaderboard",
];

async function connect(transport) {
  const client = new Client({ name: "test", version: "1" });
  // Anything on standard output that is not protocol arrives here.
  const errors: Error[] = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(transport);
  onTestFinished(() => client.close());

  async function tool(name: string, input: object = {}) {
    const answer = await client.callTool({ name: `workflow_${name}`, arguments: input });
    return { text: answer.content[0].text, data: answer.structuredContent, isError: answer.isError };
  }
  async function waitForEnd(id: string) {
    const { data } = await tool("wait", { id });
    return /awaiting|running/.test(data.status) ? waitForEnd(id) : data;
  }
  return { client, tool, waitForEnd, errors };
}

function overStdio(cwd: string, env: object, ...args: string[]) {
  return connect(
    new StdioClientTransport({ command: process.execPath, args: [MUSTER, "mcp", ...args], cwd, env }),
  );
}

async function tokenFor(ctx, role: string) {
  return (await createToken({ ...ctx, actor: await ownerActor(ctx) }, { role })).token;
}

/** The real handler, without the start-up time of Next.js. */
async function overHandler(ctx, role: string, query = "") {
  return connect(
    new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:4780/api/mcp${query}`), {
      requestInit: { headers: bearer(await tokenFor(ctx, role)) },
      fetch: (url, init) => handleMcp(ctx, new Request(url, init)),
    }),
  );
}

describe("muster mcp", () => {
  it("does the work that it waits for, and hands back what is unfinished when its client leaves", async () => {
    let isStuck = false;
    const respond = (request) => (isStuck && request.prompt === "task 1" ? silence() : echo(request));
    const { ctx, directory, variables, read, finish, timesAsked } = await setUpRuns({
      respond,
      worker: false,
    });
    const { client, tool, waitForEnd, errors } = await overStdio(directory, variables);

    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(TOOL_NAMES.map((name) => `workflow_${name}`)),
    );
    expect(tools.every((entry) => entry._meta["anthropic/alwaysLoad"])).toBe(true);
    expect(tools.find(({ name }) => name === "workflow_stop").annotations.readOnlyHint).toBe(false);
    expect(client.getInstructions()).toContain(variables.MUSTER_MODEL);

    const { id } = (await tool("propose", { script: script('console.log("noise"); return agent("hi");') }))
      .data;
    const ending = waitForEnd(id);
    await approveWork(ctx, runWork, { id });
    expect(await ending).toMatchObject({ id, status: "completed", agents: { answered: 1 } });
    const status = await tool("status", { id });
    expect(status.data.text).toBe(status.text);
    expect(status.text).toContain("re: hi");
    expect((await tool("result", { id })).data).toMatchObject({ text: '"re: hi"', nextOffset: null });

    isStuck = true;
    const second = (await tool("propose", { script: script(fanOut(2)) })).data.id;
    await approveWork(ctx, runWork, { id: second });
    tool("wait", { id: second }).catch(() => {});
    await expect
      .poll(async () => [(await read(second)).agents.answered, timesAsked("task 1")])
      .toEqual([1, 1]);
    expect(errors).toEqual([]);
    await client.close();
    expect(await ctx.db.job.findUnique({ where: { id: second } })).toMatchObject({
      state: "ready",
      holder: null,
    });

    isStuck = false;
    onTestFinished((await startWorker(ctx)).drain);
    expect((await finish(second)).result).toEqual(["re: task 0", "re: task 1"]);
    expect(timesAsked("task 0")).toBe(1);
  });
});

describe("/api/mcp", () => {
  it("is driven by a client over HTTP, and by one through muster mcp --server", async () => {
    const { ctx, directory, variables } = await setUpRuns({ worker: false });
    const server = await startServer({ variables });
    const token = await tokenFor(ctx, "member");
    const url = new URL(`${server.url}/api/mcp`);
    const direct = await connect(
      new StreamableHTTPClientTransport(url, { requestInit: { headers: bearer(token) } }),
    );
    const teammate = { PATH: variables.PATH, HOME: variables.HOME, MUSTER_TOKEN: token };
    const relayed = await overStdio(directory, teammate, "--server", server.url);

    for (const { tool, waitForEnd, errors } of [direct, relayed]) {
      const { data } = await tool("propose", { script: script(fanOut(2)) });
      expect(data).toMatchObject({ status: "awaiting-approval", url: `${server.url}/runs/${data.id}` });
      await approveWork(ctx, runWork, { id: data.id });
      expect(await waitForEnd(data.id)).toMatchObject({ status: "completed", agents: { answered: 2 } });
      expect(errors).toEqual([]);
    }

    await server.kill();
    await expect(relayed.tool("list")).rejects.toThrow("did not take the request");
  });

  it("needs a token, and has only that token's role", async () => {
    const { ctx, propose } = await setUpRuns({ worker: false });
    for (const headers of [{}, bearer("muster_wrong")]) {
      const response = await handleMcp(
        ctx,
        new Request("http://127.0.0.1/api/mcp", { method: "POST", headers }),
      );
      expect(response.status).toBe(401);
    }

    const { id } = await propose("");
    const { tool } = await overHandler(ctx, "viewer");
    expect((await tool("status", { id })).data.status).toBe("awaiting-approval");
    for (const name of ["propose", "stop", "resume", "save"]) {
      const input = name === "propose" ? { script: script("") } : { id };
      expect(await tool(name, input)).toMatchObject({
        isError: true,
        data: { error: { code: "forbidden" } },
      });
    }
  });

  it("says which arguments had no effect, but adds nothing to what it reads", async () => {
    const { ctx, project } = await setUpRuns({ worker: false });
    const { tool } = await overHandler(ctx, "member");
    const input = { script: script(""), project: project.slug, worktree: false, unused: null };

    expect((await tool("propose", input)).text).not.toContain("no effect");
    const { text, data } = await tool("propose", { ...input, maxCost: 1 });
    expect(text).toContain('These arguments had no effect: ["maxCost"]. This tool takes script, name,');
    expect(data.status).toBe("awaiting-approval");
    expect((await tool("status", { id: data.id, verbose: true })).text).not.toContain("no effect");
  });

  it("takes the project from the address, the argument or the id, and otherwise lists the choices", async () => {
    const { ctx, project, propose } = await setUpRuns({ worker: false });
    const files = { ".claude/workflows/a.js": script("", { name: "theirs" }) };
    const other = await projectForFolder(ctx, scratchRepository(files), true);
    const { id } = await propose("");

    const open = await overHandler(ctx, "member");
    const unsure = await open.tool("list");
    expect(unsure.isError).toBe(true);
    for (const { slug } of [project, other]) expect(unsure.text).toContain(slug);
    expect((await open.tool("list", { project: other.slug })).text).toContain('"theirs"');
    expect((await open.tool("list", { project: "nothing" })).text).toContain('no project "nothing"');
    expect((await open.tool("status", { id })).data.projectId).toBe(project.id);

    const fixed = await overHandler(ctx, "member", `?project=${other.slug}`);
    expect((await fixed.tool("list", { project: project.slug })).text).toContain('"theirs"');
    expect((await fixed.tool("stop", { id })).text).toContain("another project");
  });
});

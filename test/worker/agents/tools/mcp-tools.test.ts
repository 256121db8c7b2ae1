import path from "node:path";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { describe, expect, it, onTestFinished } from "vitest";
import { commandPlatform, sleeper, testWorkspace, toolControl } from "@/test/support/commands";
import { loopbackServer } from "@/test/support/loopback-server";
import { behindProxy, startProxy } from "@/test/support/proxy";
import { scratchFolder } from "@/test/support/scratch";
import { connectMcpServers } from "@/worker/agents/tools/mcp-tools";
import { demoServer } from "./fixtures/demo-server.mjs";

const program = (name, command, ...args) => ({ name, command, args, env: {} });
const demo = (...args) =>
  program(
    "demo",
    process.execPath,
    path.join(import.meta.dirname, "fixtures/demo-server.mjs"),
    "--stdio",
    ...args,
  );

async function connect(configs, { grants, signal, variables } = {}) {
  const platform = commandPlatform({ SITE_TOKEN: "token", OPENAI_API_KEY: "model-key", ...variables });
  const connection = await connectMcpServers(
    platform,
    configs,
    testWorkspace(scratchFolder(), grants),
    signal,
  );
  onTestFinished(connection.close);
  const call = (start, input = {}) =>
    connection.tools.find(({ name }) => name.startsWith(`mcp__demo__${start}`)).execute(input, toolControl());
  return { ...connection, call };
}

describe("connectMcpServers", () => {
  it("gives a local server's tools, and ends the server with all that it started", async () => {
    const sleep = sleeper();
    const env = { TOKEN: "${SITE_TOKEN}", MODE: "${ABSENT:-plain}", HIDDEN: "${MUSTER_HOME:-}" };
    const { tools, warnings, call, close } = await connect([{ ...demo(sleep.command), env }]);
    expect(warnings).toEqual([]);
    expect(tools.map(({ name }) => name)).toEqual([
      "mcp__demo__repeat",
      expect.stringMatching(/^mcp__demo__read_variables_\w{6}$/),
      "mcp__demo__crash",
    ]);
    expect(await call("repeat", { text: "é", times: 2 })).toEqual({ output: "éé", isError: false });
    expect((await call("repeat", { text: "x", times: 500_000 })).output.length).toBeLessThan(30_200);
    expect(await call("repeat", {})).toMatchObject({ isError: true });

    const { output } = await call("read");
    expect(JSON.parse(output)).toMatchObject({
      TOKEN: "token",
      MODE: "plain",
      HIDDEN: "",
      AGENT_COMMAND: "1",
    });
    expect(output).not.toMatch(/model-key|MUSTER_|SITE_TOKEN/);
    await expect.poll(sleep.running).toBe(1);
    await close();
    expect(sleep.running()).toBe(0);
  });

  it("warns about each server that cannot start, and reports one that dies later as a tool error", async () => {
    const { warnings, call } = await connect([
      program("absent", "no-such-program"),
      program("broken", "sh", "-c", "echo bad flag >&2; exit 1"),
      program("greedy", "echo", "${OPENAI_API_KEY}"),
      program("unset", "echo", "${ABSENT}"),
      demo(),
    ]);
    expect(warnings).toEqual([
      expect.stringMatching(/"absent".*not found/),
      expect.stringMatching(/"broken".*bad flag/),
      expect.stringMatching(/"greedy".*OPENAI_API_KEY is kept from agents/),
      expect.stringMatching(/"unset".*ABSENT is not set/),
    ]);
    expect(await call("crash")).toMatchObject({ isError: true });
    expect(await call("repeat", { text: "x", times: 1 })).toMatchObject({ isError: true });
  });

  it("stops waiting for a silent server when asked, and ends it", async () => {
    const [sleep, stop] = [sleeper(), new AbortController()];
    const connecting = connect([program("silent", ...sleep.command.split(" "))], { signal: stop.signal });
    await expect.poll(sleep.running).toBe(1);
    stop.abort();
    expect([(await connecting).warnings.length, sleep.running()]).toEqual([1, 0]);
  });

  it("calls an HTTP server with its headers, also through a proxy, unless the network is off", async () => {
    const { url } = await loopbackServer(async (request, response) => {
      if (request.headers.authorization !== "Bearer token") return response.writeHead(403).end();
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
      await demoServer().connect(transport);
      await transport.handleRequest(request, response);
    });
    const configs = [{ name: "demo", url, headers: { Authorization: "Bearer ${SITE_TOKEN}" } }];
    expect((await (await connect(configs)).call("repeat", { text: "a", times: 3 })).output).toBe("aaa");
    const variables = { HTTP_PROXY: (await startProxy()).url };
    const far = await connect([{ ...configs[0], url: behindProxy(url) }], { variables });
    expect((await far.call("repeat", { text: "b", times: 2 })).output).toBe("bb");
    const offline = await connect(configs, { grants: { network: false } });
    expect(offline).toMatchObject({ tools: [], warnings: [expect.stringContaining("turned off")] });
  });
});

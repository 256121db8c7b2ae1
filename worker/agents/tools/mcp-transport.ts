import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { MusterError } from "@/server/core/errors";
import { isModelSetting } from "@/server/models/providers";
import type { BoundedText } from "@/server/platform/bounded-text";
import { agentVariables, isMusterSetting } from "@/server/platform/command-variables";
import type { Environment, Variables } from "@/server/platform/environment";
import { type ProcessTree, startProcessTree } from "@/server/platform/process-tree";
import { proxiedFetch } from "@/server/platform/proxies";
import type { McpServerConfig } from "@/server/projects/mcp-config";
import type { Workspace } from "@/worker/agents/agent-job";

/** A browser with a window needs these, and unlike a command it runs outside the sandbox. */
const DISPLAY_VARIABLES = ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"];

/** A local server starts in `directory`. `agentFolder` is where agents work, when that is elsewhere. */
export type ServerPlace = Workspace & { agentFolder?: string };

/** `complaints` collects what a local server writes to its standard error. */
export function createTransport(
  env: Environment,
  config: McpServerConfig,
  { directory, agentFolder = directory, grants, jobId, artifacts }: ServerPlace,
  complaints: BoundedText,
): Transport {
  const project = { CLAUDE_PROJECT_DIR: directory, ...(artifacts && { MUSTER_ARTIFACTS: artifacts }) };
  const known = { ...env.variables, MUSTER_ARTIFACTS: undefined, MUSTER_WORKSPACE: agentFolder, ...project };
  const expand = (text: string): string => expandVariables(text, known, grants.variables);
  const expandAll = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expand(value)]));

  if ("command" in config) {
    const argv = [config.command, ...config.args].map(expand);
    const inherited = agentVariables(env, { variables: [...grants.variables, ...DISPLAY_VARIABLES] });
    const variables = { ...inherited, ...project, ...expandAll(config.env) };
    return new ProgramTransport(
      () => startProcessTree(env, { argv, directory, variables, jobId }),
      complaints,
    );
  }
  if (!grants.network) throw new MusterError("forbidden", "the network is turned off for this project");
  const url = new URL(expand(config.url));
  const options = { fetch: proxiedFetch(env.variables), requestInit: { headers: expandAll(config.headers) } };
  if (config.transport !== "sse") return new StreamableHTTPClientTransport(url, options);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- for servers that speak nothing newer
  return new SSEClientTransport(url, options);
}

function expandVariables(text: string, known: Variables, granted: string[]): string {
  return text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_whole, name: string, fallback: string | undefined) => {
    const isOwn = isMusterSetting(name) && name !== "MUSTER_ARTIFACTS" && name !== "MUSTER_WORKSPACE";
    const isWithheld = isOwn || (isModelSetting(name) && !granted.includes(name));
    const value = isWithheld ? undefined : known[name];
    if (value) return value;
    if (fallback !== undefined || value === "") return fallback ?? "";
    const cause = isWithheld ? "is kept from agents (a project can grant a model key by name)" : "is not set";
    throw new MusterError("not-configured", `the variable ${name} ${cause}`);
  });
}

/** The SDK's own stdio transport ends only the first process, and not even that when the worker is killed. */
class ProgramTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  private tree: Promise<ProcessTree> | undefined;
  private readonly buffer = new ReadBuffer();

  constructor(
    private readonly launch: () => Promise<ProcessTree>,
    private readonly complaints: BoundedText,
  ) {}

  async start(): Promise<void> {
    this.tree = this.launch();
    const { child, exitCode } = await this.tree;
    child.stdout.on("data", (chunk: Buffer) => this.receive(chunk));
    child.stderr.setEncoding("utf8").on("data", (text: string) => this.complaints.append(text));
    // Writing to a server that has exited fails; its exit is what gets reported.
    child.stdin.on("error", () => undefined);
    child.on("close", () => this.onclose?.());
    void exitCode.then(() => this.close());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    (await this.tree)?.child.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    const tree = await this.tree?.catch(() => undefined);
    tree?.child.stdin.end();
    await tree?.end();
  }

  private receive(chunk: Buffer): void {
    try {
      this.buffer.append(chunk);
    } catch {
      this.complaints.append("It sent a message of over 10 MB.");
      void this.close();
    }
    while (true) {
      try {
        const message = this.buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Many servers also log to standard output. The buffer has dropped that line.
      }
    }
  }
}

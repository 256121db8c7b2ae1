import { allowsMcpTool, type ToolLimits } from "@/server/definitions/workflows/profile-tools";
import type { McpServerConfig } from "@/server/projects/mcp-config";
import type { AgentTool, Workspace } from "@/worker/agents/agent-job";
import { connectMcpServers, type McpTool, type McpTools } from "@/worker/agents/tools/mcp-tools";
import type { DriveState } from "./drive-state";

/** A run's MCP servers. Shared ones start with the first agent, and a `perAgent` one lasts as long as its agent. */
export class RunMcpServers {
  private readonly closing = new AbortController();
  private shared?: Promise<McpTools>;
  /** What each `perAgent` server offered, so that none starts again for an agent that may use nothing of it. */
  private readonly offered = new Map<string, McpTool["origin"][]>();

  constructor(
    private readonly state: DriveState,
    private readonly runWorkspace: Workspace,
  ) {}

  /** Gives `work` the tools that the agent's profile allows. */
  async withTools<Result>(
    agent: { workspace: Workspace; limits: ToolLimits; signal: AbortSignal },
    work: (tools: AgentTool[]) => Promise<Result>,
  ): Promise<Result> {
    const { platform, settings, log } = this.state;
    const { workspace, limits, signal } = agent;
    const isWanted = ({ name, perAgent }: McpServerConfig): boolean =>
      perAgent === true && (this.offered.get(name)?.some((tool) => allowsMcpTool(limits, tool)) ?? true);
    const sharedServers = settings.mcpServers.filter(({ perAgent }) => !perAgent);
    const [shared, own] = await Promise.all([
      (this.shared ??= connectMcpServers(
        platform,
        sharedServers,
        this.startIn(this.runWorkspace),
        this.closing.signal,
      )),
      connectMcpServers(platform, settings.mcpServers.filter(isWanted), this.startIn(workspace), signal),
    ]);
    try {
      const warnings = [...settings.mcpWarnings, ...shared.warnings, ...own.warnings];
      if (!signal.aborted) for (const warning of warnings) log.warnOnce(warning);
      this.remember(own.tools.map(({ origin }) => origin));
      return await work(
        [...shared.tools, ...own.tools].filter(({ origin }) => allowsMcpTool(limits, origin)),
      );
    } finally {
      await own.close();
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    await (await this.shared)?.close();
  }

  /** A command such as `node server.js` or `npx tool` would otherwise start a ref's own code, with no sandbox. */
  private startIn(workspace: Workspace): Workspace {
    const { settings, definitions } = this.state;
    return settings.ref ? { ...workspace, directory: definitions } : workspace;
  }

  private remember(origins: McpTool["origin"][]): void {
    for (const server of new Set(origins.map((origin) => origin.server))) {
      this.offered.set(
        server,
        origins.filter((origin) => origin.server === server),
      );
    }
  }
}

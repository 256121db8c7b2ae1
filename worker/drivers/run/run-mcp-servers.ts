import { allowsMcpTool, type ToolLimits } from "@/server/definitions/workflows/profile-tools";
import type { McpServerConfig } from "@/server/projects/mcp-config";
import type { AgentTool, Workspace } from "@/worker/agents/agent-job";
import { connectMcpServers, type McpTool, type McpTools } from "@/worker/agents/tools/mcp-tools";
import type { ServerPlace } from "@/worker/agents/tools/mcp-transport";
import type { DriveState } from "./drive-state";
import { startsBrowser } from "@/server/projects/browser-servers";

interface Loan {
  servers: Promise<McpTools>;
  isOut: boolean;
}

/**
 * A run's MCP servers. Shared ones start with the first agent, and a `perAgent` one lasts as long as its agent. A
 * browser is lent to one agent at a time, so a later agent finds it signed in, and a parallel one gets another.
 */
export class RunMcpServers {
  private readonly closing = new AbortController();
  private shared?: Promise<McpTools>;
  private readonly browsers: Loan[] = [];
  /** What each server that is not shared offered, so that none starts again for an agent that may use nothing of it. */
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
      perAgent === true && this.mayUse(name, limits);
    const sharedServers = settings.mcpServers.filter((server) => !server.perAgent && !isLent(server));
    const loan = this.lendBrowsers(limits);
    const [shared, lent, own] = await Promise.all([
      (this.shared ??= connectMcpServers(
        platform,
        sharedServers,
        this.startIn(this.runWorkspace),
        this.closing.signal,
      )),
      loan?.servers,
      connectMcpServers(platform, settings.mcpServers.filter(isWanted), this.startIn(workspace), signal),
    ]);
    try {
      const warnings = [
        ...settings.mcpWarnings,
        ...shared.warnings,
        ...(lent?.warnings ?? []),
        ...own.warnings,
      ];
      if (!signal.aborted) for (const warning of warnings) log.warnOnce(warning);
      const added = [...(lent?.tools ?? []), ...own.tools];
      this.remember(added.map(({ origin }) => origin));
      return await work([...shared.tools, ...added].filter(({ origin }) => allowsMcpTool(limits, origin)));
    } finally {
      if (loan) loan.isOut = false;
      await own.close();
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    const started = [this.shared, ...this.browsers.map(({ servers }) => servers)];
    await Promise.all(started.map(async (servers) => (await servers)?.close()));
  }

  private lendBrowsers(limits: ToolLimits): Loan | null {
    const { platform, settings } = this.state;
    const configs = settings.mcpServers.filter(isLent);
    if (!configs.some(({ name }) => this.mayUse(name, limits))) return null;
    const loan = this.browsers.find(({ isOut }) => !isOut) ?? {
      servers: connectMcpServers(platform, configs, this.startIn(this.runWorkspace), this.closing.signal),
      isOut: false,
    };
    if (!this.browsers.includes(loan)) this.browsers.push(loan);
    loan.isOut = true;
    return loan;
  }

  private mayUse(server: string, limits: ToolLimits): boolean {
    return this.offered.get(server)?.some((tool) => allowsMcpTool(limits, tool)) ?? true;
  }

  /** A command such as `node server.js` or `npx tool` would otherwise start a ref's own code, with no sandbox. */
  private startIn(workspace: Workspace): ServerPlace {
    const { settings, definitions } = this.state;
    return settings.ref
      ? { ...workspace, directory: definitions, agentFolder: workspace.directory }
      : workspace;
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

function isLent(server: McpServerConfig): boolean {
  return server.perAgent === undefined && startsBrowser(server);
}

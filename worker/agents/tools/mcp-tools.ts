import { errorMessage } from "@/server/core/errors";
import type { Platform } from "@/server/platform/platform";
import type { McpServerConfig } from "@/server/projects/mcp-config";
import type { AgentTool } from "@/worker/agents/agent-job";
import { keepsProfile, withoutProfile } from "@/server/projects/browser-servers";
import type { ServerPlace } from "./mcp-transport";

export interface McpTool extends AgentTool {
  /** The names as the project and the server give them, which a profile's rules refer to. */
  origin: { server: string; tool: string };
}

export interface McpTools {
  tools: McpTool[];
  /** One for each server that could not be used. */
  warnings: string[];
  /** Resolves when the servers' processes are gone. */
  close(): Promise<void>;
}

/** The browser profiles that a server of this process has, by folder and server. */
const takenProfiles = new Set<string>();

/** Starts or connects to the servers of an approved plan. `signal` cuts the wait for slow ones short. */
export async function connectMcpServers(
  { env }: Pick<Platform, "env">,
  configs: McpServerConfig[],
  workspace: ServerPlace,
  signal?: AbortSignal,
): Promise<McpTools> {
  const taken: string[] = [];
  const withFreeProfile = (config: McpServerConfig): McpServerConfig => {
    if (!keepsProfile(config)) return config;
    const profile = JSON.stringify([workspace.directory, config.name]);
    if (takenProfiles.has(profile)) return withoutProfile(config);
    takenProfiles.add(profile);
    taken.push(profile);
    return config;
  };
  const outcomes = await Promise.all(
    configs.map(withFreeProfile).map(async (config) => {
      const { connectServer } = await import("./mcp-connection");
      return connectServer(env, config, workspace, signal).catch(
        (error: unknown) => `Agents do without the MCP server "${config.name}": ${errorMessage(error)}`,
      );
    }),
  );
  const connections = outcomes.filter((outcome) => typeof outcome !== "string");
  // Providers refuse a request that names one tool twice.
  const byName = new Map(connections.flatMap(({ tools }) => tools).map((tool) => [tool.name, tool]));
  return {
    tools: [...byName.values()],
    warnings: outcomes.filter((outcome) => typeof outcome === "string"),
    close: async () => {
      await Promise.all(connections.map((connection) => connection.close()));
      for (const profile of taken.splice(0)) takenProfiles.delete(profile);
    },
  };
}

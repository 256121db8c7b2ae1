import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CallToolRequestSchema, ListToolsRequestSchema, type Tool } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { Platform } from "@/server/platform/platform";
import { workflowInstructions } from "@/server/workflow-tools/instructions";
import {
  type ToolOutcome,
  toRefusal,
  WORKFLOW_TOOLS,
  type WorkflowTool,
} from "@/server/workflow-tools/workflow-tools";

/** Of the tools' interface, to which things are only ever added. */
const VERSION = "1.0.0";

export interface McpHost {
  call(
    name: string,
    input: Record<string, unknown>,
    signal: AbortSignal,
    meta?: Record<string, unknown>,
  ): Promise<ToolOutcome>;
  /** Arguments that the host reads itself, and that every tool therefore takes. */
  sharedArguments?: Tool["inputSchema"]["properties"];
}

/** The workflow tools and their instructions, for either transport. */
export async function createMcpServer(platform: Platform, host: McpHost): Promise<McpServer> {
  const instructions = await workflowInstructions(platform, { audience: "mcp" });
  const mcp = new McpServer(
    { name: "muster", title: "Muster", version: VERSION },
    { instructions, capabilities: { tools: {} } },
  );
  // The tools check their own input, so that a session and a client are refused in the same words.
  mcp.server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: WORKFLOW_TOOLS.map((tool) => describeTool(tool, host)),
  }));
  mcp.server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
    const {
      text,
      data,
      images = [],
      isError,
    } = await host
      .call(params.name, params.arguments ?? {}, signal, params._meta)
      .catch((error: unknown) => toRefusal(platform, error));
    // Given structured content, Claude Code shows its model nothing else. A refusal's is whole without the text.
    const structuredContent = data && { ...(!isError && { text }), ...data };
    const shown = images.map(({ mediaType, data }) => ({ type: "image", mimeType: mediaType, data }));
    return { content: [{ type: "text", text }, ...shown], structuredContent, isError };
  });
  return mcp;
}

function describeTool({ name, title, description, effect, input }: WorkflowTool, host: McpHost): Tool {
  const { properties, required } = z.toJSONSchema(input, { io: "input" }) as Tool["inputSchema"];
  return {
    name,
    title,
    description,
    inputSchema: { type: "object", properties: { ...properties, ...host.sharedArguments }, required },
    annotations: {
      title,
      readOnlyHint: effect === "reads",
      destructiveHint: effect === "changes",
      openWorldHint: false,
    },
    // Claude Code otherwise hides a server's tools behind a search.
    _meta: { "anthropic/alwaysLoad": true },
  };
}

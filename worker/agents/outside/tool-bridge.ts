import { randomUUID } from "node:crypto";
import http from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Json } from "@/server/core/json";
import { closeServer, listen } from "@/server/platform/listen";
import type { AgentTool, ToolResult } from "@/worker/agents/agent-job";

export interface ToolBridge {
  url: string;
  headers: Record<string, string>;
  close(): Promise<void>;
}

type CallTool = (name: string, input: Json) => Promise<ToolResult>;

/** Serves one agent's tools to its program, over MCP on loopback, to whoever has the bridge's own token. */
export async function openToolBridge(tools: AgentTool[], call: CallTool): Promise<ToolBridge> {
  const authorization = `Bearer ${randomUUID()}`;
  const server = http.createServer({ requestTimeout: 0 }, (request, response) => {
    if (request.headers.authorization !== authorization) response.writeHead(403).end();
    else if (request.method !== "POST") response.writeHead(405).end();
    else serve(tools, call, request, response).catch(() => response.destroy());
  });
  const port = await listen(server, { host: "127.0.0.1", port: 0 });
  return {
    url: `http://127.0.0.1:${port}/mcp`,
    headers: { authorization },
    close: () => closeServer(server),
  };
}

async function serve(
  tools: AgentTool[],
  call: CallTool,
  request: http.IncomingMessage,
  response: http.ServerResponse,
): Promise<void> {
  const { server } = new McpServer({ name: "muster", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: tools.map(({ name, description, parameters }) => ({
      name,
      description,
      inputSchema: { ...parameters, type: "object" as const },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const { output, isError, images = [] } = await call(params.name, (params.arguments ?? {}) as Json);
    const shown = images.map(({ mediaType, data }) => ({ type: "image", mimeType: mediaType, data }));
    return { content: [{ type: "text", text: output }, ...shown], isError };
  });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  response.once("close", () => void server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}

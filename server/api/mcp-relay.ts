import { once } from "node:events";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  ErrorCode,
  isInitializeRequest,
  isJSONRPCRequest,
  type JSONRPCMessage,
} from "@modelcontextprotocol/sdk/types.js";
import { errorMessage } from "@/server/core/errors";
import { REPORTS_TO } from "@/server/core/sessions/outside-session";
import { truncate } from "@/server/core/text/text";
import type { OpenCodeCourier } from "@/server/runtimes/opencode-courier";

/** Passes a stdio client's messages to a server's /api/mcp, whose workers do the work, until the client leaves. */
export async function relayStdio(
  remote: { server: string; token: string; projectId: string },
  leaving: AbortController,
  courier: OpenCodeCourier,
): Promise<void> {
  const left = once(leaving.signal, "abort");
  const url = new URL(`${remote.server.replace(/\/+$/, "")}/api/mcp?project=${remote.projectId}`);
  const headers = { authorization: `Bearer ${remote.token}` };
  const server = new StreamableHTTPClientTransport(url, { requestInit: { headers } });
  const client = new StdioServerTransport();

  /** A request that fails on the way is answered too, or its client would wait for ever. */
  async function forward(message: JSONRPCMessage): Promise<void> {
    try {
      if (isInitializeRequest(message)) courier.greet(message.params.clientInfo.name);
      const meta = isJSONRPCRequest(message) ? message.params?._meta : undefined;
      if (meta) meta[REPORTS_TO] = await courier.findCaller(meta);
      await server.send(message);
    } catch (error) {
      if (!isJSONRPCRequest(message) || leaving.signal.aborted) return;
      const text = `${remote.server} did not take the request: ${truncate(errorMessage(error), 500)}`;
      await client.send({
        jsonrpc: "2.0",
        id: message.id,
        error: { code: ErrorCode.InternalError, message: text },
      });
    }
  }

  client.onmessage = (message) => void forward(message);
  client.onclose = () => leaving.abort();
  server.onmessage = (message) => void client.send(message);
  await server.start();
  await client.start();
  await left;
  await server.close();
}

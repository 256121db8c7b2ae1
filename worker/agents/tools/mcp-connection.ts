import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { CallToolResult, ContentBlock, Tool } from "@modelcontextprotocol/sdk/types.js";
import { MAX_IMAGES_PER_RESULT } from "@/server/core/agents/images";
import { MAX_OUTPUT_LENGTH } from "@/server/core/agents/tool-declarations";
import { errorMessage, MusterError } from "@/server/core/errors";
import { isRecord, type JsonSchema } from "@/server/core/json";
import { truncate } from "@/server/core/text/text";
import { BoundedText } from "@/server/platform/bounded-text";
import type { Environment } from "@/server/platform/environment";
import type { McpServerConfig } from "@/server/projects/mcp-config";
import type { Workspace } from "@/worker/agents/agent-job";
import { asToolResult } from "./define-tool";
import type { McpTool } from "./mcp-tools";
import { createTransport, type ServerPlace } from "./mcp-transport";
import { readImageBlock, saveImage } from "./mcp-images";

/** Long enough for npx to fetch a server first. */
const START_TIMEOUT_MS = 60_000;
const CALL_TIMEOUT_MS = 10 * 60_000;
const MAX_TOOL_PAGES = 20;
/** The shortest limit among the model providers. */
const MAX_NAME_LENGTH = 64;

export interface McpConnection {
  tools: McpTool[];
  close(): Promise<void>;
}

export async function connectServer(
  env: Environment,
  config: McpServerConfig,
  workspace: ServerPlace,
  signal?: AbortSignal,
): Promise<McpConnection> {
  const complaints = new BoundedText(1000);
  const transport = createTransport(env, config, workspace, complaints);
  const client = new Client({ name: "muster", version: "1" });
  const close = (): Promise<void> => transport.close();
  try {
    const listed = await inTime(
      client.connect(transport).then(() => listTools(client)),
      signal,
    );
    const tools = listed.filter(({ name }) => !name.startsWith("workflow_"));
    return { tools: tools.map((tool) => agentTool(client, config.name, tool, workspace)), close };
  } catch (error) {
    await close();
    throw new MusterError("unavailable", `${errorMessage(error)}. ${complaints.toString()}`.trim());
  }
}

/** The SDK's timeout covers requests only, not the wait for an event stream to open. */
async function inTime<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  const done = new AbortController();
  const late = sleep(START_TIMEOUT_MS, null, {
    signal: AbortSignal.any([done.signal, signal ?? done.signal]),
  });
  try {
    return await Promise.race([work, late.then(() => Promise.reject(new Error("it did not start in time")))]);
  } finally {
    done.abort();
  }
}

async function listTools(client: Client): Promise<Tool[]> {
  const tools: Tool[] = [];
  if (!client.getServerCapabilities()?.tools) return tools;
  let cursor: string | undefined;
  for (let page = 0; page === 0 || (cursor && page < MAX_TOOL_PAGES); page++) {
    const listed = await client.listTools(cursor ? { cursor } : undefined);
    tools.push(...listed.tools);
    cursor = listed.nextCursor;
  }
  return tools;
}

function agentTool(client: Client, server: string, tool: Tool, { artifacts }: Workspace): McpTool {
  return {
    origin: { server, tool: tool.name },
    name: toolName(server, tool.name),
    description: truncate(tool.description ?? tool.name, 4000),
    parameters: { properties: {}, ...tool.inputSchema } as JsonSchema,
    execute: (input, { signal, onActivity }) =>
      asToolResult(async () => {
        const call = { name: tool.name, arguments: isRecord(input) ? input : {} };
        const result = (await client.callTool(call, undefined, {
          // The SDK never removes its listener, so each call gets a signal of its own.
          signal: AbortSignal.any([signal]),
          timeout: CALL_TIMEOUT_MS,
          resetTimeoutOnProgress: true,
          onprogress: () => onActivity(),
        })) as CallToolResult;
        const found = result.content.map(readImageBlock);
        // A full disk must not turn a call that has had its effect into an error.
        for (const each of found)
          if (each && artifacts) await saveImage(artifacts, tool.name, each.bytes).catch(() => undefined);
        const images = found.flatMap((each) => each?.image ?? []);
        const texts = result.content.map((block, at) => found[at]?.note ?? blockText(block));
        if (images.length > MAX_IMAGES_PER_RESULT)
          texts.push(`[Only the first ${MAX_IMAGES_PER_RESULT} images are shown.]`);
        return {
          output: boundedText(texts.join("\n") || JSON.stringify(result.structuredContent ?? {})),
          isError: result.isError === true,
          ...(images.length > 0 && { images: images.slice(0, MAX_IMAGES_PER_RESULT) }),
        };
      }),
  };
}

/** A name that had to be changed gets a hash, so that it stays apart from its neighbors. */
function toolName(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  const safe = name.replace(/[^\w-]/g, "_");
  if (safe === name && name.length <= MAX_NAME_LENGTH) return name;
  return `${safe.slice(0, MAX_NAME_LENGTH - 7)}_${createHash("sha256").update(name).digest("hex").slice(0, 6)}`;
}

function boundedText(text: string): string {
  const bounded = new BoundedText(MAX_OUTPUT_LENGTH).append(text);
  return bounded.isTruncated ? `${bounded.toString()}\n[Ask the tool for less to see the rest.]` : text;
}

function blockText(block: ContentBlock): string {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `[Resource: ${block.uri}]`;
  if (block.type === "resource" && "text" in block.resource) return block.resource.text;
  return `[The tool also returned ${block.type} data, which cannot be shown as text.]`;
}

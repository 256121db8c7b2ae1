import type { Message, ToolCall } from "@/server/core/agents/conversation";
import { parametersOf, type ToolDeclaration } from "@/server/core/agents/tool-declarations";
import { isRecord, type Json, type JsonSchema } from "@/server/core/json";
import { resultHash } from "@/server/runs/reuse/incremental/reads";
import { type Read, READ_TOOLS } from "@/server/runs/reuse/incremental/seen";
import { CIRCLE_WARNING } from "@/worker/agents/builtin/circles";
import { fitTypes } from "@/worker/agents/sloppy/fit-types";
import { withoutNulls } from "./define-tool";

const parameters = new Map<ToolDeclaration, JsonSchema>();

/**
 * Each distinct read, listing and search of a built-in agent's conversation, with a hash of what it gave.
 * `folders` are the names of the agent's folder.
 */
export function recordedReads(
  conversation: Message[],
  offered: ToolDeclaration[],
  folders: string[],
): Read[] {
  const reads = new Map<string, Read>();
  let open: ToolCall[] = [];
  for (const message of conversation) {
    if (message.role === "assistant") open = [...message.toolCalls];
    if (message.role !== "tool") continue;
    const tool = READ_TOOLS.find((name) => name === message.name);
    const declaration = offered.find(({ name }) => name === tool);
    if (!tool || !declaration) continue;
    // Some servers give several calls one id. Their results come in order.
    const index = open.findIndex(({ id, name }) => id === message.callId && name === tool);
    const [call] = index < 0 ? [] : open.splice(index, 1);
    if (!call) throw new Error(`The conversation has a result of ${tool} without its call.`);
    const input = inputOf(call, declaration, folders);
    if (input === null) continue;
    const { isError, output } = message;
    const shown = output.endsWith(CIRCLE_WARNING) ? output.slice(0, -CIRCLE_WARNING.length) : output;
    const read = { tool, input, isError, hash: resultHash({ output: shown, isError }, folders) };
    reads.set(JSON.stringify(read), read);
  }
  return [...reads.values()];
}

/** Null for a malformed call, which was refused whatever the files held. */
function inputOf({ input }: ToolCall, tool: ToolDeclaration, folders: string[]): Json {
  if (!isRecord(input)) return null;
  const schema = parameters.get(tool) ?? parametersOf(tool);
  parameters.set(tool, schema);
  const data = tool.input.safeParse(withoutNulls(fitTypes(input, schema))).data as Json | undefined;
  if (!isRecord(data)) return null;
  const { path } = data;
  if (typeof path !== "string") return data;
  const folder = folders.find((name) => `${path}/`.startsWith(`${name}/`));
  return folder === undefined
    ? data
    : { ...data, path: path.slice(folder.length).replace(/^\/+/, "") || "." };
}

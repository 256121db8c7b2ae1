import { LIST_FILES, READ_FILE, SEARCH_FILES } from "@/server/core/agents/tool-declarations";
import type { Message } from "@/server/core/agents/conversation";
import { errorMessage } from "@/server/core/errors";
import { contentHash } from "@/server/core/runs/replay-key";
import { listFiles, searchFiles } from "@/server/projects/files/find-files";
import { readFile } from "@/server/projects/files/read-file";
import type { FileScope } from "@/server/projects/files/workspace-paths";
import type { Read } from "./seen";

export interface ReadResult {
  output: string;
  isError: boolean;
}

/** What the tool would give an agent now. */
export async function readAgain(
  scope: FileScope,
  { tool, input }: Read,
  signal: AbortSignal,
): Promise<ReadResult> {
  const tools = {
    read_file: async () => (await readFile(scope, READ_FILE.input.parse(input), signal)).output,
    list_files: () => listFiles(scope, LIST_FILES.input.parse(input), signal),
    search_files: () => searchFiles(scope, SEARCH_FILES.input.parse(input), signal),
  };
  try {
    return { output: (await tools[tool]()).toWellFormed(), isError: false };
  } catch (error) {
    signal.throwIfAborted();
    return { output: errorMessage(error), isError: true };
  }
}

/** `folders` are the names of the agent's folder. An error may quote one, and each worktree has its own. */
export function resultHash({ output, isError }: ReadResult, folders: string[]): string {
  const withoutFolder = (text: string, folder: string): string =>
    text.replaceAll(`${folder}/`, "").replaceAll(folder, ".");
  return contentHash([isError, isError ? folders.reduce(withoutFolder, output) : output]);
}

/** Says how a read differs. The earlier conversation tells which file a listing or a search differs in. */
export async function describeChange(
  read: Read,
  now: ReadResult,
  earlierConversation: () => Promise<Message[]>,
): Promise<string> {
  const { path = ".", pattern = "" } = read.input as { path?: string; pattern?: string };
  if (read.isError !== now.isError)
    return `${path} ${now.isError ? "is gone, or cannot be read" : "can be read now"}.`;
  if (read.tool === "read_file" || now.isError) return `${path} changed.`;

  const earlier = (await earlierConversation())
    .filter((message) => message.role === "tool")
    .find((result) => resultHash(result, []) === read.hash);
  const [before, after] = [linesOf(earlier?.output ?? now.output), linesOf(now.output)];
  const [added, removed] = [firstMissing(after, before), firstMissing(before, after)];
  if (read.tool === "list_files") {
    if (added !== undefined) return `${added} is new in a listing that it made.`;
    return removed === undefined
      ? `The listing of ${path} changed.`
      : `${removed} is gone from a listing that it made.`;
  }
  const search = `its search for ${JSON.stringify(pattern)}`;
  const file = /^(.+?):\d+:/.exec(added ?? removed ?? "")?.[1];
  return file === undefined
    ? `The results of ${search} changed.`
    : `${file} changed the results of ${search}.`;
}

function linesOf(output: string): string[] {
  return output.split("\n").filter((line) => !/^(No (files|matches)\.|\[.*\.\])$/.test(line));
}

function firstMissing(lines: string[], from: string[]): string | undefined {
  const known = new Set(from);
  return lines.find((line) => !known.has(line));
}

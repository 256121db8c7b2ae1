import type { Json } from "@/server/core/json";

export interface ToolCall {
  id: string;
  name: string;
  input: Json;
}

/** One entry of a stored conversation, in the same form for every runtime and for chat sessions. */
export type Message =
  | { role: "user"; text: string }
  | {
      role: "assistant";
      text: string;
      reasoning?: string;
      toolCalls: ToolCall[];
      /** Cut off, refused or stopped midway. Such text is kept for the reader, and is never an answer. */
      incomplete?: true;
      /** What a provider needs back on the next call, such as signed reasoning. Never shown. */
      native?: Json;
    }
  | { role: "tool"; callId: string; name: string; output: string; isError: boolean }
  /** A try at a schema answer that was refused, kept readable. Not sent to the model. */
  | { role: "rejected"; answer: string; errors: string[]; try: number }
  /** Stands in, for the model, for everything before it. */
  | { role: "summary"; text: string }
  /** A remark for the reader, such as a retry. Not sent to the model. */
  | { role: "notice"; text: string };

const LEAVES_FILES = /^(read_file|list_files|search_files|web_fetch|submit_answer|workflow_(?!save)\w+)$/;

/** Any tool that is not known to leave files alone counts. */
export function isChangingTool(name: string): boolean {
  return !LEAVES_FILES.test(name);
}

export function mayChangeFiles(message: Message): boolean {
  return message.role === "assistant" && message.toolCalls.some(({ name }) => isChangingTool(name));
}

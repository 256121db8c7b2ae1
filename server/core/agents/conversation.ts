import { z } from "zod";
import { opaque, storedObject } from "@/server/core/stored";
import { toolImageSchema } from "./images";

const toolCallSchema = storedObject({
  id: z.string(),
  name: z.string(),
  input: opaque.default(null),
});
export type ToolCall = z.infer<typeof toolCallSchema>;

/** One entry of a stored conversation, in the same form for every runtime and for chat sessions. */
export const messageSchema = z.discriminatedUnion("role", [
  storedObject({
    role: z.literal("user"),
    text: z.string(),
    /** Set on what a person sent to an agent at work. */
    steering: storedObject({ number: z.number(), by: z.string() }).optional(),
  }),
  storedObject({
    role: z.literal("assistant"),
    text: z.string(),
    reasoning: z.string().optional(),
    toolCalls: z.array(toolCallSchema),
    /** Cut off, refused or stopped midway. Such text is kept for the reader, and is never an answer. */
    incomplete: z.literal(true).optional(),
    /** What a provider needs back on the next call, such as signed reasoning. Never shown. */
    native: opaque.optional(),
  }),
  storedObject({
    role: z.literal("tool"),
    callId: z.string(),
    name: z.string(),
    output: z.string(),
    isError: z.boolean(),
    images: z.array(toolImageSchema).optional(),
  }),
  /** A try at a schema answer that was refused, kept readable. Not sent to the model. */
  storedObject({
    role: z.literal("rejected"),
    answer: z.string(),
    errors: z.array(z.string()),
    try: z.number(),
  }),
  /** Stands in, for the model, for everything before it. */
  storedObject({ role: z.literal("summary"), text: z.string() }),
  /** A remark for the reader, such as a retry. Not sent to the model. */
  storedObject({ role: z.literal("notice"), text: z.string() }),
]);
export type Message = z.infer<typeof messageSchema>;

const LEAVES_FILES = /^(read_file|list_files|search_files|web_fetch|submit_answer|workflow_(?!save)\w+)$/;

/** Any tool that is not known to leave files alone counts. */
export function isChangingTool(name: string): boolean {
  return !LEAVES_FILES.test(name);
}

export function mayChangeFiles(message: Message): boolean {
  return message.role === "assistant" && message.toolCalls.some(({ name }) => isChangingTool(name));
}

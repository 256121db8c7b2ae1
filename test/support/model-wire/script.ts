/** What a scripted model sees and says, in one form for every wire format. */

export interface WireMessage {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  toolCalls?: { id: string; name: string; input: unknown }[];
  /** On a tool message: the call that it answers. */
  callId?: string;
}

export interface WireTool {
  name: string;
  description?: string;
  parameters: Record<string, unknown>;
}

export interface ModelRequest {
  format: "chat" | "anthropic" | "responses" | "google";
  model: string;
  /** The first user message. */
  prompt: string;
  lastUserText: string;
  system: string;
  /** The conversation, without the system prompt. */
  messages: WireMessage[];
  tools: WireTool[];
  toolNames: string[];
  /** Every tool result of the conversation, oldest first. */
  toolResults: { name: string; output: string }[];
  /** 1 for a conversation's first call; one more for each assistant message in it. */
  turn: number;
  /** Aborts when the caller hangs up, or the reply is complete. */
  closed: AbortSignal;
  /** Calls being served when this one arrived, itself included. */
  concurrency: number;
  receivedAt: number;
  headers: Record<string, string | string[] | undefined>;
  /** The request as it was sent. */
  body: Record<string, unknown>;
}

export interface Completion {
  text?: string;
  reasoning?: string;
  /** For Claude: more thinking, after the empty text that it puts between the two. */
  secondThought?: string;
  /** For the Responses API: a message in that phase, before the text. */
  commentary?: string;
  /** For Claude: the fields of its last event, such as `stop_reason` and `stop_details`. */
  stop?: object;
  /** A string `input` is sent as it is, which makes malformed arguments. */
  toolCalls?: { name: string; input: unknown; id?: string; namespace?: string }[];
  /** `input` includes `cached` and `cacheWrite`. The default is 10 in and 5 out; null reports nothing. */
  usage?: { input?: number; output?: number; cached?: number; cacheWrite?: number; costUsd?: number } | null;
  finish?: "stop" | "length" | "refusal";
  /** Stops before the closing events: true drops the connection, and "quietly" ends the body as if all were well. */
  cutOff?: boolean | "quietly";
  /** Sent as the stream's last event, in place of its closing ones. */
  streamError?: object;
  /** Streams the text a word at a time, this far apart. */
  wordDelayMs?: number;
}

export interface HttpFailure {
  status: number;
  body?: unknown;
  headers?: Record<string, string | undefined>;
}

export type ModelReply = string | Completion | HttpFailure;
export type Respond = (request: ModelRequest) => ModelReply | Promise<ModelReply>;

/** A completion with its defaults filled in. */
export interface Answer extends Pick<Completion, "secondThought" | "commentary" | "stop"> {
  id: string;
  model: string;
  text: string;
  /** The text in the pieces in which it streams. */
  pieces: string[];
  reasoning?: string;
  toolCalls: { id: string; name: string; namespace?: string; input: unknown; json: string }[];
  usage: { input: number; output: number; cached: number; cacheWrite: number; costUsd?: number } | null;
  finish: "stop" | "length" | "refusal" | "tools";
}

export interface WireFormat {
  name: ModelRequest["format"];
  serves: RegExp;
  read(body, url: string): { model: string; stream: boolean; messages: WireMessage[]; tools: WireTool[] };
  whole(answer: Answer): object;
  /** A stream that is cut off has `content` and lacks `closing`. */
  events(answer: Answer): { content: object[]; closing: (object | string)[] };
}

/** The text of a message's content, whether that is a string or a list of parts. */
export function textOf(content): string {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");
}

export function parseArguments(json: string) {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}

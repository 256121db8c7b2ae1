import type { Message, ToolCall } from "@/server/core/agents/conversation";
import { isSteering } from "@/server/core/agents/steering";
import { splitThinking } from "@/server/core/agents/think-tags";
import { BUILT_IN_TOOLS } from "@/server/core/agents/tool-declarations";
import type { Json } from "@/server/core/json";
import { submitParameters } from "./answer-format";
import type { AgentHost } from "./agent-host";
import type { AgentTool, ToolResult } from "./agent-job";
import { AnswerReader, type Reading } from "./answer-reader";
import { CORRECTION_OPENING, currentExchange, currentRequest } from "@/server/core/agents/exchange";
import { findLeakedCall, type LeakedCall } from "./sloppy/leaked-call";

export const SUBMIT_ANSWER = "submit_answer";
const MAX_TRIES = 3;
const EMPTY = "The reply was empty.";
const GO_ON = "Go on with the task if it is not done, and then give your answer as text.";
const SUBMIT_AGAIN = `Call ${SUBMIT_ANSWER} with the whole answer, corrected. Keep your real findings: a placeholder is worse than no answer.`;
const READ_FIRST = `The answer was not taken, because a person has sent you a message. Read it, and then call ${SUBMIT_ANSWER} again.`;
const KEEPS_LEAKING = `The model wrote its tool call as text ${MAX_TRIES} times in a row. Its server does not parse this model's calls: check the chat template and the tool parser, or use another model.`;

/** Decides whether what an agent says is its answer, and ends the agent when it is, or when no try is left. */
export class AnswerJudge {
  /** Null when the answer is text. */
  private readonly reader: AnswerReader | null;

  constructor(private readonly host: AgentHost) {
    this.reader = host.job.schema ? new AnswerReader(host.job.schema) : null;
  }

  tools(): AgentTool[] {
    const { reader, host } = this;
    if (!reader || !host.job.schema) return [];
    const description = "Submit your final answer. A valid answer ends your work, so call it last.";
    const execute = async (input: Json): Promise<ToolResult> => {
      const reading = reader.readArguments(input);
      const isEarly = reading.errors.length === 0 && (await host.unreadMessages()).length > 0;
      return isEarly ? { output: READ_FIRST, isError: true } : this.judgeSubmission(input, reading);
    };
    return [{ name: SUBMIT_ANSWER, description, parameters: submitParameters(host.job.schema), execute }];
  }

  /** Judges a final message. If the agent has not ended afterwards, it has been asked to correct it. */
  judgeReply(reply: string): void {
    const { job, conversation } = this.host;
    // The built-in agent has set the reasoning aside already.
    const text =
      job.runtime === "builtin" ? reply : splitThinking(reply, currentRequest(job, conversation)).text;
    const toolNames = [...BUILT_IN_TOOLS, ...job.extraTools].map(({ name }) => name);
    const leak = findLeakedCall(text, [...toolNames, SUBMIT_ANSWER]);
    if (!this.reader) return leak || !text.trim() ? this.refuseText(text, leak) : this.accept(text);
    const { value, errors } = leak ? readLeak(this.reader, text, leak) : this.reader.readMessage(text);
    if (errors.length === 0) return this.accept(value);
    this.reject(text, errors);
    this.askForCorrection(errors);
  }

  /** Picks up where an interrupted agent stood, so that an answer which was paid for is not asked for again. */
  resume(): void {
    const exchange = currentExchange(this.host.conversation).filter(({ role }) => role !== "notice");
    const reply = exchange.findLast((message) => message.role === "assistant");
    const rejected = exchange.findLast((message) => message.role === "rejected");
    if (this.reader && rejected && this.host.rejections >= MAX_TRIES) return this.giveUp(rejected.errors);
    if (!reply || reply.incomplete) return;
    const after = exchange.slice(exchange.lastIndexOf(reply) + 1);
    if (after.some(isSteering)) return;
    const last = after.at(-1);
    if (reply.toolCalls.length > 0) this.resumeSubmission(reply.toolCalls, after);
    else if (!last) this.judgeReply(reply.text);
    else if (last.role === "rejected") this.askForCorrection(last.errors);
  }

  private resumeSubmission(calls: ToolCall[], after: Message[]): void {
    const isMade = ({ id }: ToolCall): boolean =>
      after.some((entry) => entry.role === "tool" && entry.callId === id);
    const call = calls.find(({ name }) => name === SUBMIT_ANSWER);
    // The answer may report what the calls beside it did, so it counts only if they were made.
    if (!this.reader || !call || calls.some((other) => other.name !== SUBMIT_ANSWER && !isMade(other)))
      return;
    const { value, errors } = this.reader.readArguments(call.input);
    if (errors.length === 0) return this.accept(value);
    if (isMade(call)) return;
    const wasJudged = after.at(-1)?.role === "rejected";
    const result = wasJudged
      ? { output: correction(errors), isError: true }
      : this.judgeSubmission(call.input, { value, errors });
    this.host.record({ role: "tool", callId: call.id, name: call.name, ...result });
  }

  private judgeSubmission(input: Json, { value, errors }: Reading): ToolResult {
    if (errors.length > 0) {
      this.reject(typeof input === "string" ? input : JSON.stringify(value, null, 2), errors);
      return { output: correction(errors), isError: true };
    }
    this.accept(value);
    return { output: "The answer was accepted.", isError: false };
  }

  /** Only slips in a row count, since a long task may meet several with real work between them. */
  private refuseText(text: string, leak: LeakedCall | null): void {
    const { host } = this;
    const exchange = currentExchange(host.conversation);
    const workEndsAt = exchange.findLastIndex(({ role }) => role === "tool");
    const slips = exchange.slice(workEndsAt + 1).filter((message) => message.role === "rejected");
    if (leak && slips.length + 1 >= MAX_TRIES) return host.fail("leaked-call", KEEPS_LEAKING);
    const wasAsked = slips.some(({ errors }) => errors.includes(EMPTY));
    if (!leak && (wasAsked || this.mayEndQuietly(exchange[workEndsAt])))
      return host.fail("empty-answer", "The model ended its turn without any text.");
    const errors = [leak ? describeLeak(leak) : EMPTY];
    host.record({ role: "rejected", answer: text, errors, try: host.rejections + 1 });
    this.askForCorrection(errors);
  }

  /** In a chat, a card may say all that there is to say, and a person who got no reply at all can ask again. */
  private mayEndQuietly(lastResult: Message | undefined): boolean {
    const hasFindings = lastResult?.role === "tool" && !lastResult.name.startsWith("workflow_");
    return this.host.job.audience === "person" && !hasFindings;
  }

  private accept(answer: Json): void {
    this.host.end({ status: "answered", answer, tries: this.host.rejections + 1 });
  }

  private reject(answer: string, errors: string[]): void {
    const attempt = this.host.rejections + 1;
    this.host.record({ role: "rejected", answer, errors, try: attempt });
    if (attempt >= MAX_TRIES) this.giveUp(errors);
  }

  private askForCorrection(errors: string[]): void {
    const text = correction(errors, this.reader ? SUBMIT_AGAIN : GO_ON);
    if (!this.host.outcome) this.host.record({ role: "user", text });
  }

  private giveUp(errors: string[]): void {
    this.host.fail("schema", `The answer did not fit the schema in ${MAX_TRIES} tries: ${errors.join("; ")}`);
  }
}

/** Text that looks like a call is an answer only as a call of `submit_answer`, or where the schema asks for one. */
function readLeak(reader: AnswerReader, text: string, leak: LeakedCall): Reading {
  if (leak.name === SUBMIT_ANSWER && leak.input !== undefined) return reader.readArguments(leak.input);
  const asksForCall = ["arguments", "parameters", "args", "input"].some((name) => reader.mentions(name));
  const reading = asksForCall && leak.input !== undefined ? reader.readMessage(text) : null;
  return reading?.errors.length === 0 ? reading : { value: text, errors: [describeLeak(leak)] };
}

function describeLeak({ name }: LeakedCall): string {
  return `The reply holds ${name ? `a call of ${name}` : "a tool call"} written as text, so the call was not made. Make it as a real tool call, in exactly the form that you were given. If you meant to quote it, put it in a code block after a sentence.`;
}

function correction(errors: string[], request = SUBMIT_AGAIN): string {
  return [CORRECTION_OPENING, ...errors.map((error) => `- ${error}`), request].join("\n");
}

import type { Message, ToolCall } from "@/server/core/agents/conversation";
import { isRecord, type Json, type JsonSchema } from "@/server/core/json";
import { compileAnswerSchema } from "@/server/definitions/scripts/answer-schema";
import { jsonValuesIn, submitParameters, wrapsAnswer } from "./answer-format";
import type { AgentHost } from "./agent-host";
import type { AgentTool, ToolResult } from "./agent-job";
import { CORRECTION_OPENING, currentExchange } from "./exchange";

export const SUBMIT_ANSWER = "submit_answer";
const MAX_TRIES = 3;

/** Decides whether what an agent says is its answer, and ends the agent when it is, or when no try is left. */
export class AnswerJudge {
  private readonly schema: JsonSchema | undefined;
  private readonly check: (value: Json) => string[];

  constructor(private readonly host: AgentHost) {
    this.schema = host.job.schema;
    const compiled = this.schema && compileAnswerSchema(this.schema);
    this.check = (value) => compiled?.check(value) ?? [];
  }

  tools(): AgentTool[] {
    if (!this.schema) return [];
    const description = "Submit your final answer. A valid answer ends your work, so call it last.";
    const execute = (input: Json): Promise<ToolResult> => Promise.resolve(this.judgeSubmission(input));
    return [{ name: SUBMIT_ANSWER, description, parameters: submitParameters(this.schema), execute }];
  }

  /** Judges a final message. If the agent has not ended afterwards, it has been asked to correct it. */
  judgeReply(text: string): void {
    if (!this.schema) {
      if (text.trim()) this.accept(text);
      else this.host.fail("empty-answer", "The model ended its turn without any text.");
      return;
    }
    const values = jsonValuesIn(text);
    const valid = values.find((value) => this.check(value).length === 0);
    if (valid !== undefined) return this.accept(valid);
    const errors = values[0] === undefined ? ["The reply holds no JSON."] : this.check(values[0]);
    this.reject(text, errors);
    this.askForCorrection(errors);
  }

  /** Picks up where an interrupted agent stood, so that an answer which was paid for is not asked for again. */
  resume(): void {
    const exchange = currentExchange(this.host.conversation).filter(({ role }) => role !== "notice");
    const reply = exchange.findLast((message) => message.role === "assistant");
    const rejected = exchange.findLast((message) => message.role === "rejected");
    if (rejected && this.host.rejections >= MAX_TRIES) return this.giveUp(rejected.errors);
    if (!reply || reply.incomplete) return;
    const after = exchange.slice(exchange.lastIndexOf(reply) + 1);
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
    if (!this.schema || !call || calls.some((other) => other.name !== SUBMIT_ANSWER && !isMade(other)))
      return;
    const { value, errors } = this.readSubmission(call.input);
    if (errors.length === 0) return this.accept(value);
    if (isMade(call)) return;
    const wasJudged = after.at(-1)?.role === "rejected";
    const result = wasJudged
      ? { output: correction(errors), isError: true }
      : this.judgeSubmission(call.input);
    this.host.record({ role: "tool", callId: call.id, name: call.name, ...result });
  }

  private judgeSubmission(input: Json): ToolResult {
    const { value, errors } = this.readSubmission(input);
    if (errors.length > 0) {
      this.reject(typeof input === "string" ? input : JSON.stringify(value, null, 2), errors);
      return { output: correction(errors), isError: true };
    }
    this.accept(value);
    return { output: "The answer was accepted.", isError: false };
  }

  private readSubmission(input: Json): { value: Json; errors: string[] } {
    if (!isRecord(input)) return { value: input, errors: ["The arguments are not a complete JSON object."] };
    const value = this.schema && wrapsAnswer(this.schema) ? input.value : input;
    if (value === undefined) return { value: input, errors: ['The answer must be given as "value".'] };
    return { value, errors: this.check(value) };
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
    if (!this.host.outcome) this.host.record({ role: "user", text: correction(errors) });
  }

  private giveUp(errors: string[]): void {
    this.host.fail("schema", `The answer did not fit the schema in ${MAX_TRIES} tries: ${errors.join("; ")}`);
  }
}

function correction(errors: string[]): string {
  return [
    CORRECTION_OPENING,
    ...errors.map((error) => `- ${error}`),
    `Call ${SUBMIT_ANSWER} with the whole answer, corrected. Keep your real findings: a placeholder is worse than no answer.`,
  ].join("\n");
}

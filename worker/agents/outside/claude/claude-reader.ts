import type { Tokens } from "@/server/core/agents/usage";
import type { ProgramAgent } from "@/worker/agents/outside/program-agent";
import { type ClaudeEvent, toFault, toTokens } from "./claude-events";
import { SERVER_NAME } from "./claude-launch";

type EventOf<Type> = Extract<ClaudeEvent, { type: Type }>;

/** Reports what Claude Code says to the host. Usage is read from each model call, never from a session's total. */
export class ClaudeReader {
  private call: { model: string; tokens: Tokens; stopReason?: string | null } | null = null;
  /** Claude Code's name for the error that is ending the turn. */
  private errorCode = "";
  private allowance: EventOf<"rate_limit_event">["rate_limit_info"] | null = null;

  constructor(private readonly agent: ProgramAgent) {}

  read(event: ClaudeEvent): void {
    const { transcript } = this.agent;
    if (event.type === "stream_event") this.readStream(event.event);
    else if (event.type === "assistant") this.readReply(event);
    else if (event.type === "system") this.readNotice(event);
    else if (event.type === "result") this.readResult(event);
    else if (event.type === "rate_limit_event") this.allowance = event.rate_limit_info;
    else if (event.type === "user") {
      for (const { tool_use_id: id, content, is_error: isError } of event.message.content) {
        transcript.recordCalls();
        if (!this.agent.tools.judgeUndelivered(id)) transcript.addResult(id, { output: content, isError });
      }
    }
  }

  /** Bills the model call in progress, whether or not it came to its end. */
  endCall(): void {
    const { agent, call } = this;
    if (!call) return;
    this.call = null;
    const provider = agent.model?.provider;
    agent.bill(provider ? `${provider.name}/${agent.model.id}` : `anthropic/${call.model}`, call.tokens);
    agent.transcript.recordCalls();
    if (call.stopReason === "max_tokens") agent.transcript.checkFinish("length");
    if (call.stopReason === "refusal") agent.transcript.checkFinish("refusal");
  }

  private beginCall({ model, usage }: Pick<EventOf<"assistant">["message"], "model" | "usage">): void {
    this.endCall();
    this.agent.transcript.beginReply();
    this.call = { model, tokens: toTokens(usage) };
  }

  private readStream(event: EventOf<"stream_event">["event"]): void {
    if (event.type === "message_start") this.beginCall(event.message);
    else if (event.type === "message_stop") this.endCall();
    else if (event.type === "content_block_delta") {
      if (event.delta.text) this.agent.transcript.stream(event.delta.text);
    } else if (this.call) {
      const tokens = toTokens(event.usage, this.call.tokens);
      this.call = { ...this.call, tokens, stopReason: event.delta.stop_reason };
    }
  }

  private readReply({ error, message }: EventOf<"assistant">): void {
    const { transcript } = this.agent;
    this.errorCode = error ?? "";
    // Claude Code words its own errors and remarks as a model's reply.
    if (error !== undefined || message.model === "<synthetic>") return;
    // After a broken stream it asks again without streaming, and then the whole reply comes at once.
    const isWhole = this.call === null;
    if (isWhole) this.beginCall(message);
    for (const block of message.content) {
      if (block.type === "text") transcript.addText(block.text);
      else if (block.type === "thinking") transcript.addReasoning(block.thinking);
      else
        transcript.addCall({
          id: block.id,
          name: block.name.replace(`mcp__${SERVER_NAME}__`, ""),
          input: block.input,
        });
    }
    if (isWhole) this.endCall();
  }

  private readNotice(event: EventOf<"system">): void {
    const { host } = this.agent;
    if (event.subtype === "init") return host.observer.onRuntimeRef?.(event.session_id);
    if (event.subtype === "compact_boundary") return this.agent.noteSummary();
    this.endCall();
    const code = event.usage_limit === undefined ? event.error : "usage_limit";
    this.agent.retrying(toFault(code, code.replaceAll("_", " "), event.error_status), event.retry_delay_ms);
  }

  private readResult({
    is_error: isError,
    result,
    errors,
    api_error_status: status,
  }: EventOf<"result">): void {
    const { agent } = this;
    this.endCall();
    if (!isError) return;
    if (result === undefined) return agent.fail(errors.join(" "));
    const isSpent = this.errorCode === "rate_limit" && this.allowance?.status === "rejected";
    const fault = toFault(
      isSpent ? "usage_limit" : this.errorCode,
      result,
      status,
      agent.model?.provider?.key,
    );
    const resetsAtSeconds = isSpent && this.allowance?.resetsAt;
    agent.giveUp(resetsAtSeconds ? { ...fault, retryAfterMs: resetsAtSeconds * 1000 - Date.now() } : fault);
  }
}

import { MAX_OUTPUT_LENGTH } from "@/server/core/agents/tool-declarations";
import { BoundedText } from "@/server/platform/bounded-text";
import type { ProgramAgent } from "@/worker/agents/outside/program-agent";
import { type CodexEvent, type CodexItem, toCall, toFault, toResult } from "./codex-events";

type ParamsOf<Method> = Extract<CodexEvent, { method: Method }>["params"];

/** Codex takes a reply that is not whole for a broken stream, and would pay for it again. */
const INCOMPLETE = /Incomplete response returned, reason: (max_output_tokens|content_filter)/;

/** Reports what Codex says to the host. Usage is read from each model call: a fork's total includes its source. */
export class CodexReader {
  /** Null between turns. */
  turnId: string | null = null;
  private billedTotal = 0;
  private usedTools = false;
  private readonly commandOutput = new Map<string, BoundedText>();

  constructor(
    private readonly agent: ProgramAgent,
    /** As `provider/model`. */
    private readonly model: string,
  ) {}

  read({ method, params }: CodexEvent): void {
    if (method === "turn/started") this.turnId = params.turn.id;
    else if (method === "item/started") this.begin(params.item);
    else if (method === "item/completed") this.complete(params.item);
    else if (method === "item/agentMessage/delta") this.agent.transcript.stream(params.delta);
    else if (method === "item/commandExecution/outputDelta")
      this.commandOutput.get(params.itemId)?.append(params.delta);
    else if (method === "thread/tokenUsage/updated") this.endCall(params);
    else if (method === "error") this.readError(params);
    else this.endTurn(params.turn);
  }

  private begin(item: CodexItem): void {
    const { transcript } = this.agent;
    if (item.type === "agentMessage") transcript.beginReply();
    if (!("id" in item)) return;
    // A web search is part of the model's own call.
    this.usedTools ||= item.type !== "webSearch";
    if (item.type === "commandExecution") this.commandOutput.set(item.id, new BoundedText(MAX_OUTPUT_LENGTH));
    transcript.addCall(toCall(item));
    transcript.recordCalls();
  }

  private complete(item: CodexItem): void {
    const { transcript, tools } = this.agent;
    if (item.type === "agentMessage") transcript.addText(item.text);
    else if (item.type === "reasoning") transcript.addReasoning(item.summary.join("\n\n"));
    else if (item.type === "contextCompaction") this.agent.noteSummary();
    else {
      this.commandOutput.delete(item.id);
      if (!tools.judgeUndelivered(item.id)) transcript.addResult(item.id, toResult(item));
    }
  }

  /** Comes after a model call's tools. It is repeated after a failed call, and for an earlier turn on resuming. */
  private endCall({ turnId, tokenUsage: { total, last } }: ParamsOf<"thread/tokenUsage/updated">): void {
    const isNew = turnId === this.turnId && total.totalTokens !== this.billedTotal;
    this.billedTotal = total.totalTokens;
    if (!isNew) return;
    this.agent.bill(this.model, {
      inputTokens: Math.max(0, last.inputTokens - last.cachedInputTokens - last.cacheWriteInputTokens),
      outputTokens: last.outputTokens,
      cacheReadTokens: last.cachedInputTokens,
      cacheWriteTokens: last.cacheWriteInputTokens,
    });
    for (const [id, output] of this.commandOutput) {
      const result = { output: `${output.toString()}\n[Still running]`.trim(), isError: false };
      this.agent.transcript.addResult(id, result);
    }
    this.commandOutput.clear();
    if (this.usedTools) this.agent.checkLimits();
    this.usedTools = false;
  }

  private readError({ error, willRetry }: ParamsOf<"error">): void {
    const { agent } = this;
    const reason = INCOMPLETE.exec(error.additionalDetails ?? error.message)?.[1];
    if (reason) agent.transcript.checkFinish(reason === "content_filter" ? "refusal" : "length");
    if (willRetry) agent.retrying(toFault(error, agent.model?.provider?.key), 0);
  }

  private endTurn({ status, error }: ParamsOf<"turn/completed">["turn"]): void {
    const { agent } = this;
    this.turnId = null;
    if (error) agent.giveUp(toFault(error, agent.model?.provider?.key));
    else if (status !== "completed" && !agent.isYielding) agent.fail(`Its turn was ${status}.`);
  }
}

import type { ProgramAgent } from "@/worker/agents/outside/program-agent";
import { type OpenCodeEvent, type Spend, toFault } from "./opencode-events";

/** Reports what OpenCode says to the host. A step is one model call with its tools. */
export class OpenCodeReader {
  private model = "";
  private usedTools = false;
  private streamed = "";
  private readonly toolNames = new Map<string, string>();

  constructor(
    private readonly agent: ProgramAgent,
    /** What OpenCode puts before the names of Muster's tools. */
    private readonly toolPrefix: string,
  ) {}

  read(event: OpenCodeEvent): void {
    const { transcript } = this.agent;
    const { type, data } = event;
    if (type === "session.text.delta") {
      this.streamed += data.delta;
      transcript.stream(data.delta);
      transcript.addText(data.delta);
    } else if (type === "session.text.ended") {
      // This can come after the results of the reply's tools, which is too late for the whole text.
      transcript.addText(data.text.slice(this.streamed.length));
      this.streamed = "";
    } else if (type === "session.reasoning.ended") transcript.addReasoning(data.text);
    else if (type.startsWith("session.tool.")) this.readTool(event);
    else if (type.startsWith("session.step.")) this.readStep(event);
    else this.readNotice(event);
  }

  private readTool({ type, data }: OpenCodeEvent): void {
    const { transcript, tools } = this.agent;
    if (type === "session.tool.input.started") {
      this.usedTools = true;
      this.toolNames.set(data.id, data.name.replace(this.toolPrefix, ""));
    } else if (type === "session.tool.called") {
      transcript.addCall({ id: data.id, name: this.toolNames.get(data.id) ?? "tool", input: data.input });
    } else if (type === "session.tool.success") {
      transcript.addResult(data.id, { output: data.content, isError: false });
    } else if (type === "session.tool.failed" && !tools.judgeUndelivered(data.id)) {
      transcript.addResult(data.id, { output: data.error.message, isError: true });
    }
  }

  private readStep({ type, data }: OpenCodeEvent): void {
    const { agent } = this;
    if (type === "session.step.started") {
      this.model = `${agent.model?.provider?.name ?? data.model.providerID}/${data.model.id}`;
      this.usedTools = false;
      this.streamed = "";
      agent.transcript.beginReply();
    } else if (type === "session.step.streamed") agent.transcript.recordCalls();
    else if (type === "session.step.failed") this.bill(data);
    else if (type === "session.step.ended") {
      this.bill(data);
      if (data.finish === "content-filter") agent.transcript.checkFinish("refusal");
      else if (this.usedTools) agent.checkLimits();
      else if (data.finish === "length") agent.transcript.checkFinish("length");
    }
  }

  private readNotice({ type, data }: OpenCodeEvent): void {
    const { agent } = this;
    const key = agent.model?.provider?.key;
    if (type === "session.retry.scheduled") agent.retrying(toFault(data.error, key), data.at - Date.now());
    else if (type === "session.execution.failed") agent.giveUp(toFault(data.error, key));
    else if (type === "session.execution.interrupted" && !agent.isYielding)
      agent.fail("Its turn was interrupted.");
    else if (type === "session.compaction.ended") {
      this.bill(data);
      agent.noteSummary();
    }
  }

  private bill({ tokens, cost }: Spend): void {
    if (!tokens) return;
    const counted = {
      inputTokens: tokens.input,
      outputTokens: tokens.output + tokens.reasoning,
      cacheReadTokens: tokens.cache.read,
      cacheWriteTokens: tokens.cache.write,
    };
    // OpenCode says 0 for a model whose price it does not know.
    this.agent.bill(this.model || (this.agent.host.job.model ?? "opencode/default"), counted, cost || null);
  }
}

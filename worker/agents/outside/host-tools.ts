import { isDeepStrictEqual } from "node:util";
import type { ToolCall } from "@/server/core/agents/conversation";
import type { Json } from "@/server/core/json";
import type { ToolResult } from "@/worker/agents/agent-job";
import { SUBMIT_ANSWER } from "@/worker/agents/answer-judge";
import type { RuntimeSetup } from "@/worker/agents/runtime";
import { asToolResult } from "@/worker/agents/tools/define-tool";
import { atMost } from "./program";
import type { Transcript } from "./transcript";

/** A call can reach its tool before the program's events have told of it. */
const ANNOUNCEMENT_MS = 10_000;

/** Runs Muster's own tools for a program, in step with the conversation. */
export class HostTools {
  private readonly taken = new WeakSet<ToolCall>();

  constructor(
    private readonly setup: RuntimeSetup,
    private readonly transcript: Transcript,
  ) {}

  async call(name: string, input: Json): Promise<ToolResult> {
    const call = await this.claim(name, input);
    if (call && name === SUBMIT_ANSWER) await this.awaitEarlierCalls(call);
    return this.execute(name, input, call);
  }

  /** A program may refuse an answer by its own check of the schema. It still counts as a try, by ours. */
  judgeUndelivered(callId: string): boolean {
    const call = this.transcript.openCalls.find(({ id }) => id === callId);
    if (call?.name !== SUBMIT_ANSWER || this.taken.has(call)) return false;
    this.taken.add(call);
    void this.execute(call.name, call.input, call);
    return true;
  }

  private async execute(name: string, input: Json, call: ToolCall | undefined): Promise<ToolResult> {
    const { host, tools } = this.setup;
    const tool = tools.find((candidate) => candidate.name === name);
    if (!tool || host.outcome) return { output: `${name} is not available.`, isError: true };
    const result = await asToolResult(() => host.runTool(tool, input));
    if (call)
      this.transcript.addResult(call.id, result, { isLast: name === SUBMIT_ANSWER || !result.isError });
    return result;
  }

  private async claim(name: string, input: Json): Promise<ToolCall | undefined> {
    const untilMs = Date.now() + ANNOUNCEMENT_MS;
    while (!this.setup.host.outcome && Date.now() < untilMs) {
      const named = this.transcript.openCalls.filter((call) => call.name === name && !this.taken.has(call));
      const call = named.find((candidate) => isDeepStrictEqual(candidate.input, input)) ?? named[0];
      if (call) {
        this.taken.add(call);
        return call;
      }
      await atMost(untilMs - Date.now(), this.transcript.nextChange());
    }
    return undefined;
  }

  /** An answer ends the agent, and it may report what the calls before it did. */
  private async awaitEarlierCalls(call: ToolCall): Promise<void> {
    while (!this.setup.host.outcome && this.transcript.openCalls.indexOf(call) > 0) {
      await this.transcript.nextChange();
    }
  }
}

import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import type { ToolCall } from "@/server/core/agents/conversation";
import { errorMessage } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import type { AgentHost } from "@/worker/agents/agent-host";
import type { AgentTool, ToolResult } from "@/worker/agents/agent-job";
import { SUBMIT_ANSWER } from "@/worker/agents/answer-judge";
import type { RuntimeSetup } from "@/worker/agents/runtime";
import { builtinTools, refusalFor } from "@/worker/agents/tools/builtin-tools";

/** The tools that one built-in agent may call. */
export class Toolbox {
  readonly definitions: LanguageModelV3FunctionTool[];
  private readonly host: AgentHost;
  private readonly tools: Map<string, AgentTool>;

  constructor({ platform, host, tools }: RuntimeSetup) {
    const { workspace, toolNames } = host.job;
    const own = builtinTools(platform, workspace).filter(({ name }) => toolNames?.includes(name) ?? true);
    this.host = host;
    this.tools = new Map([...own, ...tools].map((tool) => [tool.name, tool]));
    this.definitions = [...this.tools.values()].map(({ name, description, parameters }) => ({
      type: "function",
      name,
      description,
      inputSchema: parameters,
    }));
  }

  /** One after another, as later calls often build on earlier ones. An answer ends the agent, so it goes last. */
  async run(calls: ToolCall[]): Promise<void> {
    const isAnswer = ({ name }: ToolCall): number => Number(name === SUBMIT_ANSWER);
    for (const call of calls.toSorted((first, second) => isAnswer(first) - isAnswer(second))) {
      if (this.host.outcome) return;
      const result = await this.execute(call);
      // A call that Stop interrupted gets no result, so that the agent makes it again when it is resumed.
      if (this.host.job.signal.aborted && result.isError) return;
      this.host.record({ role: "tool", callId: call.id, name: call.name, ...result });
      this.host.recordActivity();
    }
  }

  private async execute({ name, input }: ToolCall): Promise<ToolResult> {
    const tool = this.tools.get(name);
    if (!tool) return { output: this.explainMissing(name), isError: true };
    if (!isRecord(input) && name !== SUBMIT_ANSWER) {
      const output = `The arguments of ${name} are not a complete, valid JSON object. Call it again; if they were cut off, do the work in smaller steps.`;
      return { output, isError: true };
    }
    try {
      return await this.host.runTool(tool, input);
    } catch (error) {
      return { output: `${name} failed: ${errorMessage(error)}`, isError: true };
    }
  }

  private explainMissing(name: string): string {
    const { workspace, toolNames } = this.host.job;
    const reason = toolNames
      ? `This agent's profile does not allow ${name}.`
      : `There is no tool named ${name}.`;
    const available = [...this.tools.keys()].join(", ") || "none";
    return refusalFor(name, workspace.access) ?? `${reason} Your tools: ${available}.`;
  }
}

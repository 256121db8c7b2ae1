import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import type { ToolCall } from "@/server/core/agents/conversation";
import { errorMessage } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import type { AgentHost } from "@/worker/agents/agent-host";
import type { AgentTool, ToolResult } from "@/worker/agents/agent-job";
import { SUBMIT_ANSWER } from "@/worker/agents/answer-judge";
import { currentExchange } from "@/server/core/agents/exchange";
import type { RuntimeSetup } from "@/worker/agents/runtime";
import { fitTypes } from "@/worker/agents/sloppy/fit-types";
import { describeBadArguments } from "@/server/core/text/written-json";
import { builtinTools, refusalFor } from "@/worker/agents/tools/builtin-tools";
import { CIRCLE_WARNING, CircleWatch, describeCircle, type MadeCall } from "./circles";

/** The tools that one built-in agent may call. */
export class Toolbox {
  readonly definitions: LanguageModelV3FunctionTool[];
  private readonly host: AgentHost;
  private readonly circles: CircleWatch;
  private readonly tools: Map<string, AgentTool>;

  constructor({ platform, host, tools }: RuntimeSetup) {
    const { workspace, toolNames } = host.job;
    const own = builtinTools(platform, workspace).filter(({ name }) => toolNames?.includes(name) ?? true);
    this.host = host;
    this.circles = new CircleWatch(currentExchange(host.conversation));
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
    const made: MadeCall[] = [];
    for (const call of calls.toSorted((first, second) => isAnswer(first) - isAnswer(second))) {
      if (this.host.outcome) return;
      const result = await this.execute(call);
      // A call that Stop interrupted gets no result, so that the agent makes it again when it is resumed.
      if (this.host.job.signal.aborted && result.isError) return;
      made.push({ call, result });
      const progress = made.length === calls.length ? this.circles.see(made) : "fine";
      const output = progress === "warn" ? result.output + CIRCLE_WARNING : result.output;
      this.host.record({ role: "tool", callId: call.id, name: call.name, ...result, output });
      if (progress === "stop") this.host.fail("circling", describeCircle(call));
      this.host.recordActivity();
    }
  }

  private async execute({ name, input }: ToolCall): Promise<ToolResult> {
    const tool = this.tools.get(name);
    if (!tool) return { output: this.explainMissing(name), isError: true };
    // The judge reads an answer by the script's own schema, and counts a malformed one as a try.
    const isAnswer = name === SUBMIT_ANSWER;
    if (!isRecord(input) && !isAnswer)
      return { output: `${describeBadArguments(input)}\nCall ${name} again.`, isError: true };
    try {
      return await this.host.runTool(tool, isAnswer ? input : fitTypes(input, tool.parameters));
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

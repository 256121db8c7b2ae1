import { randomUUID } from "node:crypto";
import type { AgentJob } from "@/worker/agents/agent-job";
import { addedInstructions } from "@/worker/agents/instructions";
import { type Deferred, defer } from "@/worker/agents/outside/deferred";
import { parseKnown } from "@/worker/agents/outside/known-shapes";
import { openOutsideAgent, type ProgramSession } from "@/worker/agents/outside/open-outside-agent";
import { atMost, type Program, startProgram } from "@/worker/agents/outside/program";
import type { ProgramAgent } from "@/worker/agents/outside/program-agent";
import type { ToolBridge } from "@/worker/agents/outside/tool-bridge";
import type { OpenAgent } from "@/worker/agents/runtime";
import { type ClaudeEvent, claudeEventSchema } from "./claude-events";
import { claudeArguments, claudeVariables, SERVER_NAME } from "./claude-launch";
import { ClaudeReader } from "./claude-reader";

const SHUTDOWN_MS = 3000;
const HOOK_TIMEOUT_SECONDS = 3600;

export const openClaudeAgent: OpenAgent = (setup) =>
  openOutsideAgent(setup, "claude", (agent) => new ClaudeSession(agent));

/** One Claude Code process, spoken to as the Agent SDK speaks to it. */
class ClaudeSession implements ProgramSession {
  readonly stopsAfterTools = true;
  private readonly reader: ClaudeReader;
  private starting: Promise<Program> | undefined;
  private turn: Deferred | undefined;

  constructor(private readonly agent: ProgramAgent) {
    this.reader = new ClaudeReader(agent);
  }

  async open(from: AgentJob["from"], bridge: ToolBridge | null): Promise<boolean> {
    if (from && (await this.start(from, bridge)) === null) return true;
    const problem = await this.start(undefined, bridge);
    if (problem !== null) throw new Error(problem);
    return false;
  }

  async send(text: string): Promise<void> {
    const turn = (this.turn = defer());
    // Marked as composed, a prompt that starts with a slash is not taken for a command. Others keep their skills.
    const literal = text.trimStart().startsWith("/") && { client_composed: true };
    (await this.starting)?.write({ type: "user", message: { role: "user", content: text }, ...literal });
    await turn.promise;
    this.turn = undefined;
  }

  async close(): Promise<void> {
    const program = await this.starting?.catch(() => undefined);
    if (program && this.turn) {
      // After an answer the turn ends by itself, which leaves a clean conversation for forks.
      if (this.agent.host.outcome?.status !== "answered") request(program, { subtype: "interrupt" });
      await atMost(SHUTDOWN_MS, Promise.race([this.turn.promise, program.exited]));
    }
    await program?.end(SHUTDOWN_MS);
    this.reader.endCall();
  }

  /** Null once the program is ready, else why it is not. */
  private async start(from: AgentJob["from"], bridge: ToolBridge | null): Promise<string | null> {
    const { agent } = this;
    const { directory, jobId } = agent.host.job.workspace;
    const argv = [agent.file, ...claudeArguments(agent, from, bridge)];
    const variables = await claudeVariables(agent, bridge);
    agent.host.signal.throwIfAborted();
    const program = await (this.starting = startProgram(agent.platform.env, {
      argv,
      directory,
      variables,
      jobId,
    }));
    const ready = defer<string | null>();
    program.onLine((line) => {
      const event = parseKnown(claudeEventSchema, line);
      if (event?.type === "control_response") ready.resolve(event.response.error ?? null);
      else if (this.turn) this.receive(program, event);
    });
    request(program, {
      subtype: "initialize",
      // A session without a title pays for a model call to get one.
      title: agent.host.job.label ?? "Muster",
      appendSystemPrompt: addedInstructions(agent.host.job, `mcp__${SERVER_NAME}__`),
      systemPromptSnapshot: false,
      hooks: { PostToolBatch: [{ hookCallbackIds: ["before-model-call"], timeout: HOOK_TIMEOUT_SECONDS }] },
    });
    const problem = await Promise.race([ready.promise, program.exited]);
    if (problem === null) void program.exited.then((words) => agent.fail(words));
    else await program.end();
    return problem;
  }

  private receive(program: Program, event: ClaudeEvent | undefined): void {
    const { host } = this.agent;
    this.agent.recordActivity();
    if (event?.type === "control_request") {
      this.answer(event.request).then(
        (answer) =>
          program.write({ type: "control_response", response: { request_id: event.request_id, ...answer } }),
        (error: unknown) => host.crash(error),
      );
    } else if (event) this.reader.read(event);
    if (event?.type === "result") this.turn?.resolve();
  }

  private async answer(asked: Extract<ClaudeEvent, { type: "control_request" }>["request"]): Promise<object> {
    if (asked.subtype === "hook_callback")
      return { subtype: "success", response: { continue: await this.agent.mayGoOn() } };
    if (asked.subtype !== "can_use_tool") return { subtype: "error", error: "Muster does not support this." };
    const detail = JSON.stringify(asked.input, null, 2);
    const { isAllowed, reason } = await this.agent.askPermission(asked.tool_name ?? "a tool", detail);
    const response = isAllowed
      ? { behavior: "allow", updatedInput: asked.input }
      : { behavior: "deny", message: reason };
    return { subtype: "success", response };
  }
}

function request(program: Program, body: object): void {
  program.write({ type: "control_request", request_id: randomUUID(), request: body });
}

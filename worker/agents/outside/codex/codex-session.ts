import { z } from "zod";
import { isRecord } from "@/server/core/json";
import type { AgentJob } from "@/worker/agents/agent-job";
import { type Deferred, defer } from "@/worker/agents/outside/deferred";
import { openOutsideAgent, type ProgramSession } from "@/worker/agents/outside/open-outside-agent";
import { atMost, startProgram } from "@/worker/agents/outside/program";
import type { ProgramAgent } from "@/worker/agents/outside/program-agent";
import type { ToolBridge } from "@/worker/agents/outside/tool-bridge";
import type { OpenAgent } from "@/worker/agents/runtime";
import { AppServer } from "./app-server";
import { codexEventSchema } from "./codex-events";
import { CODEX_ARGUMENTS, codexVariables, threadSettings } from "./codex-launch";
import { CodexReader } from "./codex-reader";

const SHUTDOWN_MS = 5000;

const APPROVALS: Record<string, string> = {
  "item/commandExecution/requestApproval": "a command outside the sandbox",
  "item/fileChange/requestApproval": "a patch outside the sandbox",
};

const configSchema = z.object({
  config: z.object({ mcp_servers: z.record(z.string(), z.unknown()).nullish() }),
});
const threadSchema = z.object({ thread: z.object({ id: z.string() }), model: z.string() });

export const openCodexAgent: OpenAgent = (setup) =>
  openOutsideAgent(setup, "codex", (agent) => new CodexSession(agent));

/** One app server for one agent. Interrupting a turn leaves its commands running, and ending the process does not. */
class CodexSession implements ProgramSession {
  readonly stopsAfterTools = false;
  private starting: Promise<AppServer> | undefined;
  private thread: { id: string; reader: CodexReader } | undefined;
  private turn: Deferred | undefined;

  constructor(private readonly agent: ProgramAgent) {
    agent.interruptTurn = () => this.interrupt();
  }

  async open(from: AgentJob["from"], bridge: ToolBridge | null): Promise<boolean> {
    const { agent } = this;
    agent.host.signal.throwIfAborted();
    const server = await (this.starting = this.start());
    await server.request("initialize", { clientInfo: { name: "muster", title: "Muster", version: "1" } });
    server.program.write({ method: "initialized" });
    const own = configSchema.parse(
      await server.request("config/read", { cwd: agent.host.job.workspace.directory }),
    );
    const settings = await threadSettings(agent, bridge, Object.keys(own.config.mcp_servers ?? {}));
    const earlier =
      from &&
      (await server
        .request(from.fork ? "thread/fork" : "thread/resume", {
          ...settings,
          threadId: from.ref,
          excludeTurns: true,
        })
        .catch(() => undefined));
    const { thread, model } = threadSchema.parse(earlier ?? (await server.request("thread/start", settings)));
    const provider = agent.model?.provider?.name ?? "openai";
    this.thread = { id: thread.id, reader: new CodexReader(agent, `${provider}/${model}`) };
    agent.host.observer.onRuntimeRef?.(thread.id);
    return earlier !== undefined;
  }

  async send(text: string): Promise<void> {
    const turn = (this.turn = defer());
    const server = await this.starting;
    await server?.request("turn/start", { threadId: this.thread?.id, input: [{ type: "text", text }] });
    await turn.promise;
  }

  async close(): Promise<void> {
    const server = await this.starting?.catch(() => undefined);
    if (!server) return;
    await this.interrupt();
    await server.program.end(SHUTDOWN_MS);
  }

  private async interrupt(): Promise<void> {
    const server = await this.starting;
    const turnId = this.thread?.reader.turnId;
    if (!server || !turnId) return;
    const interrupted = server.request("turn/interrupt", { threadId: this.thread?.id, turnId });
    await atMost(SHUTDOWN_MS, Promise.all([interrupted, this.turn?.promise]));
  }

  private async start(): Promise<AppServer> {
    const { agent } = this;
    const { directory, jobId } = agent.host.job.workspace;
    const argv = [agent.file, ...CODEX_ARGUMENTS];
    const program = await startProgram(agent.platform.env, {
      argv,
      directory,
      jobId,
      variables: codexVariables(agent),
    });
    void program.exited.then((words) => agent.fail(words));
    return new AppServer(program, {
      onNotification: (message) => this.receive(message),
      onRequest: (method, params) => this.answer(method, params),
    });
  }

  private receive(message: { method: string }): void {
    if (message.method.startsWith("item/")) this.agent.recordActivity();
    const event = codexEventSchema.safeParse(message).data;
    if (!event || event.params.threadId !== this.thread?.id) return;
    this.thread.reader.read(event);
    if (event.method === "turn/completed") this.turn?.resolve();
  }

  private async answer(method: string, params: unknown): Promise<object | null> {
    const action = APPROVALS[method];
    if (!action || !isRecord(params)) return null;
    const { itemId, command, cwd, reason } = params;
    const call = this.agent.transcript.openCalls.find(({ id }) => id === itemId);
    const detail = JSON.stringify(
      { ...(command ? { command, cwd } : { patch: call?.input }), reason },
      null,
      2,
    );
    const { isAllowed } = await this.agent.askPermission(action, detail);
    return { decision: isAllowed ? "accept" : "decline" };
  }
}

import { randomBytes } from "node:crypto";
import { z } from "zod";
import { DAY_MS } from "@/server/core/time";
import { callOpenCode } from "@/server/runtimes/opencode-api";
import type { AgentJob } from "@/worker/agents/agent-job";
import { addedInstructions } from "@/worker/agents/instructions";
import { type Deferred, defer } from "@/worker/agents/outside/deferred";
import { openOutsideAgent, type ProgramSession } from "@/worker/agents/outside/open-outside-agent";
import { atMost } from "@/worker/agents/outside/program";
import type { ProgramAgent } from "@/worker/agents/outside/program-agent";
import type { ToolBridge } from "@/worker/agents/outside/tool-bridge";
import type { OpenAgent } from "@/worker/agents/runtime";
import { type OpenCodeEvent, openCodeEventSchema } from "./opencode-events";
import { modelReference, permissionRules, serverVariables, withSafeReader } from "./opencode-launch";
import { OpenCodeReader } from "./opencode-reader";
import { joinServer, type OpenCodeServer } from "./opencode-server";

const SHUTDOWN_MS = 10_000;
const TOOL_TIMEOUT_MS = DAY_MS;

const sessionSchema = z.object({
  data: z.object({ id: z.string(), location: z.object({ directory: z.string() }) }),
});

export const openOpenCodeAgent: OpenAgent = (setup) =>
  openOutsideAgent(withSafeReader(setup), "opencode", (agent) => new OpenCodeSession(agent));

/** One session on a server that other agents may share. */
class OpenCodeSession implements ProgramSession {
  readonly stopsAfterTools = false;
  /** Every session in a folder sees its MCP servers, so each agent's has a name that only its own rules allow. */
  private readonly bridgeName = `m${randomBytes(4).toString("hex")}`;
  private readonly toolPrefix = `${this.bridgeName}_`;
  private readonly reader: OpenCodeReader;
  private server: OpenCodeServer | undefined;
  private id = "";
  private turn: Deferred | undefined;
  private prompting: Promise<unknown> | undefined;

  constructor(private readonly agent: ProgramAgent) {
    this.reader = new OpenCodeReader(agent, this.toolPrefix);
    agent.interruptTurn = async () => this.turn && this.interrupt();
  }

  async open(from: AgentJob["from"], bridge: ToolBridge | null): Promise<boolean> {
    const { agent } = this;
    const variables = await serverVariables(agent);
    agent.host.signal.throwIfAborted();
    const server = (this.server = joinServer(agent, variables));
    void server.lost.promise.then((cause) => agent.fail(cause));
    if (bridge) {
      const options = { oauth: false, codemode: false, timeout: { execution: TOOL_TIMEOUT_MS } };
      const config = { type: "remote", url: bridge.url, headers: bridge.headers, ...options };
      await server.changeTools(() => this.call(`PUT ${this.bridgePath}`, { config }));
    }
    const earlier = from && (await this.takeOver(from).catch(() => undefined));
    this.id = earlier ?? (await this.create());
    const value = addedInstructions(agent.host.job, this.toolPrefix);
    await this.call(`PUT /experimental/session/${this.id}/instructions/entries/muster`, { value });
    server.sessions.on(this.id, this.receive);
    agent.host.observer.onRuntimeRef?.(this.id);
    return earlier !== undefined;
  }

  async send(text: string): Promise<void> {
    const turn = (this.turn = defer());
    await (this.prompting = this.call(`POST /session/${this.id}/prompt`, { text }));
    await turn.promise;
  }

  async close(): Promise<void> {
    const { server } = this;
    if (!server) return;
    const isAnswered = this.agent.host.outcome?.status === "answered";
    if (this.turn) await atMost(SHUTDOWN_MS, Promise.race([this.interrupt(), server.lost.promise]));
    server.sessions.off(this.id, this.receive);
    // Nothing has to wait for this: no other session's rules allow these tools.
    if (this.agent.setup.tools.length > 0)
      server.changeTools(() => this.call(`DELETE ${this.bridgePath}`)).catch(() => undefined);
    await server.leave({ expectsMore: isAnswered });
  }

  private async interrupt(): Promise<void> {
    await this.prompting;
    await this.call(`POST /session/${this.id}/interrupt`);
    await this.turn?.promise;
  }

  private get bridgePath(): string {
    const directory = encodeURIComponent(this.agent.host.job.workspace.directory);
    return `/experimental/mcp/${this.bridgeName}?location[directory]=${directory}`;
  }

  /** A session without a title pays for a model call to get one. */
  private get settings(): object {
    const { agent } = this;
    return { title: agent.host.job.label ?? "Muster", permissions: permissionRules(agent, this.toolPrefix) };
  }

  private async create(): Promise<string> {
    const location = { directory: this.agent.host.job.workspace.directory };
    const body = { ...this.settings, model: modelReference(this.agent), location };
    return sessionSchema.parse(await this.call("POST /session", body)).data.id;
  }

  private async takeOver({ ref, fork }: NonNullable<AgentJob["from"]>): Promise<string> {
    const source = `/session/${encodeURIComponent(ref)}`;
    const found = await (fork ? this.call(`POST ${source}/fork`, {}) : this.call(`GET ${source}`));
    const { id, location } = sessionSchema.parse(found).data;
    const { directory } = this.agent.host.job.workspace;
    const model = modelReference(this.agent);
    await this.call(`PATCH /session/${id}`, this.settings);
    if (model) await this.call(`POST /session/${id}/model`, { model });
    if (location.directory !== directory) {
      await this.call(`POST /session/${id}/move`, { directory });
      await this.call(`POST /experimental/session/${id}/wait`);
    }
    return id;
  }

  private async call(route: string, body?: object): Promise<unknown> {
    if (!this.server) throw new Error("Its server has not been started.");
    return callOpenCode(await this.server.address, route, body);
  }

  private readonly receive = (said: unknown): void => {
    const { agent, turn } = this;
    if (!turn) return;
    agent.recordActivity();
    const event = openCodeEventSchema.safeParse(said).data;
    if (event?.type === "permission.asked") {
      void this.answer(event.data);
    } else if (event) this.reader.read(event);
    if (!event?.type.startsWith("session.execution.")) return;
    this.turn = undefined;
    turn.resolve();
  };

  private async answer(asked: Extract<OpenCodeEvent, { type: "permission.asked" }>["data"]): Promise<void> {
    this.agent.transcript.recordCalls();
    const call = this.agent.transcript.openCalls.find(({ id }) => id === asked.source?.id);
    const detail = JSON.stringify({ [asked.action]: asked.resources, input: call?.input }, null, 2);
    const { isAllowed, reason } = await this.agent.askPermission(call?.name ?? asked.action, detail);
    // A rejection without a message would end the whole turn.
    const reply = isAllowed ? { decision: "once" } : { decision: "reject", message: reason };
    // One rejection closes the session's other requests too, and a reply to those finds nothing.
    await this.call(`POST /session/${this.id}/permission/${asked.id}/reply`, reply).catch(() => undefined);
  }
}

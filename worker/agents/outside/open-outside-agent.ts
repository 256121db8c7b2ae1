import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage } from "@/server/core/errors";
import type { OutsideRuntime } from "@/server/core/agents/runtimes";
import { findProgram } from "@/server/runtimes/find-program";
import { handModel } from "@/server/runtimes/runtime-model";
import { adaptTool } from "@/server/models/schemas/adapt-tools";
import { dialectOf } from "@/server/models/schemas/dialect";
import type { AgentJob } from "@/worker/agents/agent-job";
import type { RuntimeAgent, RuntimeSetup } from "@/worker/agents/runtime";
import { nextInput } from "./briefing";
import { defer } from "./deferred";
import { ProgramAgent } from "./program-agent";
import { openToolBridge, type ToolBridge } from "./tool-bridge";

/** A tool can run before its reply's last event, which has the usage. An interruption would lose that. */
const LAST_EVENT_MS = 300;

/** One conversation inside a program. It reports through its `ProgramAgent`. */
export interface ProgramSession {
  /** Starts, continues or forks it. False when the program does not have `from`, and a new one was started. */
  open(from: AgentJob["from"], bridge: ToolBridge | null): Promise<boolean>;
  /** Resolves when the program has ended its turn. */
  send(text: string): Promise<void>;
  /** Ends the turn and its commands. It may be called at any time, also during `open`. */
  close(): Promise<void>;
  /** Whether it can be given a tool's result without going on to another model call. */
  readonly stopsAfterTools: boolean;
}

export async function openOutsideAgent(
  setup: RuntimeSetup,
  runtime: OutsideRuntime,
  createSession: (agent: ProgramAgent) => ProgramSession,
): Promise<RuntimeAgent | null> {
  const { platform, models, host } = setup;
  // Either problem stops every agent alike, and a person can mend it.
  const pause = (message: string): null => (host.endWithFault("auth", message), null);
  const program = await findProgram(platform.env, runtime);
  if (program.problem !== null) return pause(program.problem);
  const model = host.job.model === null ? null : handModel(models, runtime, host.job.model);
  if (model && "problem" in model) return pause(model.problem);
  const agent = new ProgramAgent(setup, runtime, program.file, model);
  return new OutsideAgent(agent, createSession(agent));
}

/** What all three programs share: the host's limits and judgment around a program's own loop. */
class OutsideAgent implements RuntimeAgent {
  private readonly ended = defer();
  private bridge: Promise<ToolBridge> | null = null;
  private isOpen = false;
  private withholdsResult = false;

  constructor(
    private readonly agent: ProgramAgent,
    private readonly session: ProgramSession,
  ) {
    agent.host.signal.addEventListener("abort", () => this.ended.resolve());
  }

  async reply(): Promise<string | null> {
    const { agent } = this;
    const { host, transcript } = agent;
    await host.readMessages();
    while (await host.mayCallModel()) {
      const turn = this.takeTurn().catch((error: unknown) => agent.fail(errorMessage(error)));
      await Promise.race([turn.then(() => agent.checked), this.ended.promise]);
      const text = agent.isYielding ? transcript.cutTurn() : transcript.endTurn();
      agent.isYielding = false;
      if (!(await host.readMessages()) && text !== null) return text;
    }
    return null;
  }

  async close(): Promise<void> {
    if (this.withholdsResult) await sleep(LAST_EVENT_MS);
    await Promise.all([this.session.close(), this.agent.withdrawQuestions()]);
    await (await this.bridge?.catch(() => null))?.close();
  }

  private async takeTurn(): Promise<void> {
    const { host } = this.agent;
    const holdsHistory = this.isOpen || (await this.open());
    if (!host.outcome) await this.session.send(nextInput(host.conversation, { holdsHistory }));
  }

  private async open(): Promise<boolean> {
    const { host, setup, tools } = this.agent;
    const { from } = host.job;
    this.isOpen = true;
    this.agent.awaitStart();
    if (setup.tools.length > 0) {
      const { model } = this.agent;
      // Where the program chooses the model, this is the form that every service takes.
      const dialect = dialectOf(model?.provider?.kind ?? "anthropic", model?.id ?? "");
      const offered = setup.tools.map((tool) => adaptTool(tool, dialect));
      this.bridge = openToolBridge(offered, async (name, input) => {
        const result = await tools.call(name, input);
        // The result of an agent's last call would set off a model call that nobody needs.
        this.withholdsResult = host.outcome !== null && !this.session.stopsAfterTools;
        return this.withholdsResult ? defer<never>().promise : result;
      });
    }
    const holdsHistory = await this.session.open(from, await this.bridge);
    if (from && !holdsHistory && !host.outcome) {
      host.record({ role: "notice", text: "The program no longer has this conversation, so it is retold." });
    }
    return holdsHistory;
  }
}

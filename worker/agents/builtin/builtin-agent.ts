import type { Message } from "@/server/core/agents/conversation";
import type { ModelTarget } from "@/server/models/catalog";
import { ContextWindow } from "@/server/models/context-window";
import { languageModel } from "@/server/models/language-model";
import type { ModelReply } from "@/server/models/model-request";
import type { ProviderFault } from "@/server/models/provider-fault";
import { type AgentHost, FLAWS } from "@/worker/agents/agent-host";
import { currentRequest } from "@/server/core/agents/exchange";
import type { RuntimeAgent, RuntimeSetup } from "@/worker/agents/runtime";
import { Compactor } from "./compactor";
import { ModelCaller } from "./model-caller";
import { toAssistantMessage, toModelMessages } from "@/server/models/model-messages";
import { systemPrompt } from "./system-prompt";
import { Toolbox } from "./toolbox";
import { withSentImages } from "@/server/models/tool-images";

const NO_MODEL = "No model is set. Set MUSTER_MODEL, or choose a default model in Settings.";

export async function openBuiltinAgent(setup: RuntimeSetup): Promise<RuntimeAgent | null> {
  const { host, models } = setup;
  const target = host.job.model === null ? { problem: NO_MODEL } : models.locate(host.job.model);
  if ("problem" in target) {
    // A key that is missing on this machine stops every agent alike, and a person can mend it.
    host.end({ status: "paused", pause: { cause: "auth", message: target.problem } });
    return null;
  }
  const limits = models.limitsOf(`${target.provider.name}/${target.id}`);
  const window = new ContextWindow(target, limits, (text) => host.record({ role: "notice", text }));
  // The SDK is loaded now, so that its loading does not count as the agent's silence.
  const [system] = await Promise.all([
    systemPrompt(setup.platform.env, host.job),
    languageModel(target),
    window.discover(),
  ]);
  return new BuiltinAgent(setup, target, window, system);
}

/** Muster's own tool loop: call the model, run the tools that it asks for, and again until it replies. */
class BuiltinAgent implements RuntimeAgent {
  private readonly host: AgentHost;
  private readonly caller: ModelCaller;
  private readonly toolbox: Toolbox;
  private readonly compactor: Compactor;

  constructor(
    setup: RuntimeSetup,
    target: ModelTarget,
    window: ContextWindow,
    private readonly system: string,
  ) {
    this.host = setup.host;
    this.caller = new ModelCaller(setup, target, window);
    this.toolbox = new Toolbox(setup);
    this.compactor = new Compactor(
      setup.host,
      this.caller,
      window,
      system + JSON.stringify(this.toolbox.definitions),
    );
  }

  async reply(): Promise<string | null> {
    while (!this.host.outcome) {
      await this.host.readMessages();
      const message = await this.takeTurn();
      if (!message) continue;
      if (message.toolCalls.length > 0) await this.toolbox.run(message.toolCalls);
      else if (!(await this.host.readMessages())) return message.text;
    }
    return null;
  }

  /** Null when the turn gave nothing to act on: the agent has ended, or must ask again. */
  private async takeTurn(): Promise<Extract<Message, { role: "assistant" }> | null> {
    const { host, caller, compactor } = this;
    if (compactor.isDue()) await compactor.compact();
    const messages = toModelMessages(withSentImages(compactor.conversation(), caller), caller.model);
    const reply = await caller.call({
      system: this.system,
      messages,
      tools: this.toolbox.definitions,
      streamsDraft: true,
    });
    if (!reply) return null;
    if (reply.fault) {
      await this.mend(reply.fault);
      return null;
    }
    const message = toAssistantMessage(reply, caller.model, currentRequest(host.job, host.conversation));
    const flaw = findFlaw(reply, message.toolCalls.length > 0);
    host.record(flaw ? { role: "assistant", text: message.text, toolCalls: [], incomplete: true } : message);
    compactor.recordSize(reply.tokens);
    if (flaw) host.fail(...flaw);
    return flaw ? null : message;
  }

  private async mend(fault: ProviderFault): Promise<void> {
    const { conversation } = this.host;
    if (fault.kind === "context-length" && this.compactor.isPossible()) return this.compactor.compact();
    const isSigned = conversation.some((message) => message.role === "assistant" && message.native);
    if (fault.kind !== "stale-reasoning" || !isSigned) return this.caller.giveUp(fault);
    for (const [index, message] of conversation.entries()) {
      if (message.role === "assistant") conversation[index] = { ...message, native: undefined };
    }
  }
}

/** A tool call that was cut short goes back to the model as malformed, so it needs no failure here. */
function findFlaw(
  { finish, refusal }: ModelReply,
  callsTools: boolean,
): Parameters<AgentHost["fail"]> | null {
  const [cause, message] = FLAWS.refusal;
  if (finish?.unified === "content-filter")
    return [cause, refusal ? `${message} It said: ${refusal}` : message];
  return finish?.unified === "length" && !callsTools ? FLAWS.length : null;
}

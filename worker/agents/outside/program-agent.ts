import { type Access, allows } from "@/server/core/agents/access";
import { formatDuration } from "@/server/core/text/format";
import type { Tokens } from "@/server/core/agents/usage";
import { type OutsideRuntime, PROGRAMS } from "@/server/core/agents/runtimes";
import { describeFault, type ProviderFault } from "@/server/models/provider-fault";
import { showsOutage } from "@/server/models/shared-faults";
import { awaitPermission, type PermissionAnswer } from "@/server/permissions/await-permission";
import { AwakeTimer } from "@/server/platform/awake-time";
import type { Platform } from "@/server/platform/platform";
import type { HandedModel } from "@/server/runtimes/runtime-model";
import type { AgentHost } from "@/worker/agents/agent-host";
import type { RuntimeSetup } from "@/worker/agents/runtime";
import { HostTools } from "./host-tools";
import { Transcript } from "./transcript";

const NEEDS = {
  read_file: "read",
  list_files: "read",
  search_files: "read",
  web_fetch: "read",
  write_file: "edit",
  edit_file: "edit",
  shell: "shell",
} satisfies Record<string, Access>;

export type BuiltinToolName = keyof typeof NEEDS;

const START_TIMEOUT_MS = 120_000;

const UNATTENDED: PermissionAnswer = {
  isAllowed: false,
  reason: "Denied, because nobody attends this work.",
};

/** One agent as its adapter sees it: what to start, and where to report all that the program does. */
export class ProgramAgent {
  readonly platform: Platform;
  readonly host: AgentHost;
  readonly transcript: Transcript;
  readonly tools: HostTools;
  /** Its turn is being ended early, so that the next can begin with a person's message. */
  isYielding = false;
  /** Settles once the latest `checkLimits` has done all that it will. */
  checked: Promise<void> = Promise.resolve();
  /** How a program that calls `checkLimits` has its turn ended. */
  interruptTurn: (() => Promise<unknown>) | undefined;
  private readonly questions = new Set<Promise<PermissionAnswer>>();
  private waits = 0;
  private startTimer: AwakeTimer | undefined;

  constructor(
    readonly setup: RuntimeSetup,
    readonly runtime: OutsideRuntime,
    /** The program's file. */
    readonly file: string,
    /** Null leaves the choice to the program. */
    readonly model: HandedModel | null,
  ) {
    this.platform = setup.platform;
    this.host = setup.host;
    this.transcript = new Transcript(setup.host);
    this.tools = new HostTools(setup, this.transcript);
  }

  /** Whether the access level, the grants and the profile give it the like of this tool of the built-in agent. */
  hasTool(name: BuiltinToolName): boolean {
    const { workspace, toolNames } = this.host.job;
    if (name === "web_fetch" && !workspace.grants.network) return false;
    return allows(workspace.access, NEEDS[name]) && (toolNames?.includes(name) ?? true);
  }

  /** The time that a program takes to start is not the agent's, so it has a limit of its own. */
  awaitStart(): void {
    const { host } = this;
    const reason = `${PROGRAMS[this.runtime].label} to start`;
    this.waits++;
    host.recordWait({ reason, until: new Date(Date.now() + START_TIMEOUT_MS) });
    const giveUp = (): void => this.fail(`It did not start within ${formatDuration(START_TIMEOUT_MS)}.`);
    this.startTimer = new AwakeTimer(START_TIMEOUT_MS, giveUp);
    host.signal.addEventListener("abort", () => this.startTimer?.clear());
  }

  /** The first activity shows that the program has started. */
  recordActivity(): void {
    if (this.startTimer) {
      this.startTimer.clear();
      this.startTimer = undefined;
      this.endWait();
    }
    if (!this.host.outcome) this.host.recordActivity();
  }

  /** One model call. `model` is as `provider/model`; the program's own figure serves where Muster has no price. */
  bill(model: string, tokens: Tokens, ownCostUsd: number | null = null): void {
    this.host.observer.onModel?.(model);
    this.host.recordUsage({ ...tokens, costUsd: this.setup.models.costOf(model, tokens) ?? ownCostUsd });
  }

  /** Asked between a turn's tools and its next model call. When it gives false, the turn must end. */
  async mayGoOn({ canWait = true } = {}): Promise<boolean> {
    this.isYielding ||= (await this.host.unreadMessages()).length > 0;
    return !this.isYielding && this.host.mayCallModel({ canWait });
  }

  /** For a program that does not wait for leave to call the model: a pause, a limit or a message interrupts it. */
  checkLimits(): void {
    const check = async (): Promise<void> => {
      await this.mayGoOn({ canWait: false });
      // The turn may have ended by itself meanwhile.
      if (this.isYielding) await this.interruptTurn?.().catch(() => undefined);
    };
    this.checked = this.checked.then(check).catch((error: unknown) => this.host.crash(error));
  }

  /** The program is about to try a model call again. No retry mends a bad key, a spent quota or an unknown model. */
  retrying(fault: ProviderFault, delayMs: number): void {
    if (["auth", "quota", "unknown-model"].includes(fault.kind)) return this.giveUp(fault);
    if (this.host.outcome) return;
    const { label } = PROGRAMS[this.runtime];
    this.host.record({ role: "notice", text: `${label} is trying again after a fault: ${fault.detail}` });
    if (delayMs <= 0) return;
    const reason = fault.kind === "rate-limit" ? "the provider's rate limit" : "the provider to recover";
    this.waits++;
    this.host.recordWait({ reason, until: new Date(Date.now() + delayMs) });
    setTimeout(() => this.endWait(), delayMs).unref();
  }

  noteSummary(): void {
    const text = `${PROGRAMS[this.runtime].label} summarized the conversation to make room.`;
    if (!this.host.outcome) this.host.record({ role: "notice", text });
  }

  giveUp(fault: ProviderFault): void {
    const message = this.model?.provider
      ? describeFault(fault, this.model.provider)
      : this.describeOwn(fault);
    // The program has done its own waiting and retrying by now.
    if (showsOutage(fault)) this.host.pauseForOutage(message);
    else this.host.endWithFault(fault.kind, message, fault.retryAfterMs);
  }

  fail(cause: string): void {
    this.host.fail("runtime", `${PROGRAMS[this.runtime].label} failed. ${cause}`);
  }

  /** Never rejects, so that the program always gets an answer. */
  async askPermission(action: string, detail: string): Promise<PermissionAnswer> {
    const { host } = this;
    if (host.outcome) return UNATTENDED;
    this.transcript.recordCalls();
    const answer = host.job.workspace.isUnattended ? UNATTENDED : await this.askPerson(action, detail);
    if (!host.signal.aborted)
      host.record({ role: "notice", text: `Asked to use ${action}. ${answer.reason}` });
    return answer;
  }

  /** Resolves when the agent's requests have left the Inbox, which they do once it has ended. */
  async withdrawQuestions(): Promise<void> {
    await Promise.all(this.questions);
  }

  private async askPerson(action: string, detail: string): Promise<PermissionAnswer> {
    const { host } = this;
    const question = {
      jobId: host.job.workspace.jobId,
      agent: host.job.label ?? "Assistant",
      action,
      detail,
    };
    const control = { signal: host.signal, onWait: host.recordWait };
    const asking = awaitPermission(this.platform, question, control).catch((error: unknown) => {
      host.crash(error);
      return UNATTENDED;
    });
    this.waits++;
    this.questions.add(asking);
    const answer = await asking;
    this.questions.delete(asking);
    this.endWait();
    return answer;
  }

  private endWait(): void {
    if (--this.waits === 0 && !this.host.outcome) this.host.recordWait(null);
  }

  private describeOwn({ kind, detail }: ProviderFault): string {
    const { label, signIn } = PROGRAMS[this.runtime];
    if (kind === "auth")
      return `${label} is not signed in, or its key was rejected. Run "${signIn}" on ${this.platform.env.host}. It said: ${detail}`;
    if (kind === "quota")
      return `${label}'s quota or credit is spent. Add credit or wait for it to renew. It said: ${detail}`;
    return `${label}: ${detail}`;
  }
}

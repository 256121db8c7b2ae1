import { setTimeout as sleep } from "node:timers/promises";
import { formatDuration } from "@/server/core/text/format";
import type { ModelReply } from "@/server/models/model-request";
import { describeFault, type FaultKind, type ProviderFault } from "@/server/models/provider-fault";
import { withJitter } from "@/server/models/provider-gate";
import type { Provider } from "@/server/models/providers";
import type { AgentHost } from "@/worker/agents/agent-host";

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 8000;
const MAX_RETRY_AFTER_MS = 60_000;
const RETRIES_PER_ROUND = 4;
/** A 503 blames the server, which may turn away every other request at random. */
const RETRIES_PER_ROUND_OF_503 = 7;

/** A server that finds fault with a request is at least there to read it. */
const SIGNS_OF_LIFE: FaultKind[] = ["rejected", "refused", "context-length"];

export interface Surroundings {
  host: AgentHost;
  provider: Provider;
  /** How long to wait for a provider that is down. */
  outageMs: number;
  /** Whether the model answered any request that began after this reading of `performance.now()`. */
  hasAnsweredSince(time: number): boolean;
  /** Asks the model something trivial. Null when no request was made. */
  probe(patienceMs?: number): Promise<ModelReply | null>;
}

/**
 * The passing faults that one model call has met in a row. After each round of retries it finds out whose they
 * are. If the model answers others, they are this call's, and its agent fails. If not, the provider is down: the
 * agent waits, and then pauses its run.
 */
export class FaultStreak {
  private faults = 0;
  private faultsInRound = 0;
  private previousFaultAt = 0;
  /** The sum of the delays, to which a machine that sleeps adds nothing. */
  private waitedMs = 0;
  private verdict: "unknown" | "down" | "own" = "unknown";

  constructor(private readonly around: Surroundings) {}

  /** Returns when the call may be made again, or its agent has ended. */
  async recover(fault: ProviderFault, hadBegunToReply: boolean): Promise<void> {
    const { host, provider, outageMs } = this.around;
    const cause = describeFault(fault, provider);
    if (this.verdict === "own") return host.endWithFault(fault.kind, cause);
    if (this.verdict === "unknown")
      host.record({ role: "notice", text: `Trying again after a fault at ${cause}` });

    const retries = fault.status === 503 ? RETRIES_PER_ROUND_OF_503 : RETRIES_PER_ROUND;
    const isOutOfPatience = this.verdict === "down" && this.waitedMs >= outageMs;
    if (++this.faultsInRound >= retries || isOutOfPatience) {
      this.faultsInRound = 0;
      if (hadBegunToReply || (await this.isModelUp(this.previousFaultAt))) this.verdict = "own";
      else if (this.waitedMs >= outageMs) return host.pauseForOutage(cause);
      else this.noteOutage();
    }
    this.previousFaultAt = performance.now();
    await this.wait(fault);
  }

  /** Ends the agent whose request went silent: alone if the model answers others, and else with a pause. */
  async judgeSilence(askedAt: number): Promise<void> {
    const { around } = this;
    const { host, provider, outageMs } = around;
    host.recordWait({ reason: `${provider.name} to recover`, until: new Date(Date.now() + outageMs) });
    const isUp = (await this.isModelUp(askedAt, outageMs)) || around.hasAnsweredSince(askedAt);
    host.recordWait(null);
    if (isUp) return host.timeOut("idle-timeout");
    const silence = formatDuration(host.job.limits.idleTimeoutMs);
    host.pauseForOutage(
      `${provider.name}: it sent nothing for ${silence}, and did not answer a one-line prompt either. If it is only slow, run fewer agents at once or raise the idle timeout.`,
    );
  }

  private async isModelUp(since: number, patienceMs?: number): Promise<boolean> {
    const { around } = this;
    if (around.hasAnsweredSince(since)) return true;
    const reply = await around.probe(patienceMs);
    return reply !== null && (!reply.fault || SIGNS_OF_LIFE.includes(reply.fault.kind));
  }

  private noteOutage(): void {
    const { host, provider, outageMs } = this.around;
    if (this.verdict === "down" || host.outcome) return;
    this.verdict = "down";
    const text = `${provider.name} answers no call. Waiting for it, up to ${formatDuration(outageMs)} in all.`;
    host.record({ role: "notice", text });
  }

  private async wait({ retryAfterMs }: ProviderFault): Promise<void> {
    const { host, provider, outageMs } = this.around;
    if (host.outcome) return;
    const backoffMs = Math.min(FIRST_DELAY_MS * 2 ** this.faults++, LONGEST_DELAY_MS, outageMs / 8);
    const waitMs = withJitter(Math.max(backoffMs, Math.min(retryAfterMs ?? 0, MAX_RETRY_AFTER_MS)));
    this.waitedMs += waitMs;
    host.recordWait({ reason: `${provider.name} to recover`, until: new Date(Date.now() + waitMs) });
    await sleep(waitMs, undefined, { signal: host.signal }).catch(() => undefined);
    host.recordWait(null);
  }
}

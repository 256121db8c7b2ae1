import { MAX_TIMER_MS } from "@/server/core/time";
import type { AgentLimits } from "./agent-job";

export type Timeout = "idle-timeout" | "deadline";

/** An agent's idle timeout and deadline. Neither runs while the clock is stopped. */
export class AgentClock {
  private idle: NodeJS.Timeout | undefined;
  private deadline: NodeJS.Timeout | undefined;
  private startedAt = 0;
  private spentMs = 0;

  constructor(
    private readonly limits: AgentLimits,
    private readonly onTimeout: (timeout: Timeout) => void,
  ) {}

  start(): void {
    if (this.idle) return;
    this.startedAt = performance.now();
    this.idle = this.after(this.limits.idleTimeoutMs, "idle-timeout");
    this.deadline = this.after(this.limits.deadlineMs - this.spentMs, "deadline");
  }

  stop(): void {
    if (!this.idle) return;
    this.spentMs += performance.now() - this.startedAt;
    clearTimeout(this.idle);
    clearTimeout(this.deadline);
    this.idle = undefined;
  }

  recordActivity(): void {
    this.idle?.refresh();
  }

  private after(delayMs: number, timeout: Timeout): NodeJS.Timeout {
    return setTimeout(this.onTimeout, Math.min(Math.max(delayMs, 0), MAX_TIMER_MS), timeout);
  }
}

import { AwakeTimer } from "@/server/platform/awake-time";
import type { AgentLimits } from "./agent-job";

export type Timeout = "idle-timeout" | "deadline";

/** An agent's idle timeout and deadline. Neither runs while the clock is stopped, or while the machine sleeps. */
export class AgentClock {
  private idle: AwakeTimer | undefined;
  private deadline: AwakeTimer | undefined;
  private spentMs = 0;
  private idleHolds = 0;

  constructor(
    private readonly limits: AgentLimits,
    private readonly onTimeout: (timeout: Timeout) => void,
  ) {}

  start(): void {
    this.deadline ??= new AwakeTimer(this.limits.deadlineMs - this.spentMs, () => this.onTimeout("deadline"));
    this.settleIdle();
  }

  stop(): void {
    this.spentMs += this.deadline?.elapsedMs ?? 0;
    this.deadline?.clear();
    this.deadline = undefined;
    this.settleIdle();
  }

  recordActivity(): void {
    this.idle?.restart();
  }

  /** Only the deadline runs during `work`. */
  async allowSilence<Result>(work: () => Promise<Result>): Promise<Result> {
    this.idleHolds++;
    this.settleIdle();
    try {
      return await work();
    } finally {
      this.idleHolds--;
      this.settleIdle();
    }
  }

  private settleIdle(): void {
    if (this.deadline && this.idleHolds === 0) {
      this.idle ??= new AwakeTimer(this.limits.idleTimeoutMs, () => this.onTimeout("idle-timeout"));
    } else {
      this.idle?.clear();
      this.idle = undefined;
    }
  }
}

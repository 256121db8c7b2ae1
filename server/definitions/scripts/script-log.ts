import type { LogLevel, ScriptEffect } from "@/server/core/runs/script-protocol";
import { count, truncate } from "@/server/core/text/text";
import { Fault } from "./faults";
import type { SandboxLimits } from "./limits";

/** Bounds what a script displays. A full log costs the rest of the log, and only a flood costs the run. */
export class ScriptLog {
  private lines = 0;
  private length = 0;
  private burst = 0;
  private isFull = false;

  constructor(
    private readonly limits: SandboxLimits,
    private readonly emit: (effect: ScriptEffect) => void,
  ) {}

  beginStep(): void {
    this.burst = 0;
  }

  line(level: LogLevel, whole: string): void {
    const text = truncate(whole, this.limits.logLineLength);
    if (this.admit(text)) this.emit({ type: "log", level, text });
  }

  phase(title: string): void {
    if (this.admit(title)) this.emit({ type: "phase", title });
  }

  private admit(text: string): boolean {
    if (++this.burst > this.limits.logBurst) {
      throw new Fault(
        `The script logged more than ${count(this.limits.logBurst, "line")} without waiting for an agent. Look for an endless loop.`,
      );
    }
    if (this.isFull) return false;
    this.length += text.length;
    this.isFull = ++this.lines > this.limits.logLines || this.length > this.limits.logLength;
    if (this.isFull)
      this.emit({ type: "log", level: "warning", text: "The log is full, so later lines are dropped." });
    return !this.isFull;
  }
}

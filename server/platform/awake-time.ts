const LONGEST_TICK_MS = 1000;
const MIN_TICKS = 4;

/**
 * A timeout that counts only time in which this process could act. It counts ticks, and a tick that comes late
 * counts no more than one on time. So a sleep, a freeze or a blocked event loop costs one tick at most, and what
 * arrived meanwhile is read before the time is up.
 */
export class AwakeTimer {
  private readonly ticksInAll: number;
  private readonly tickMs: number;
  private readonly interval: NodeJS.Timeout;
  private ticks = 0;
  private tickedAt = performance.now();

  constructor(delayMs: number, onDue: () => void) {
    const boundedMs = Math.min(Math.max(delayMs, 0), Number.MAX_SAFE_INTEGER);
    this.ticksInAll = Math.max(MIN_TICKS, Math.ceil(boundedMs / LONGEST_TICK_MS));
    this.tickMs = Math.ceil(boundedMs / this.ticksInAll);
    this.interval = setInterval(() => {
      this.tickedAt = performance.now();
      if (++this.ticks < this.ticksInAll) return;
      this.clear();
      onDue();
    }, this.tickMs);
  }

  get elapsedMs(): number {
    return this.ticks * this.tickMs + Math.min(performance.now() - this.tickedAt, this.tickMs);
  }

  /** Counts from nothing again, unless it is due or cleared. */
  restart(): void {
    this.ticks = 0;
    this.tickedAt = performance.now();
    this.interval.refresh();
  }

  clear(): void {
    clearInterval(this.interval);
  }
}

/**
 * Reads how long some computing has taken, leaving out time in which the process got no processor. Node 20 gives
 * no CPU time for one thread, and both the process's CPU time and the time on the clock are upper bounds of it.
 */
export function startBusyStopwatch(): () => number {
  const startedAt = performance.now();
  const cpuAtStart = process.cpuUsage();
  return () => {
    const { user, system } = process.cpuUsage(cpuAtStart);
    return Math.min(performance.now() - startedAt, (user + system) / 1000);
  };
}

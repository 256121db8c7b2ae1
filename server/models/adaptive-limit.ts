const SUCCESSES_PER_RAISE = 16;
const RAISE_INTERVAL_MS = 20_000;

/** How many calls one process sends to a provider at once. There is no limit until the provider objects. */
export class AdaptiveLimit {
  value = Infinity;
  private successes = 0;
  private changedAt = 0;

  /** The calls that the provider has not turned away are the best measure of what it accepts. */
  lower(otherCallsInFlight: number, now = Date.now()): void {
    this.set(Math.max(1, Math.min(this.value, otherCallsInFlight)), now);
  }

  /** Each raise may cost a rejected call and a cool-down, so raises are rare. `demand` counts waiting calls too. */
  recordSuccess(demand: number, now = Date.now()): void {
    if (this.value === Infinity) return;
    if (++this.successes < SUCCESSES_PER_RAISE && now - this.changedAt < RAISE_INTERVAL_MS) return;
    this.set(demand < this.value ? Infinity : Math.ceil(this.value * 1.5), now);
  }

  private set(value: number, now: number): void {
    this.value = value;
    this.successes = 0;
    this.changedAt = now;
  }
}

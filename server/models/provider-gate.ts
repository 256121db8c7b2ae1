import type { Wait } from "@/server/core/agents/agent-outcome";
import { count } from "@/server/core/text/text";
import type { Platform } from "@/server/platform/platform";
import { AdaptiveLimit } from "./adaptive-limit";
import { SharedLimits } from "./shared-limits";
import { TicketQueue } from "./ticket-queue";

const POLL_MS = 100;
const MAX_BACKOFF_MS = 60_000;

/** Leave to make one request. `leave` must follow, whatever happens. */
export interface Pass {
  /** False when a cool-down began after the pass was given. Then no request may be made with it. */
  start(): boolean;
  succeeded(): void;
  rateLimited(retryAfterMs: number | null): Promise<void>;
  leave(): Promise<void>;
}

interface Waiter {
  admit(pass: Pass | null): void;
  fail(error: unknown): void;
  onWait(wait: Wait | null): void;
  told: Wait | null;
}

const gates = new WeakMap<Platform["db"], Map<string, ProviderGate>>();

/** The one gate through which this process's calls to a provider pass. */
export function providerGate(platform: Platform, provider: string): ProviderGate {
  const ofPlatform = gates.get(platform.db) ?? new Map<string, ProviderGate>();
  const gate = ofPlatform.get(provider) ?? new ProviderGate(platform, provider);
  gates.set(platform.db, ofPlatform.set(provider, gate));
  return gate;
}

/** Admits calls in order, as the provider's cool-down, its ceiling and the adaptive limit allow. */
export class ProviderGate {
  /** Cool-downs since the last call that succeeded. */
  coolDownsInARow = 0;
  private readonly waiters = new Set<Waiter>();
  private readonly limit = new AdaptiveLimit();
  private readonly shared: SharedLimits;
  private readonly tickets: TicketQueue;
  private readonly topic: string;
  private readonly inFlight = new Set<Pass>();
  private passes = 0;
  private isAdmitting = false;

  constructor(
    private readonly platform: Platform,
    private readonly provider: string,
  ) {
    this.shared = new SharedLimits(platform, provider);
    this.tickets = new TicketQueue(platform, provider);
    this.topic = `provider:${provider}`;
  }

  get callsInFlight(): number {
    return this.inFlight.size;
  }

  /** Null when `signal` aborts first. */
  enter(signal: AbortSignal, onWait: Waiter["onWait"]): Promise<Pass | null> {
    if (signal.aborted) return Promise.resolve(null);
    return new Promise((resolve, fail) => {
      const giveUp = (): void => {
        waiter.admit(null);
        this.platform.signals.send(this.topic);
      };
      const admit = (pass: Pass | null): void => {
        this.waiters.delete(waiter);
        signal.removeEventListener("abort", giveUp);
        if (waiter.told) onWait(null);
        resolve(pass);
      };
      const waiter: Waiter = { admit, fail, onWait, told: null };
      signal.addEventListener("abort", giveUp);
      this.waiters.add(waiter);
      if (!this.isAdmitting) void this.admitAll();
    });
  }

  private async admitAll(): Promise<void> {
    this.isAdmitting = true;
    while (this.waiters.size > 0) {
      try {
        const wait = await this.admitNext();
        if (wait) await this.holdAll(wait);
      } catch (error) {
        for (const waiter of this.waiters) waiter.fail(error);
        this.waiters.clear();
      }
      if (this.waiters.size === 0) await this.tickets.withdraw();
    }
    this.isAdmitting = false;
  }

  /** Admits the longest waiter, or says what it waits for. */
  private async admitNext(): Promise<Wait | null> {
    await this.shared.refresh();
    const { ceiling, isCoolingDown, coolDownUntil } = this.shared;
    if (isCoolingDown) return { reason: `${this.provider}'s rate limit`, until: new Date(coolDownUntil) };
    if (this.passes >= this.limit.value) {
      return { reason: `a turn under ${this.provider}'s rate limit`, until: null };
    }
    const ticket = ceiling === null ? null : await this.tickets.take(ceiling);
    if (ceiling !== null && ticket === null) {
      return { reason: `a turn under ${this.provider}'s ceiling of ${count(ceiling, "call")}`, until: null };
    }
    const pass = this.createPass(ticket);
    const [first] = this.waiters;
    if (first) first.admit(pass);
    else await pass.leave();
    return null;
  }

  private async holdAll(wait: Wait): Promise<void> {
    for (const waiter of this.waiters) {
      const { told } = waiter;
      if (told?.reason === wait.reason && told.until?.getTime() === wait.until?.getTime()) continue;
      waiter.told = wait;
      waiter.onWait(wait);
    }
    await this.platform.signals.wait(this.topic, POLL_MS);
  }

  private createPass(ticket: number | null): Pass {
    this.passes++;
    const pass: Pass = {
      start: () => {
        if (this.shared.isCoolingDown) return false;
        this.inFlight.add(pass);
        return true;
      },
      succeeded: () => {
        this.coolDownsInARow = 0;
        this.limit.recordSuccess(this.passes + this.waiters.size);
      },
      rateLimited: (retryAfterMs) => {
        this.inFlight.delete(pass);
        this.limit.lower(this.inFlight.size);
        if (!this.shared.isCoolingDown) this.coolDownsInARow++;
        return this.shared.coolDown(coolDownMs(retryAfterMs, this.coolDownsInARow));
      },
      leave: async () => {
        this.inFlight.delete(pass);
        this.passes--;
        if (ticket !== null) await this.tickets.release(ticket);
        this.platform.signals.send(this.topic);
      },
    };
    return pass;
  }
}

/** Never less than the provider asks for. It grows while nothing succeeds, even if the provider asks for no wait. */
function coolDownMs(retryAfterMs: number | null, coolDownsInARow: number): number {
  const firstMs = retryAfterMs === null ? 1000 : 50;
  const backoffMs = Math.min(firstMs * 2 ** Math.max(0, coolDownsInARow - 1), MAX_BACKOFF_MS);
  return withJitter(Math.max(retryAfterMs ?? 0, backoffMs));
}

export function withJitter(delayMs: number): number {
  return Math.ceil(delayMs + Math.random() * Math.min(delayMs / 5, 2000));
}

import type { Pause, Wait } from "@/server/core/agents/agent-outcome";
import { roundUsd } from "@/server/core/agents/usage";
import type { Lease } from "@/server/jobs/lease";
import type { Tx } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { lockReservations, readOtherReservations, reserve, type Reserver } from "@/server/spend/reservations";
import { type SharedCap, StandingCaps } from "./standing-caps";

const POLL_MS = 200;
/** Far from a cap, a drive reserves ahead for this long, so that its calls need not ask the database. */
const ALLOWANCE_MS = 1000;
const ALLOWANCE_CALLS = 200;
const ALLOWANCE_SHARE = 1 / 20;

const WAIT: Wait = { reason: "calls in flight to leave room under the cost cap", until: null };

/** A call that is about to start, or in flight. Its estimate changes as other calls show what they cost. */
export interface Claim {
  estimateUsd(): number;
}

export interface Waiting {
  signal: AbortSignal;
  /** Null for a call that starts whatever the answer, and so must be counted at once. */
  onWait: ((wait: Wait | null) => void) | null;
}

/** The caps that bind one drive. */
export interface Caps {
  projectId: string;
  personId: string;
  parentId: string | null;
  /** What this job alone spends, which is known without the database. */
  own?: { roomUsd(): number; check(): Pause | null };
  shared?: SharedCap;
  dailyPause(limitUsd: number): Pause;
  /** Resolves once the ledger has all that the drive has spent. */
  commit(): Promise<void>;
}

interface Waiter extends Waiting {
  claim: Claim;
  isTold: boolean;
  answer(pause: Pause | null): void;
  fail(error: unknown): void;
}

interface Grant {
  pause: Pause | null;
  /** For the calls that wait now and may start. */
  startingUsd: number;
  /** For calls that are yet to come. */
  aheadUsd: number;
}

/**
 * Admits a drive's calls in order, while what is spent and what is in flight stay under every cap. A call that has
 * no room waits for those in flight, and work pauses only once the money is really spent.
 */
export class CapGate {
  private readonly waiters = new Set<Waiter>();
  private readonly inFlight = new Set<Claim>();
  private readonly closing = new AbortController();
  private readonly topic: string;
  private readonly standing: StandingCaps;
  private readonly reserver: Reserver;
  /** What the database holds for this job: its calls in flight, and the allowance. */
  private reservedUsd = 0;
  private allowance = { usd: 0, untilMs: 0 };
  private serving: Promise<void> | null = null;
  private stirs = 0;

  constructor(
    private readonly platform: Platform,
    private readonly lease: Lease,
    private readonly caps: Caps,
  ) {
    const { projectId, personId, parentId } = caps;
    this.topic = `caps:${lease.id}`;
    this.reserver = { jobId: lease.id, projectId, personId, parentId };
    this.standing = new StandingCaps(platform, caps, (limitUsd) => caps.dailyPause(limitUsd));
  }

  /** Null when the call may start, or `signal` has aborted. `release` must follow. */
  admit(claim: Claim, { signal, onWait }: Waiting): Promise<Pause | null> {
    if (signal.aborted) return Promise.resolve(null);
    return new Promise((resolve, fail) => {
      const giveUp = (): void => waiter.answer(null);
      const answer = (pause: Pause | null): void => {
        this.waiters.delete(waiter);
        signal.removeEventListener("abort", giveUp);
        if (waiter.isTold) onWait?.(null);
        resolve(pause);
      };
      const waiter: Waiter = { claim, signal, onWait, isTold: false, answer, fail };
      signal.addEventListener("abort", giveUp);
      this.waiters.add(waiter);
      this.stir();
    });
  }

  /** Ends a call. `overrunUsd` is what it cost beyond its estimate. */
  release(claim: Claim, overrunUsd = 0): void {
    for (const waiter of this.waiters) if (waiter.claim === claim) waiter.answer(null);
    this.inFlight.delete(claim);
    this.allowance.usd = roundUsd(this.allowance.usd - Math.max(0, overrunUsd));
    if (this.waiters.size > 0 || this.reservedUsd > 0) this.stir();
  }

  /** Resolves once the gate writes no more. Its reservation lapses with the lease. */
  async close(): Promise<void> {
    this.closing.abort();
    for (const waiter of this.waiters) waiter.answer(null);
    await this.serving;
    await this.standing.alert();
  }

  private get inFlightUsd(): number {
    let sum = 0;
    for (const claim of this.inFlight) sum += claim.estimateUsd();
    return roundUsd(sum);
  }

  private stir(): void {
    this.stirs++;
    if (this.serving) this.platform.signals.send(this.topic);
    else if (!this.closing.signal.aborted) this.serving = this.serve();
  }

  private async serve(): Promise<void> {
    try {
      while (!this.closing.signal.aborted) {
        const { stirs } = this;
        const isSettled = await this.serveOnce();
        if (this.stirs !== stirs) continue;
        if (isSettled) break;
        for (const waiter of this.waiters) {
          if (!waiter.isTold) waiter.onWait?.(WAIT);
          waiter.isTold = true;
        }
        await this.platform.signals.wait(this.topic, POLL_MS, this.closing.signal);
      }
    } catch (error) {
      this.platform.log.debug({ err: error, job: this.lease.id }, "Caps could not be checked");
      for (const waiter of this.waiters) waiter.fail(error);
      this.waiters.clear();
    }
    this.serving = null;
  }

  /** Resolves to whether nobody waits, and no more is reserved than is in flight. */
  private async serveOnce(): Promise<boolean> {
    const shared = await this.readSharedCaps();
    const owedUsd = (): number => (shared.length > 0 ? this.inFlightUsd : 0);
    const isFresh = Date.now() < this.allowance.untilMs;
    if (shared.length === 0 || isFresh) this.admitWaiters(shared.length > 0);
    const needsRoom = shared.length > 0 && this.waiters.size > 0;
    if (needsRoom || (!isFresh && this.reservedUsd !== owedUsd())) {
      const pause = await this.renewReservation(shared, owedUsd());
      if (pause) for (const waiter of this.waiters) waiter.answer(pause);
      else this.admitWaiters(shared.length > 0);
    }
    return this.waiters.size === 0 && this.reservedUsd === owedUsd();
  }

  private admitWaiters(needsAllowance: boolean): void {
    const { own } = this.caps;
    const pause = own?.check();
    let roomUsd = this.ownRoomUsd();
    for (const waiter of this.waiters) {
      const usd = waiter.claim.estimateUsd();
      if (pause) waiter.answer(pause);
      else if (fits(waiter, roomUsd) && (!needsAllowance || usd <= this.allowance.usd)) {
        roomUsd = roundUsd(roomUsd - usd);
        if (needsAllowance) this.allowance.usd = roundUsd(this.allowance.usd - usd);
        this.inFlight.add(waiter.claim);
        waiter.answer(null);
      }
    }
  }

  private ownRoomUsd(): number {
    return roundUsd((this.caps.own?.roomUsd() ?? Infinity) - this.inFlightUsd);
  }

  /** `inFlightUsd` is from before the commit, so a call that ends meanwhile counts twice for a moment, never not at all. */
  private async renewReservation(shared: SharedCap[], inFlightUsd: number): Promise<Pause | null> {
    const { db, env } = this.platform;
    const totalOf = ({ startingUsd, aheadUsd }: Grant): number =>
      roundUsd(inFlightUsd + startingUsd + aheadUsd);
    this.allowance = { usd: 0, untilMs: 0 };
    await this.caps.commit();
    let grant = await this.findRoom(db, shared, inFlightUsd);
    if (totalOf(grant) !== this.reservedUsd) {
      grant = await this.lease.write(async (tx) => {
        await lockReservations(tx, env, this.reserver);
        const locked = await this.findRoom(tx, shared, inFlightUsd);
        await reserve(tx, this.reserver, totalOf(locked));
        return locked;
      });
    }
    this.reservedUsd = totalOf(grant);
    const isFar = grant.pause === null && (grant.aheadUsd > 0 || this.reservedUsd === 0);
    const usd = roundUsd(grant.startingUsd + grant.aheadUsd);
    this.allowance = { usd, untilMs: isFar ? Date.now() + ALLOWANCE_MS : 0 };
    return grant.pause;
  }

  private async findRoom(tx: Tx, shared: SharedCap[], inFlightUsd: number): Promise<Grant> {
    // Reservations are read before the ledger, since money moves from the one to the other.
    const others = await readOtherReservations(tx, this.platform.env, this.reserver);
    let sharedRoomUsd = Infinity;
    for (const cap of shared) {
      const spentUsd = await cap.readSpentUsd(tx);
      if (spentUsd >= cap.limitUsd) return { pause: cap.pause, startingUsd: 0, aheadUsd: 0 };
      const reservedUsd = others
        .filter((other) => cap.covers(other))
        .reduce((sum, other) => sum + other.amountUsd, inFlightUsd);
      sharedRoomUsd = Math.min(sharedRoomUsd, roundUsd(cap.limitUsd - spentUsd - reservedUsd));
    }
    if (shared.length === 0) return { pause: null, startingUsd: 0, aheadUsd: 0 };
    const roomUsd = Math.min(sharedRoomUsd, this.ownRoomUsd());
    let [startingUsd, dearestUsd] = [0, 0];
    for (const waiter of this.waiters) {
      if (!fits(waiter, roundUsd(roomUsd - startingUsd))) continue;
      startingUsd = roundUsd(startingUsd + waiter.claim.estimateUsd());
      dearestUsd = Math.max(dearestUsd, waiter.claim.estimateUsd());
    }
    const aheadUsd = Math.min((sharedRoomUsd - startingUsd) * ALLOWANCE_SHARE, dearestUsd * ALLOWANCE_CALLS);
    return { pause: null, startingUsd, aheadUsd: aheadUsd < dearestUsd ? 0 : roundUsd(aheadUsd) };
  }

  private async readSharedCaps(): Promise<SharedCap[]> {
    const standing = await this.standing.read();
    return this.caps.shared ? [...standing, this.caps.shared] : standing;
  }
}

/** The last call under a cap may pass it. What is free, or cannot wait, needs no room. */
function fits({ claim, onWait }: Waiter, roomUsd: number): boolean {
  return roomUsd > 0 || onWait === null || claim.estimateUsd() === 0;
}

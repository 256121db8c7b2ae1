import { MINUTE_MS } from "@/server/core/time";

/** Above about this many for one key, OpenAI sends requests on to machines that lack the prefix. */
const REQUESTS_PER_MINUTE = 15;

/** One cache key, and the conversations that use it. */
export class KeyLane {
  private sentAtMs: number[] = [];
  /** Each aborts when its conversation has ended. */
  private members: AbortSignal[] = [];

  constructor(readonly key: string) {}

  /** Counts a request, unless it would be one too many. */
  take(): boolean {
    if (this.recentRequests() >= REQUESTS_PER_MINUTE) return false;
    this.sentAtMs.push(Date.now());
    return true;
  }

  /** Counts a newcomer's request, if that leaves room for every member's next turn. */
  join(member: AbortSignal): boolean {
    this.members = this.members.filter((other) => !other.aborted && other !== member);
    if (this.recentRequests() + this.members.length + 2 > REQUESTS_PER_MINUTE) return false;
    this.members.push(member);
    return this.take();
  }

  private recentRequests(): number {
    this.sentAtMs = this.sentAtMs.filter((time) => Date.now() - time < MINUTE_MS);
    return this.sentAtMs.length;
  }
}

/** Spreads the conversations that share a prefix over as few keys as the rate allows. */
export class KeyLanes {
  private readonly byPrefix = new Map<string, KeyLane[]>();

  join(prefix: string, member: AbortSignal): KeyLane {
    const lanes = this.byPrefix.get(prefix) ?? [];
    const joined = lanes.find((lane) => lane.join(member));
    if (joined) return joined;
    const lane = new KeyLane(`${prefix}-${lanes.length}`);
    lane.join(member);
    this.byPrefix.set(prefix, [...lanes, lane]);
    return lane;
  }
}

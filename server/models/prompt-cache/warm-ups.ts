import { MINUTE_MS } from "@/server/core/time";

const MAX_WAIT_MS = 10_000;
/** The shortest time for which a provider keeps a prefix after its last use. */
const CACHE_LIFE_MS = 5 * MINUTE_MS;

/** A prefix that is on its way into the cache. */
interface WarmUp {
  over: Promise<void>;
  end: () => void;
}

/** One request's use of its prefixes. Either call lets those go that wait for it. */
export interface PrefixUse {
  responseBegan: () => void;
  ended: () => void;
}

/** A provider can serve a prefix only once a response to it has begun, so one request goes before the rest. */
export class WarmUps {
  private readonly underWay = new Map<string, WarmUp>();
  private readonly usedAtMs = new Map<string, number>();

  /** Resolves when a request with these prefixes may go, or `signal` aborts. It waits once at most for each. */
  async enter(
    prefixes: string[],
    signal: AbortSignal,
    onWait: (isWaiting: boolean) => void,
  ): Promise<PrefixUse> {
    for (const prefix of prefixes) {
      const warmUp = this.underWay.get(prefix);
      if (!warmUp || signal.aborted) continue;
      onWait(true);
      await untilOver(warmUp, signal);
      onWait(false);
    }
    return this.use(prefixes);
  }

  /** For a request that goes at once. Others wait for it where it is the first with a prefix. */
  use(prefixes: string[]): PrefixUse {
    const own = prefixes.filter((prefix) => this.isCold(prefix)).map((prefix) => this.begin(prefix));
    const ended = (): void => own.forEach(({ end }) => end());
    return {
      ended,
      responseBegan: () => {
        for (const prefix of prefixes) {
          this.usedAtMs.set(prefix, Date.now());
          this.underWay.get(prefix)?.end();
        }
      },
    };
  }

  private isCold(prefix: string): boolean {
    return !this.underWay.has(prefix) && Date.now() - (this.usedAtMs.get(prefix) ?? 0) > CACHE_LIFE_MS;
  }

  private begin(prefix: string): WarmUp {
    let release = (): void => {};
    const end = (): void => {
      clearTimeout(timer);
      if (this.underWay.get(prefix) === warmUp) this.underWay.delete(prefix);
      release();
    };
    const timer = setTimeout(end, MAX_WAIT_MS);
    const warmUp = { over: new Promise<void>((resolve) => (release = resolve)), end };
    this.underWay.set(prefix, warmUp);
    return warmUp;
  }
}

function untilOver({ over }: WarmUp, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      signal.removeEventListener("abort", finish);
      resolve();
    };
    signal.addEventListener("abort", finish);
    void over.then(finish);
  });
}

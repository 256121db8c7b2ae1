import { databaseNow, type Rows } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { repeat } from "./repeat";

const MIN_ALIVE_MS = 3000;
const BEATS_PER_ALIVE = 3;

type Facts = Partial<Pick<Rows.Worker, "inngestApp" | "inngestUrl" | "tickedAt" | "problem">> & {
  state: "working" | "draining" | "left";
};

/** Keeps this worker's row fresh. Work never waits for it: only dispatch and the health pages read it. */
export class Heartbeat {
  private readonly facts: Facts = { state: "working" };
  private readonly end = new AbortController();
  private readonly aliveMs: number;
  private lastBeat: Promise<unknown> = Promise.resolve();
  private beating?: Promise<void>;

  constructor(private readonly platform: Platform) {
    this.aliveMs = Math.max(platform.env.leaseMs, MIN_ALIVE_MS);
  }

  async start(): Promise<void> {
    const repetition = {
      failure: "The worker could not record its heartbeat",
      intervalMs: () => this.aliveMs / BEATS_PER_ALIVE,
      until: this.end.signal,
    };
    this.beating = repeat(this.platform, repetition, () => this.beat());
    await this.lastBeat;
  }

  /** If this write fails, the next beat carries the change. */
  async report(change: Partial<Facts>): Promise<void> {
    Object.assign(this.facts, change);
    await this.beat().catch(() => undefined);
  }

  async stop(): Promise<void> {
    this.end.abort();
    await this.beating;
    await this.report({ state: "left" });
  }

  /** One at a time, so that an older state never overwrites a newer one. */
  private beat(): Promise<void> {
    const beat = this.lastBeat.then(() => this.write());
    this.lastBeat = beat.catch(() => undefined);
    return beat;
  }

  private async write(): Promise<void> {
    const { db, env, workerId: id } = this.platform;
    const seenAt = await databaseNow(db, env);
    const aliveUntil = new Date(seenAt.getTime() + this.aliveMs);
    const update = { ...this.facts, seenAt, aliveUntil, memoryBytes: process.memoryUsage.rss() };
    await db.worker.upsert({
      where: { id },
      update,
      create: { ...update, id, host: env.host, startedAt: seenAt },
    });
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import { databaseNow, dialectOf, type Rows, type Tx } from "@/server/platform/database";
import { isDeadlock, type SqlTx } from "@/server/platform/direct-sql";
import type { Platform } from "@/server/platform/platform";
import { onThisHost } from "./find-jobs";
import { heldJobs } from "./held-jobs";
import { jobTopic } from "./wake-job";

const WATCH_INTERVAL_MS = 250;
const RENEWALS_PER_LEASE = 4;
const TIMER_SLACK_MS = 10;

type Change<Transaction, Result> = (tx: Transaction) => Promise<Result>;
type Begin<Transaction> = <Result>(change: Change<Transaction, Result>) => Promise<Result>;

export class LeaseLostError extends Error {
  constructor(id: string) {
    super(`This worker no longer holds ${id}.`);
  }
}

/** "busy": another worker has it, or it belongs to another host. "idle": it has nothing to do. */
export async function claimJob(platform: Platform, id: string): Promise<Lease | "busy" | "idle"> {
  const { db, env, workerId } = platform;
  const job = await db.job.findUnique({ where: { id } });
  if (!job || job.state === "idle") return "idle";
  const now = await databaseNow(db, env);
  const isFree = { OR: [{ leaseUntil: { lte: now } }, { state: "ready", holder: workerId }] };
  // A process that takes a job back from itself has lived through whatever cost it the lease.
  const faults = job.faults + Number(job.state === "held" && job.holder !== workerId);
  const { count } = await db.job.updateMany({
    where: { id, epoch: job.epoch, state: job.state, AND: [isFree, onThisHost(platform)] },
    data: {
      state: "held",
      holder: workerId,
      assignee: workerId,
      epoch: job.epoch + 1,
      faults,
      leaseUntil: new Date(now.getTime() + env.leaseMs),
    },
  });
  return count === 1 ? new Lease(platform, { ...job, faults }) : "busy";
}

/** The sole right to drive a job. It renews itself until it is released or lost. */
export class Lease {
  readonly id: string;
  readonly kind: string;
  /** The previous holder died or froze, and did not hand the job back. */
  readonly isTakeover: boolean;
  /** Drives that threw, or whose worker died, since the job last made progress. */
  faults: number;
  /** Called after each `writeProgress`. */
  onProgress: (() => void) | undefined;

  private readonly held: { id: string; epoch: number };
  private readonly wakesAtClaim: number;
  private readonly loss = new AbortController();
  private readonly end = new AbortController();
  private readonly wakeListeners: { hear: () => Promise<void>; wakes: number }[] = [];
  private renewedAtMs = Date.now();
  private host: string | null;
  private isNewOnHost = false;

  constructor(
    private readonly platform: Platform,
    before: Rows.Job,
  ) {
    this.id = before.id;
    this.kind = before.kind;
    this.isTakeover = before.state === "held";
    this.faults = before.faults;
    this.held = { id: before.id, epoch: before.epoch + 1 };
    this.wakesAtClaim = before.wakes;
    this.host = before.host;
    void this.keepAlive();
    void this.watch();
  }

  /** Aborts when another worker may have the job. Whatever works for this lease must end at once. */
  get lost(): AbortSignal {
    return this.loss.signal;
  }

  get staysOnHost(): boolean {
    return this.host !== null;
  }

  /** Ties the job to this host with the next write, so that no record of an edit is stored without the tie. */
  stayOnHost(): void {
    this.isNewOnHost ||= this.host === null;
    this.host ??= this.platform.env.host;
  }

  /** Lets any host take the job. */
  async leaveHost(): Promise<void> {
    if (this.host === null) return;
    this.isNewOnHost = false;
    await this.write((tx) => tx.job.updateMany({ where: this.held, data: { host: null } }));
    this.host = null;
  }

  /** Called when someone wakes the held job, as Stop does, or has done so since it was claimed. */
  onWake(listener: () => Promise<void>): void {
    this.wakeListeners.push({ hear: listener, wakes: this.wakesAtClaim });
  }

  /** A transaction that commits only if this is still the holder. It may run more than once. */
  write<Result>(change: Change<Tx, Result>, { isProgress = false } = {}): Promise<Result> {
    return this.writeInTurn((whole) => this.platform.db.$transaction(whole), change, isProgress);
  }

  /** The same, at a fraction of the cost, for a change that is all SQL. */
  writeSql<Result>(change: Change<SqlTx, Result>, { isProgress = false } = {}): Promise<Result> {
    return this.writeInTurn((whole) => this.platform.db.$direct.transaction(whole), change, isProgress);
  }

  /** A write of something that no later drive repeats, which shows that the job is worth going on with. */
  writeProgress<Result>(change: Change<Tx, Result>): Promise<Result> {
    return this.write(change, { isProgress: true });
  }

  /** For progress that another job has stored on this one's behalf. */
  readonly noteProgress = (): void => {
    // A failure shows in the holder's next write too.
    if (this.faults > 0) this.writeProgress(() => Promise.resolve()).catch(() => undefined);
  };

  /** Whoever took the job counted this worker as dead. It was only asleep, or cut off. */
  async disproveDeath(): Promise<void> {
    const { db, workerId } = this.platform;
    await db.job.updateMany({
      where: { id: this.id, epoch: { gt: this.held.epoch }, assignee: { not: workerId }, faults: { gt: 0 } },
      data: { faults: { decrement: 1 } },
    });
  }

  /** Call before spending: a process that was suspended may have lost the job without yet knowing. */
  async confirm(): Promise<void> {
    if (this.remainingMs() <= 0) await this.renew();
    this.lost.throwIfAborted();
  }

  /** Hands the job back, and says whether it is still ready. A wake during the drive keeps it so, and due at once. */
  async release(next: { hasMoreWork: boolean; delayMs?: number; isFault?: boolean }): Promise<boolean> {
    this.end.abort();
    return this.write(async (tx) => {
      const { wakes } = await tx.job.findUniqueOrThrow({ where: { id: this.id } });
      const isWoken = wakes !== this.wakesAtClaim;
      const isReady = next.hasMoreWork || isWoken;
      const isPutOff = next.delayMs !== undefined && !next.isFault;
      const delayMs = isPutOff && isWoken ? 0 : (next.delayMs ?? 0);
      const now = await databaseNow(tx, this.platform.env);
      await tx.job.updateMany({
        where: this.held,
        data: {
          state: isReady ? "ready" : "idle",
          holder: null,
          // No event is on its way for a job that is put off.
          assignee: isPutOff ? null : undefined,
          // A renewal that is still on its way must not take the job back.
          epoch: { increment: 1 },
          leaseUntil: new Date(now.getTime() + delayMs),
          faults: next.isFault ? this.faults + 1 : 0,
        },
      });
      return isReady;
    });
  }

  private remainingMs(): number {
    return this.renewedAtMs + this.platform.env.leaseMs - Date.now();
  }

  private async writeInTurn<Transaction extends SqlTx, Result>(
    begin: Begin<Transaction>,
    change: Change<Transaction, Result>,
    isProgress: boolean,
  ): Promise<Result> {
    const result = await heldJobs(this.platform.db).writeInTurn(() =>
      this.transact(begin, async (tx) => {
        if (isProgress && this.faults > 0)
          await tx.$executeRaw`UPDATE "Job" SET "faults" = 0 WHERE "id" = ${this.id}`;
        return change(tx);
      }),
    );
    if (isProgress) {
      this.faults = 0;
      this.onProgress?.();
    }
    return result;
  }

  private async transact<Transaction extends SqlTx, Result>(
    begin: Begin<Transaction>,
    change: Change<Transaction, Result>,
  ): Promise<Result> {
    while (true) {
      this.lost.throwIfAborted();
      try {
        const startedAtMs = Date.now();
        const host = this.isNewOnHost ? this.host : null;
        const result = await begin(async (tx) => {
          await this.extend(tx);
          if (host !== null) await tx.$executeRaw`UPDATE "Job" SET "host" = ${host} WHERE "id" = ${this.id}`;
          return change(tx);
        });
        if (host !== null) this.isNewOnHost = false;
        this.renewedAtMs = Math.max(this.renewedAtMs, startedAtMs);
        return result;
      } catch (error) {
        if (!isDeadlock(error)) throw error;
      }
    }
  }

  /** One statement, by the database's clock: on a busy worker every round trip eats into the lease. */
  private async extend(tx: SqlTx): Promise<void> {
    const { env } = this.platform;
    const count =
      dialectOf(env) === "postgresql"
        ? await tx.$executeRaw`
            UPDATE "Job"
            SET "leaseUntil" = (clock_timestamp() AT TIME ZONE 'UTC') + ${env.leaseMs}::int * interval '1 millisecond'
            WHERE "id" = ${this.id} AND "epoch" = ${this.held.epoch}`
        : await tx.$executeRaw`
            UPDATE "Job" SET "leaseUntil" = ${new Date(Date.now() + env.leaseMs)}
            WHERE "id" = ${this.id} AND "epoch" = ${this.held.epoch}`;
    if (count === 0) throw this.lose();
  }

  private lose(): LeaseLostError {
    const error = new LeaseLostError(this.id);
    if (!this.end.signal.aborted) this.loss.abort(error);
    this.end.abort();
    return error;
  }

  private async renew(): Promise<void> {
    const startedAtMs = Date.now();
    const renewal = this.extend(this.platform.db.$direct).then(
      () => (this.renewedAtMs = Math.max(this.renewedAtMs, startedAtMs)),
      (error: unknown) => this.platform.log.debug({ err: error, job: this.id }, "A lease was not renewed"),
    );
    // A database that does not answer is as bad as one that refuses.
    const patienceMs = Math.max(this.remainingMs(), this.platform.env.leaseMs / 2);
    await Promise.race([renewal, sleep(patienceMs, undefined, { ref: false })]);
    if (this.remainingMs() <= 0 && this.renewedAtMs < startedAtMs) this.lose();
  }

  private async keepAlive(): Promise<void> {
    const intervalMs = this.platform.env.leaseMs / RENEWALS_PER_LEASE;
    // Every write renews it too.
    const untilDueMs = (): number => this.renewedAtMs + intervalMs - Date.now();
    while (await this.pause("", untilDueMs() > 0 ? untilDueMs() : intervalMs)) {
      if (untilDueMs() < TIMER_SLACK_MS) await this.renew();
    }
  }

  private async watch(): Promise<void> {
    // On a common beat, so that all leases of this process look together.
    while (await this.pause(jobTopic(this.id), WATCH_INTERVAL_MS - (Date.now() % WATCH_INTERVAL_MS))) {
      try {
        const job = await heldJobs(this.platform.db).look(this.id);
        if (job?.epoch !== this.held.epoch) throw this.lose();
        for (const listener of this.wakeListeners) {
          if (listener.wakes !== job.wakes) await listener.hear();
          listener.wakes = job.wakes;
        }
      } catch (error) {
        this.platform.log.debug({ err: error, job: this.id }, "A held job could not be read");
      }
    }
  }

  /** Resolves to whether the lease still stands. */
  private async pause(topic: string, durationMs: number): Promise<boolean> {
    await this.platform.signals.wait(topic, durationMs, this.end.signal);
    return !this.end.signal.aborted;
  }
}

/** Fences out a holder whose lease has lapsed. False while a live worker holds the job. */
export async function evictLapsedHolder(platform: Platform, tx: Tx, id: string): Promise<boolean> {
  const now = await databaseNow(tx, platform.env);
  const { count } = await tx.job.updateMany({
    where: { id, OR: [{ state: { not: "held" } }, { leaseUntil: { lte: now } }] },
    data: { state: "ready", holder: null, assignee: null, epoch: { increment: 1 }, leaseUntil: now },
  });
  return count === 1;
}

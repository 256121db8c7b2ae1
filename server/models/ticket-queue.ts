import { databaseNow } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";

/**
 * One process's tickets in a provider's queue, which keeps its ceiling over all processes, first come first
 * served. Tickets are leased, so those of a process that died lapse.
 */
export class TicketQueue {
  private readonly held = new Set<number>();
  /** Drawn, but not yet near enough to the front. */
  private waiting: number | null = null;
  private renewal: NodeJS.Timeout | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly provider: string,
  ) {}

  /** A ticket whose turn has come, or null. Asking again keeps the place in the queue. */
  async take(ceiling: number): Promise<number | null> {
    const { db, env } = this.platform;
    const ticket = (this.waiting ??= await this.draw());
    const live = await db.providerTicket.findMany({
      where: {
        provider: this.provider,
        number: { lte: ticket },
        leaseUntil: { gt: await databaseNow(db, env) },
      },
      select: { number: true },
    });
    const hasLapsed = !live.some(({ number }) => number === ticket);
    if (hasLapsed) await this.withdraw();
    if (hasLapsed || live.length > ceiling) return null;
    this.waiting = null;
    return ticket;
  }

  /** Gives up the place in the queue. */
  async withdraw(): Promise<void> {
    const ticket = this.waiting;
    this.waiting = null;
    if (ticket !== null) await this.release(ticket);
  }

  async release(number: number): Promise<void> {
    this.held.delete(number);
    if (this.held.size === 0) clearInterval(this.renewal);
    await this.platform.db.providerTicket
      .deleteMany({ where: { provider: this.provider, number } })
      .catch((error: unknown) =>
        this.platform.log.warn({ err: error }, "A provider's ticket is left to lapse"),
      );
  }

  private async draw(): Promise<number> {
    const { db, env } = this.platform;
    const { provider } = this;
    // The provider's row stays locked until the commit, so no ticket becomes visible before a lower one.
    const number = await db.$transaction(async (tx) => {
      const { lastTicket } = await tx.provider.upsert({
        where: { name: provider },
        create: { name: provider },
        update: { lastTicket: { increment: 1 } },
      });
      const now = await databaseNow(tx, env);
      await tx.providerTicket.deleteMany({ where: { provider, leaseUntil: { lte: now } } });
      await tx.providerTicket.createMany({
        data: { provider, number: lastTicket, leaseUntil: this.leaseFrom(now) },
      });
      return lastTicket;
    });
    if (this.held.size === 0) this.renewal = setInterval(() => void this.renew(), env.leaseMs / 4).unref();
    this.held.add(number);
    return number;
  }

  private async renew(): Promise<void> {
    const { db, env, log } = this.platform;
    try {
      const now = await databaseNow(db, env);
      await db.providerTicket.updateMany({
        where: { provider: this.provider, number: { in: [...this.held] }, leaseUntil: { gt: now } },
        data: { leaseUntil: this.leaseFrom(now) },
      });
    } catch (error) {
      log.warn({ err: error }, "A provider's tickets could not be renewed");
    }
  }

  private leaseFrom(now: Date): Date {
    return new Date(now.getTime() + this.platform.env.leaseMs);
  }
}

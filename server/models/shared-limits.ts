import { databaseNow } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";

/** How late a process may learn of another's cool-down, or of a changed ceiling. */
const FRESH_FOR_MS = 100;

/** One process's view of what all processes share about a provider: its ceiling and its cool-down. */
export class SharedLimits {
  ceiling: number | null = null;
  /** By this machine's clock. */
  coolDownUntil = 0;
  private storedUntil: number | null = null;
  private readAt = -Infinity;

  constructor(
    private readonly platform: Platform,
    private readonly name: string,
  ) {}

  get isCoolingDown(): boolean {
    return Date.now() < this.coolDownUntil;
  }

  async refresh(): Promise<void> {
    if (performance.now() - this.readAt < FRESH_FOR_MS) return;
    const { db, env } = this.platform;
    const select = { ceiling: true, coolDownUntil: true };
    const row = await db.provider.findUnique({ where: { name: this.name }, select });
    this.readAt = performance.now();
    this.ceiling = row?.ceiling ?? null;
    const storedUntil = row?.coolDownUntil?.getTime() ?? null;
    if (storedUntil === this.storedUntil) return;
    this.storedUntil = storedUntil;
    // Saving a new key clears the cool-down that the old one earned.
    if (storedUntil === null) this.coolDownUntil = 0;
    else this.extend(storedUntil - (await databaseNow(db, env)).getTime());
  }

  /** Holds in this process at once, and in the others when the promise resolves. It never shortens one. */
  async coolDown(durationMs: number): Promise<void> {
    this.extend(durationMs);
    const { db, env } = this.platform;
    const { name } = this;
    const until = new Date((await databaseNow(db, env)).getTime() + durationMs);
    const extended = await db.provider.updateMany({
      where: { name, OR: [{ coolDownUntil: null }, { coolDownUntil: { lt: until } }] },
      data: { coolDownUntil: until },
    });
    if (extended.count > 0) return;
    await db.provider.upsert({ where: { name }, create: { name, coolDownUntil: until }, update: { name } });
  }

  private extend(durationMs: number): void {
    this.coolDownUntil = Math.max(this.coolDownUntil, Date.now() + durationMs);
  }
}

import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import type { Database, Rows } from "@/server/platform/database";

/** Well below PostgreSQL's ten connections, so that a renewal never queues behind other jobs' writes. */
const WRITES_AT_ONCE = 4;

type Sighting = Pick<Rows.Job, "id" | "epoch" | "wakes">;

const ofDatabase = new WeakMap<Database, HeldJobs>();

export function heldJobs(db: Database): HeldJobs {
  const held = ofDatabase.get(db) ?? new HeldJobs(db);
  ofDatabase.set(db, held);
  return held;
}

/** What the leases of one process share, so that holding many jobs does not cost it any of them. */
class HeldJobs {
  readonly writeInTurn = pLimit(WRITES_AT_ONCE);
  private next: { ids: string[]; rows: Promise<Sighting[]> } | null = null;

  constructor(private readonly db: Database) {}

  /** Those who look at the same moment share one query. */
  async look(id: string): Promise<Sighting | undefined> {
    if (!this.next) {
      const ids: string[] = [];
      this.next = { ids, rows: this.read(ids) };
    }
    this.next.ids.push(id);
    return (await this.next.rows).find((row) => row.id === id);
  }

  private async read(ids: string[]): Promise<Sighting[]> {
    await nextTurn();
    this.next = null;
    return this.db.job.findMany({
      where: { id: { in: ids } },
      select: { id: true, epoch: true, wakes: true },
    });
  }
}

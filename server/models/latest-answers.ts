import type { Database } from "@/server/platform/database";

const ofDatabase = new WeakMap<Database, LatestAnswers>();

export function latestAnswers(db: Database): LatestAnswers {
  const answers = ofDatabase.get(db) ?? new LatestAnswers();
  ofDatabase.set(db, answers);
  return answers;
}

/** When each model was last known to be up, as far as this process has seen. Times are `performance.now()`. */
export class LatestAnswers {
  private readonly askedAt = new Map<string, number>();
  private readonly silentAt = new Map<string, number>();

  /** The time of asking counts, since a reply may still arrive from a server that has just gone down. */
  record(model: string, askedAt: number): void {
    if (!this.hasAnsweredSince(model, askedAt)) this.askedAt.set(model, askedAt);
  }

  /** Notes a request that went silent, and says whether an earlier one did too, with no answer since. */
  recordSilence(model: string): boolean {
    const earlier = this.silentAt.get(model);
    this.silentAt.set(model, performance.now());
    return earlier !== undefined && !this.hasAnsweredSince(model, earlier);
  }

  hasAnsweredSince(model: string, time: number): boolean {
    return (this.askedAt.get(model) ?? -Infinity) > time;
  }
}

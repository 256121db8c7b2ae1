import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "@/server/platform/platform";
import { workTopic } from "@/server/work/announce";
import { findRun, type RunRow } from "./find-run";
import { type FeedCursor, feedOf, missingWorkerOf, type RunFeed } from "./watch-run";

const POLL_INTERVAL_MS = 400;
/** However busy a run is, its changes go out in batches this far apart, and further for a large audience. */
const MIN_INTERVAL_MS = 150;
const INTERVAL_PER_VIEWER_MS = 20;
const MAX_INTERVAL_MS = 2000;
/** Viewers are served this far apart. Serving all at once would hold up a worker in the same process. */
const TURN_MS = 15;
const MAX_TURNS = 100;

interface Head {
  run: RunRow;
  missingWorker: string | null;
}

/** One look at a run. The first viewer to need a part of it reads that part for all. */
interface Look {
  head?: Promise<Head>;
  /** By what a viewer has seen. After one batch, all viewers have seen the same. */
  feeds: Map<string, Promise<RunFeed>>;
  turns: number;
}

interface Audience {
  viewers: number;
  nextLook?: Promise<Look>;
}

const audiences = new Map<string, Audience>();

/** Yields the changes after the cursor, and then each further batch, until `signal` aborts. */
export async function* streamRun(
  ctx: Context,
  cursor: FeedCursor,
  signal?: AbortSignal,
): AsyncGenerator<RunFeed> {
  const audience = audiences.get(cursor.id) ?? { viewers: 0 };
  audiences.set(cursor.id, audience);
  audience.viewers++;
  try {
    let { seen } = cursor;
    let toldMissingWorker: string | null | undefined;
    let look: Look = { feeds: new Map(), turns: 0 };
    while (!signal?.aborted) {
      const { run, missingWorker } = await (look.head ??= readHead(ctx, cursor.id));
      if (run.revision !== seen?.revision || missingWorker !== toldMissingWorker) {
        const key = [cursor.attempt, seen?.attempt, seen?.revision].join();
        const reading = look.feeds.get(key) ?? feedOf(ctx, run, { ...cursor, seen }, missingWorker);
        look.feeds.set(key, reading);
        const feed = await reading;
        await sleep((look.turns++ % MAX_TURNS) * TURN_MS);
        yield feed;
        seen = feed.run;
        toldMissingWorker = feed.missingWorker;
      }
      look = await (audience.nextLook ??= waitForLook(ctx, run.id, audience));
    }
  } finally {
    if (--audience.viewers === 0) audiences.delete(cursor.id);
  }
}

async function readHead(ctx: Context, id: string): Promise<Head> {
  const run = await findRun(ctx.db, id, { evenDeleted: true });
  return { run, missingWorker: await missingWorkerOf(ctx, run) };
}

async function waitForLook({ signals }: Context, runId: string, audience: Audience): Promise<Look> {
  const intervalMs = Math.min(MIN_INTERVAL_MS + audience.viewers * INTERVAL_PER_VIEWER_MS, MAX_INTERVAL_MS);
  await Promise.all([signals.wait(workTopic(runId), POLL_INTERVAL_MS), sleep(intervalMs)]);
  audience.nextLook = undefined;
  return { feeds: new Map(), turns: 0 };
}

import { storableText } from "@/server/core/text/text";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/server/core/time";
import { markJobReady } from "@/server/jobs/wake-job";
import { databaseNow, type Rows } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { deliveryJob } from "./queue-event";
import type { Answer } from "./send-delivery";

/** The wait after each try that fails: a day in all. The first is over by the next tick. */
const WAITS_MS = [0, 1, 5, 30, 120, 300, 960].map((minutes) => minutes * MINUTE_MS);
const MAX_ASKED_WAIT_MS = HOUR_MS;
const KEPT_MS = 14 * DAY_MS;
const ROWS_PER_TICK = 500;

type Outcome = Pick<Rows.WebhookDelivery, "status" | "tries" | "retryAt" | "answer">;

export function afterTry(earlierTries: number, answer: Answer, now: Date): Outcome {
  const tried = { tries: earlierTries + 1, answer: storableText(answer.text, 300), retryAt: null };
  const waitMs = WAITS_MS[earlierTries];
  if (answer.isAccepted) return { ...tried, status: "delivered" };
  if (waitMs === undefined) return { ...tried, status: "failed" };
  const askedMs = Math.min(answer.retryAfterMs ?? 0, MAX_ASKED_WAIT_MS);
  return { ...tried, status: "pending", retryAt: new Date(now.getTime() + Math.max(waitMs, askedMs)) };
}

/** A delivery's job is idle between tries, so that a receiver that is down does not look like a backlog. */
export async function retryDeliveries({ db, env }: Platform): Promise<void> {
  const now = await databaseNow(db, env);
  const where = { status: "pending", retryAt: { lte: now } };
  for (const { id } of await db.webhookDelivery.findMany({
    where,
    select: { id: true },
    take: ROWS_PER_TICK,
  })) {
    await db.$transaction(async (tx) => {
      // The job is locked first, as its holder does. Its driver leaves alone a delivery that is not due.
      await markJobReady(tx, deliveryJob(id), { holder: null, leaseUntil: now });
      await tx.webhookDelivery.updateMany({ where: { id, ...where }, data: { retryAt: null } });
    });
  }
}

export async function forgetOldDeliveries({ db }: Platform): Promise<void> {
  const old = await db.webhookDelivery.findMany({
    where: { createdAt: { lt: new Date(Date.now() - KEPT_MS) }, status: { not: "pending" } },
    select: { id: true },
    take: ROWS_PER_TICK,
  });
  if (old.length === 0) return;
  const where = { id: { in: old.map(({ id }) => id) } };
  await db.job.deleteMany({ where });
  await db.webhookDelivery.deleteMany({ where });
}

/** What a command should send before it exits, because there may be no worker to do it. */
export async function findUntriedDeliveries({ db }: Platform, since: Date): Promise<string[]> {
  const untried = await db.webhookDelivery.findMany({
    where: { status: "pending", tries: 0, createdAt: { gte: since } },
    select: { id: true },
    take: ROWS_PER_TICK,
  });
  return untried.map(({ id }) => id);
}

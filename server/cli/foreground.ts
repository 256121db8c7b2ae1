import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { jobTopic } from "@/server/jobs/wake-job";
import type { Platform } from "@/server/platform/platform";
import { onFirstSignal } from "./on-signal";
import { outlast } from "./outlast";
import { printProgress } from "./output";
import type { Session } from "./session";

const POLL_INTERVAL_MS = 400;

export interface Following {
  id: string;
  /** Shows what has changed, and says whether the work is still going. */
  look(leaving: AbortSignal): Promise<boolean>;
  /** Asked when its job has nothing to do: whether it may soon have more, as after a person's answer. */
  mayGoOn?(): Promise<boolean>;
  stop(): Promise<unknown>;
  /** This command did not start the work, so Ctrl-C stops it only if it is this process that does it. */
  isOnlooker?: boolean;
}

/** The first read of work to wait for. An onlooker may have mistyped the server, and hears so at once. */
export async function takeUp<Work>(session: Session, id: string, read: () => Promise<Work>): Promise<Work> {
  if (session.workId !== undefined) return outlast(read);
  const work = await read();
  session.workId = id;
  return work;
}

/**
 * Waits for a job, and on this machine's database also drives it. Ctrl-C stops the work. SIGTERM and a closed
 * terminal hand it back, so that any worker continues it.
 */
export async function followInForeground(session: Session, work: Following): Promise<void> {
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  const leave = (): void => leaving.abort();
  const interrupt = (): void => void stopOrLeave(session, work, leave).catch(leave);
  const stopListening = onFirstSignal(["SIGINT"], interrupt);
  process.on("SIGTERM", leave).on("SIGHUP", leave);

  const driving = session.local && keepDriving(session.local, work, leaving.signal);
  const driven = new AbortController();
  driving?.finally(() => driven.abort()).catch(leave);
  const until = AbortSignal.any([leaving.signal, driven.signal]);
  try {
    while (true) {
      const isLast = until.aborted;
      if (!(await outlast(() => work.look(leaving.signal), { signal: leaving.signal })) || isLast) break;
      await sleep(POLL_INTERVAL_MS, undefined, { signal: until }).catch(() => undefined);
    }
  } finally {
    // Once the work has ended, a drive of this process only tidies up, and one that waits its turn can give up.
    leave();
    await driving;
    stopListening();
    process.off("SIGTERM", leave).off("SIGHUP", leave);
  }
}

async function keepDriving(platform: Platform, work: Following, leaving: AbortSignal): Promise<void> {
  await drive(platform, work.id, leaving);
  while (!leaving.aborted && (await work.mayGoOn?.())) {
    await platform.signals.wait(jobTopic(work.id), POLL_INTERVAL_MS, leaving);
    await drive(platform, work.id, leaving);
  }
}

/** Waits for as long as the database refuses writes, as a worker does. */
export async function drive(platform: Platform, id: string, leaving: AbortSignal): Promise<void> {
  const { driveToEnd } = await import("@/worker/drivers/drive-job");
  const slice = { durationMs: null, drain: leaving, halt: leaving, isForeground: true };
  await outlast(() => driveToEnd(platform, id, slice), { limitMs: Infinity, signal: leaving });
}

async function stopOrLeave({ local }: Session, work: Following, leave: () => void): Promise<void> {
  const holdsIt = local && (await local.db.job.count({ where: { id: work.id, holder: local.workerId } })) > 0;
  if (work.isOnlooker && !holdsIt) return leave();
  printProgress("Stopping. Press Ctrl-C again to leave without waiting.");
  await outlast(() => work.stop());
}

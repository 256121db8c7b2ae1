import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import type { Environment } from "./environment";

/** A dead holder's lock is taken over after this long. */
const STALE_MS = 5000;
const RETRIES = { retries: 1200, minTimeout: 5, maxTimeout: 100, factor: 1.5, randomize: true };

const queues = new Map<string, Promise<unknown>>();

/** Runs `work` while nothing else that uses this data folder holds `key`, in this process or another. */
export async function withLock<Result>(
  env: Environment,
  key: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const file = path.join(env.home, "locks", createHash("sha256").update(key).digest("hex"));
  // Within a process, waiting in line is fair and needs no polling.
  const result = (queues.get(file) ?? Promise.resolve()).then(() => holding(file, work));
  const turn = result.catch(() => undefined);
  queues.set(file, turn);
  try {
    return await result;
  } finally {
    if (queues.get(file) === turn) queues.delete(file);
  }
}

async function holding<Result>(file: string, work: () => Promise<Result>): Promise<Result> {
  const { default: lockfile } = await import("proper-lockfile");
  await fs.mkdir(path.dirname(file), { recursive: true });
  // By default, losing a lock while frozen would crash the process.
  const options = { realpath: false, stale: STALE_MS, retries: RETRIES, onCompromised: () => undefined };
  const release = await lockfile.lock(file, options);
  try {
    return await work();
  } finally {
    await release().catch(() => undefined);
  }
}

import type { Worker } from "node:worker_threads";
import { packagePath } from "@/server/platform/package-root";

/** Starting a search thread takes more CPU than most searches, so one that is done waits a little for the next. */
const IDLE_MS = 10_000;

const idle: { thread: Worker; expiry: NodeJS.Timeout }[] = [];

/** A search thread that has no other work. The caller keeps or terminates it. */
export function takeThread(): Worker {
  const kept = idle.pop();
  if (!kept) return startThread();
  clearTimeout(kept.expiry);
  kept.thread.ref();
  return kept.thread;
}

export function keepThread(thread: Worker): void {
  thread.unref();
  // The first in the list is always the first to expire.
  idle.push({ thread, expiry: setTimeout(() => void idle.shift()?.thread.terminate(), IDLE_MS).unref() });
}

function startThread(): Worker {
  // Turbopack would try to bundle the thread if it saw Worker imported.
  const threads = process.getBuiltinModule("node:worker_threads");
  const thread = new threads.Worker(packagePath("server", "projects", "files", "find-thread.mjs"), {
    execArgv: [],
  });
  // An error that comes after its caller has given up would otherwise have no listener, and crash the process.
  return thread.on("error", () => undefined);
}

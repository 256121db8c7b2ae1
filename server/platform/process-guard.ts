import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import type { Writable } from "node:stream";
import { packagePath } from "./package-root";

/** Each line on its input lists this process's trees. The input closes when the process ends, however it does. */
const GUARD = 'set -f; while read -r line; do trees=$line; done; [ -z "$trees" ] || exec "$@" $trees';

export interface GuardedTree {
  /** The file that says that the tree exists. */
  record: string;
  tag: string;
  group?: number;
}

const trees = new Map<string, GuardedTree>();
let guard: Promise<Writable> | undefined;

/** Has process-reaper.mjs end the tree if this process ends first. Call it again once the tree's group is known. */
export async function guardTree(tree: GuardedTree): Promise<void> {
  trees.set(tree.tag, tree);
  await tellGuard();
}

export async function releaseTree(tag: string): Promise<void> {
  trees.delete(tag);
  // Without a guard there is nobody to tell.
  await tellGuard().catch(() => undefined);
}

async function tellGuard(): Promise<void> {
  const input = await (guard ??= startGuard());
  const words = [...trees.values()].map((tree) => Buffer.from(JSON.stringify(tree)).toString("base64url"));
  input.write(`${words.join(" ")}\n`);
}

/** One for all trees, since starting a process costs a worker more than the rest of a short command. */
async function startGuard(): Promise<Writable> {
  const reaper = [process.execPath, packagePath("server", "platform", "process-reaper.mjs")];
  const child = spawn("/bin/sh", ["-c", GUARD, "guard", ...reaper], {
    cwd: "/",
    env: {} as NodeJS.ProcessEnv,
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  // The next change starts another, and tells it everything.
  const forget = (): void => void (guard = undefined);
  await once(child.once("exit", forget).once("error", forget), "spawn");
  child.unref();
  (child.stdin as Socket).unref();
  return child.stdin.on("error", () => undefined);
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { Socket } from "node:net";
import type { Writable } from "node:stream";
import { packagePath } from "./package-root";

/**
 * Keeps each tree in a variable, for process-reaper.mjs. A line has the number of trees, a tag and what is known of
 * that tree, which is nothing once it has ended. The input closes when this process ends, however it does.
 */
const GUARD = `while read -r count tag tree; do
  left=$count
  if [ -n "$tree" ]; then export "TREE_$tag=$tree"; else unset "TREE_$tag"; fi
done
[ "\${left:-0}" = 0 ] || exec "$@"`;

export interface GuardedTree {
  /** The file that says that the tree exists. */
  record: string;
  tag: string;
  group?: number;
  sinceTick?: number;
}

const trees = new Map<string, GuardedTree>();
let guard: Promise<Writable> | undefined;

/** Has the tree ended if this process ends first. Call it again once the tree's group is known. */
export async function guardTree(tree: GuardedTree): Promise<void> {
  trees.set(tree.tag, tree);
  await tell(await (guard ??= startGuard().catch(forgetGuard)), tree.tag);
}

export async function releaseTree(tag: string): Promise<void> {
  trees.delete(tag);
  await guard?.then(
    (input) => tell(input, tag),
    () => undefined,
  );
}

/** Resolves once the line has left this process, or the guard is gone. */
function tell(input: Writable, tag: string): Promise<unknown> {
  const tree = trees.get(tag);
  const word = tree ? Buffer.from(JSON.stringify(tree)).toString("base64") : "";
  return new Promise((resolve) => input.write(`${trees.size} ${tag} ${word}\n`, resolve));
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
  await once(child, "spawn");
  // If someone kills it, the next command starts another, which hears of every tree.
  child.once("exit", () => (guard = undefined)).unref();
  const input = child.stdin.on("error", () => undefined);
  if (input instanceof Socket) input.unref();
  for (const tag of trees.keys()) void tell(input, tag);
  return input;
}

function forgetGuard(error: unknown): never {
  guard = undefined;
  throw error;
}

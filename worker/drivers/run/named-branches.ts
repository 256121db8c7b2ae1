import { createHash } from "node:crypto";
import type { DriveState } from "./drive-state";
import { keepDiff } from "./keep-diff";

const KEY_PREFIX = "named:";
/** An isolated agent's branch begins with a number, and Muster uses these two names itself. */
const RESERVED = /^(\d|edits$|check$|$)/;

/** Tells a named worktree from the job's others, which go by the ids of their agents. */
export function keyOfName(name: string): string {
  return `${KEY_PREFIX}${name}`;
}

export function nameOfKey(key: string): string | null {
  return key.startsWith(KEY_PREFIX) ? key.slice(KEY_PREFIX.length) : null;
}

/** A name that git could not take as it is gets a hash, since another may read the same once simplified. */
export function branchOfName(runId: string, name: string): string {
  const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const slug = words.join("-").slice(-50).replace(/^-/, "");
  if (slug === name && !RESERVED.test(slug)) return `muster/${runId}/${slug}`;
  const hash = createHash("sha256").update(name).digest("hex").slice(0, 8);
  return `muster/${runId}/${slug}_${hash}`;
}

export async function recordNamedBranch(
  { platform, lease }: Pick<DriveState, "platform" | "lease">,
  name: string,
  branch: string,
): Promise<void> {
  await keepDiff(platform, lease, branch);
  const key = { runId: lease.id, name };
  await lease.write((tx) =>
    tx.runWorktree.upsert({ where: { runId_name: key }, create: { ...key, branch }, update: { branch } }),
  );
}

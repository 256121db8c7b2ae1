import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { fromStored, storedObject } from "@/server/core/stored";
import { worktreeMarkSchema } from "@/server/runs/branches/worktree-mark";

/** What an agent changed, as it left it. */
const leftChangesSchema = storedObject({
  /** The tip of an isolated agent's branch. */
  commit: z.string().nullable().default(null),
  /** The commit that this branch was cut from. */
  base: z.string().optional(),
  worktree: worktreeMarkSchema.optional(),
  /** Branches that it made itself. */
  ownBranches: z.array(z.string()).default([]),
  /** Files in the run's folder. The hash of a deleted one is null. */
  files: z.array(storedObject({ path: z.string(), hash: z.string().nullable() })).default([]),
});
export type LeftChanges = z.infer<typeof leftChangesSchema>;

export function changesOf({ changesJson }: { changesJson: string | null }): LeftChanges {
  return fromStored(leftChangesSchema, changesJson ?? "{}");
}

/** Null where there is no plain file that can be read. */
export async function hashFile(directory: string, name: string): Promise<string | null> {
  const file = path.join(directory, name);
  const hash = createHash("sha256");
  try {
    if (!(await fs.stat(file)).isFile()) return null;
    await pipeline(createReadStream(file), hash);
    return hash.digest("base64url");
  } catch {
    return null;
  }
}

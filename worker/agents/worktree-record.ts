import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { z } from "zod";
import type { Environment } from "@/server/platform/environment";
import { readFolder, unlessMissing } from "@/server/platform/paths";
import { fromStored, storedObject } from "@/server/core/stored";

/** As paths from the worktree's root. */
const submodulesSchema = storedObject({
  /** Checked out from the user's own. */
  filled: z.array(z.string()),
  empty: z.array(z.string()),
});
export type Submodules = z.infer<typeof submodulesSchema>;

const preparedSchema = storedObject({
  /** The worktree's own folder inside the repository's .git. */
  gitFolder: z.string(),
  copied: z.array(z.string()),
  /** Each path that the set-up changed, with the mode and object that it left there. */
  byProducts: z.array(z.tuple([z.string(), z.string()])),
  submodules: submodulesSchema.optional(),
});
export type Prepared = z.infer<typeof preparedSchema>;

const savedWorkSchema = storedObject({
  commit: z.string(),
  /** Branches that the agent made, whose work is in `commit`, and that are to be deleted. */
  spareBranches: z.array(z.string()),
  /** Those that it made and that stay. */
  ownBranches: z.array(z.string()).optional(),
  /** Where work is that `commit` does not hold. */
  warnings: z.array(z.string()).optional(),
});
export type SavedWork = z.infer<typeof savedWorkSchema>;

/** What a later process needs to reuse or close a worktree. It lies beside the checkout, out of the agent's reach. */
const worktreeRecordSchema = storedObject({
  name: z.string(),
  /** The root of the user's checkout. */
  repository: z.string(),
  branch: z.string(),
  startCommit: z.string(),
  /** Whether `startCommit` is the tip of `branch`, with the work of an earlier worktree. */
  isContinued: z.boolean(),
  branchesBefore: z.array(z.string()),
  keepsOwnBranches: z.boolean().optional(),
  /** Set for a lasting worktree: the latest commit of its work, which the next one builds on. */
  tip: z.string().optional(),
  /** Missing until the set-up has finished. Until then no agent has worked there. */
  prepared: preparedSchema.optional(),
  /** Set once the work is committed. From then on the files are only waiting to be removed. */
  saved: savedWorkSchema.optional(),
  /** In a record among parked files, their paths. */
  parked: z.array(z.string()).optional(),
  /** There too: the branch that an agent had switched to. */
  headBranch: z.string().optional(),
});
export type WorktreeRecord = z.infer<typeof worktreeRecordSchema>;

export function jobFolder(env: Environment, jobId: string): string {
  return path.join(env.home, "worktrees", encodeURIComponent(jobId).replaceAll(".", "%2E"));
}

/** Holds the record and the checkout. The hash keeps names apart that read the same once simplified. */
export function worktreeFolder(env: Environment, jobId: string, name: string): string {
  const hash = createHash("sha256").update(name).digest("hex").slice(0, 8);
  return path.join(jobFolder(env, jobId), `${name.replace(/[^\w-]+/g, "-").slice(0, 40)}-${hash}`);
}

/** For files that could go on no branch. Muster never removes it. */
export function keptFolder(env: Environment, { branch }: WorktreeRecord): string {
  return path.join(env.home, "kept", branch.replaceAll("/", "-"));
}

export function checkoutIn(folder: string): string {
  return path.join(folder, "checkout");
}

export async function readRecord(folder: string): Promise<WorktreeRecord | null> {
  const json = await unlessMissing(fs.readFile(path.join(folder, "record.json"), "utf8"));
  return json === null ? null : fromStored(worktreeRecordSchema, json);
}

export async function writeRecord(folder: string, record: WorktreeRecord): Promise<void> {
  const draft = path.join(folder, "record.draft");
  await fs.writeFile(draft, JSON.stringify(record), { flush: true });
  await fs.rename(draft, path.join(folder, "record.json"));
}

export async function recordedJobs(env: Environment): Promise<string[]> {
  return (await readFolder(path.join(env.home, "worktrees")))
    .filter((name) => !name.includes("."))
    .map(decodeURIComponent);
}

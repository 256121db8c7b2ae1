import { z } from "zod";
import { ACCESS_LEVELS } from "@/server/core/agents/access";
import { RUNTIME_NAMES } from "@/server/core/project-settings";
import { revisionSchema } from "./pinned-ref";
import { DAY_MS, MINUTE_MS } from "@/server/core/time";

export const RUN_DEFAULTS = {
  concurrency: 8,
  maxAgents: 200,
  idleTimeoutMs: 10 * MINUTE_MS,
  deadlineMs: 30 * MINUTE_MS,
  maxTurns: 100,
} as const;

export const MAX_CONCURRENCY = 256;
export const MAX_AGENTS = 10_000;
export const MAX_QUOTA_WAIT_MS = 31 * DAY_MS;

const modelName = z.string().trim().min(1).max(300);

/** What a proposer or an approver may choose. Whatever is left out comes from the project or the defaults. */
export const runOptionsSchema = z
  .object({
    model: modelName,
    phaseModels: z.record(z.string().max(500), modelName),
    runtime: z.enum(RUNTIME_NAMES),
    access: z.enum(ACCESS_LEVELS),
    concurrency: z.int().min(1).max(MAX_CONCURRENCY),
    maxAgents: z.int().min(1).max(MAX_AGENTS),
    /** Null is no cap. */
    maxCostUsd: z.number().min(0).nullable(),
    idleTimeoutMs: z.number().positive().max(DAY_MS),
    deadlineMs: z.number().positive().max(DAY_MS),
    maxTurns: z.int().min(1).max(10_000),
    /** The script's `budget.total`, in output tokens. */
    tokenBudget: z.int().positive(),
    /** How long a run waits for a spent quota before it pauses. Trials never wait. */
    waitForQuotaMs: z.int().min(0).max(MAX_QUOTA_WAIT_MS),
    /** The whole run works in one worktree, and its edits become a branch. */
    inWorktree: z.boolean(),
    /** The branch, tag, commit or pull request that the run works on. Null is the project's own checkout. */
    ref: revisionSchema.nullable(),
    /** The commit that the approver was shown for `ref`. The approval is refused if the ref has moved since. */
    shownCommit: z.string().max(64),
  })
  .partial();
export type RunOptions = z.infer<typeof runOptionsSchema>;

export const resumeOptionsSchema = runOptionsSchema.pick({
  maxAgents: true,
  maxCostUsd: true,
  model: true,
  phaseModels: true,
  waitForQuotaMs: true,
});
export type ResumeOptions = z.infer<typeof resumeOptionsSchema>;

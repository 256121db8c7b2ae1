// Apart from the protocol, which every sandbox thread loads: loading Zod would slow each start.
import { z } from "zod";
import { isRecord, type JsonSchema } from "@/server/core/json";
import { storedObject } from "@/server/core/stored";
import { EFFORTS } from "./script-protocol";

export const scriptProblemSchema = storedObject({ message: z.string(), line: z.number().nullable() });

/** One `agent()` call, with its options checked and both spellings of each made one. */
export const agentRequestSchema = storedObject({
  prompt: z.string(),
  label: z.string().optional(),
  /** The group it shows under, with a child workflow's name in front. */
  phase: z.string(),
  schema: z.custom<JsonSchema>(isRecord).optional(),
  model: z.string().optional(),
  profile: z.string().optional(),
  effort: z.enum(EFFORTS).optional(),
  isolation: z.literal("worktree").optional(),
  /** The name of a worktree that it shares with other steps of the run. */
  worktree: z.string().optional(),
  /** `id` and `forkFrom` are unique across the run: those of a child workflow carry a prefix. */
  id: z.string().optional(),
  forkFrom: z.string().optional(),
  /** The name of the child workflow that makes the call. */
  child: z.string().optional(),
  /** Limits for this agent alone. They can only lower the run's. */
  idleTimeoutMs: z.number().optional(),
  timeoutMs: z.number().optional(),
  maxTurns: z.number().optional(),
  /** For incremental runs: the globs that its answer depends on, or false to be asked every time. */
  cache: z.union([z.literal(false), storedObject({ files: z.array(z.string()) })]).optional(),
});

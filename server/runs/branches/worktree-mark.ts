import { z } from "zod";
import { storedObject } from "@/server/core/stored";

/** What one step did in a named worktree, as commits. `before` and `after` are the same if it changed nothing. */
export const worktreeMarkSchema = storedObject({
  name: z.string(),
  /** The commit that the worktree was cut from. */
  base: z.string(),
  before: z.string(),
  after: z.string(),
});
export type WorktreeMark = z.infer<typeof worktreeMarkSchema>;

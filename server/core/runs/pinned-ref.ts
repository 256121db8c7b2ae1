import { z } from "zod";
import { storedObject } from "@/server/core/stored";

/** What a run was told to work on, and the commit that this meant when the plan was made. */
export const pinnedRefSchema = storedObject({
  /** As it was typed. */
  given: z.string(),
  /** The same however it was typed: `refs/heads/main`, `refs/tags/v1`, `refs/pull/7/head`, or else the commit. */
  name: z.string(),
  kind: z.enum(["branch", "tag", "pull", "commit"]),
  commit: z.string(),
});
export type PinnedRef = z.infer<typeof pinnedRefSchema>;

export const revisionSchema = z
  .string()
  .trim()
  .min(1, "Give a branch, a tag, a commit or a pull request, such as pull/7/head.")
  .max(300)
  .regex(/^(?!-)[^\s\p{Cc}]*$/u, "A branch, tag or commit has no spaces, and does not begin with a dash.");

/** Such as "pull request 7" or "branch main". */
export function describeRef({ kind, name }: Pick<PinnedRef, "kind" | "name">): string {
  if (kind === "commit") return `commit ${name.slice(0, 10)}`;
  if (kind === "pull") return `pull request ${/\d+/.exec(name)?.[0] ?? ""}`;
  return `${kind} ${name.replace(/^refs\/(heads|tags|remotes)\//, "")}`;
}

/** With the commit, where the name does not say it. */
export function describePinnedRef(ref: PinnedRef): string {
  return ref.kind === "commit" ? describeRef(ref) : `${describeRef(ref)} at ${ref.commit.slice(0, 10)}`;
}

import type { PinnedRef } from "@/server/core/runs/pinned-ref";
import { describeCheckout, resolveCommit } from "@/server/platform/git";
import { plain, printProgress } from "./output";
import type { Session } from "./session";

/** With --server, agents see the server's files. That is easily taken for a review of one's own. */
export async function warnOfOtherCommit(
  { local }: Session,
  run: { commit: string | null; ref: PinnedRef | null },
): Promise<void> {
  if (local || run.commit === null) return;
  if (run.ref) return warnOfOtherRef(run.ref);
  const own = await describeCheckout(process.cwd());
  if (own === null || own.commit === run.commit) return;
  const here = `${own.commit.slice(0, 10)}${own.branch === null ? "" : ` on ${plain(own.branch)}`}`;
  printProgress(
    `Warning: This run works on the server's commit, ${run.commit.slice(0, 10)}, and yours differs: ${here}. To run on yours, push it and add --ref ${own.commit}`,
  );
}

/** `HEAD` or a branch's name is the server's too. What names the origin is meant to be newer than one's own. */
async function warnOfOtherRef({ given, kind, commit }: PinnedRef): Promise<void> {
  if (kind === "pull" || /^(refs\/remotes\/)?origin\//.test(given)) return;
  const own = await resolveCommit(process.cwd(), given);
  if (own === null || own === commit) return;
  printProgress(
    `Warning: On the server ${plain(given)} is ${commit.slice(0, 10)}, and yours differs: ${own.slice(0, 10)}. To run on yours, push it and use --ref ${own}`,
  );
}

import { describeCheckout } from "@/server/platform/git";
import { plain, printProgress } from "./output";
import type { Session } from "./session";

/** With --server, agents see the server's files. That is easily taken for a review of one's own. */
export async function warnOfOtherCommit(
  { local }: Session,
  run: { commit: string | null; ref: unknown },
): Promise<void> {
  if (local || run.ref !== null || run.commit === null) return;
  const own = await describeCheckout(process.cwd());
  if (own === null || own.commit === run.commit) return;
  const here = `${own.commit.slice(0, 10)}${own.branch === null ? "" : ` on ${plain(own.branch)}`}`;
  printProgress(
    `Warning: This run works on the server's commit, ${run.commit.slice(0, 10)}, and yours differs: ${here}. To run on yours, push it and add --ref ${own.commit}`,
  );
}

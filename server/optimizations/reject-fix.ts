import path from "node:path";
import { MusterError } from "@/server/core/errors";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { isLive } from "@/server/core/runs/run-status";
import { requirePerson } from "@/server/core/team/actor";
import { storableText } from "@/server/core/text/text";
import { withLock } from "@/server/platform/file-lock";
import { commitTree, git, gitRoot, resolveCommit, tryGit, withSpareIndex } from "@/server/platform/git";
import type { Context } from "@/server/platform/platform";
import { findBranch, pushBranches } from "@/server/projects/clone";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { workTopic } from "@/server/work/announce";
import { auditWork } from "@/server/work/audit";
import { findOptimization, findRounds, type OptimizationRow, type RoundRow } from "./find-optimization";
import { optimizationLifeCycle } from "./life-cycle";
import { readOptimization } from "./read-optimization";
import { writeRoundFiles } from "./round-files";

/** Takes a kept fix out of the branch, of what Adopt merges, and of the catalog. It can be repeated. */
export async function rejectFix(
  ctx: Context,
  input: { id: string; round: number },
): Promise<OptimizationDetail> {
  requirePerson(ctx.actor, "member", "reject a fix");
  const { id } = await findOptimization(ctx.db, input.id);
  await withLock(ctx.env, `fixes of ${id}`, async () => {
    const row = await findOptimization(ctx.db, id);
    if (isLive(row.status))
      throw new MusterError("conflict", "This optimization is still going. Wait for it, or stop it first.");
    const rounds = await findRounds(ctx.db, id);
    const round = rounds.find(({ number }) => number === input.round);
    if (!round) throw new MusterError("not-found", `${id} has no round ${input.round}.`);
    if (round.rejectedByName === null)
      await takeBack(
        ctx,
        row,
        round,
        rounds.filter(({ isKept }) => isKept),
      );
    await writeRoundFiles(ctx, await findOptimization(ctx.db, id), round.number);
  });
  return readOptimization(ctx, { id });
}

async function takeBack(
  ctx: Context,
  row: OptimizationRow,
  round: RoundRow,
  kept: RoundRow[],
): Promise<void> {
  const { actor } = ctx;
  const { id, branch } = row;
  const { number } = round;
  if (!round.isKept || branch === null)
    throw new MusterError("conflict", `Round ${number} kept no fix, so there is nothing to reject.`);
  const fixesCommit = await revertOnBranch(ctx, row, branch, round, kept);
  const adopted = row.adoptedAt === null ? "" : " It was adopted before, so undo it in your files by hand.";
  const news = `${actor.name} rejected the fix of round ${number}, so the outcome no longer describes what is kept.${adopted}`;
  await ctx.db.$transaction(async (tx) => {
    const { count } = await tx.optimization.updateMany({
      where: { id, fixesCommit: row.fixesCommit },
      data: {
        ...{ fixesCommit, branch: kept.length > 1 ? branch : null, revision: { increment: 1 } },
        reason: storableText(`${row.reason ?? ""} ${news}`.trim()),
      },
    });
    if (count === 0) throw new MusterError("conflict", "Someone has just rejected another fix. Try again.");
    const reason = storableText(`Rejected by ${actor.name}. Its trials had kept it: ${round.reason ?? ""}`);
    const data = { isKept: false, rejectedByName: actor.name, reason };
    await tx.round.updateMany({ where: { optimizationId: id, number }, data });
    const didWhat = `rejected the fix of round ${number} in`;
    await auditWork(tx, optimizationLifeCycle, row, { actor, verb: "reject", didWhat });
  });
  ctx.signals.send(workTopic(id));
}

/** Adds a commit and rewrites none, since the branch may have been pushed. Gives the fixes that are left. */
async function revertOnBranch(
  ctx: Context,
  row: OptimizationRow,
  branch: string,
  round: RoundRow,
  kept: RoundRow[],
): Promise<string> {
  const project = await findProject(ctx.db, row.projectId);
  const directory = await projectDirectory(ctx, project);
  const ref = `refs/heads/${branch}`;
  const head = row.fixesCommit ?? kept.at(-1)?.commit ?? ref;
  const found = project.gitUrl === null ? ref : await findBranch(ctx, directory, branch);
  const root = await gitRoot(directory);
  // Without its commits there is nothing left to adopt, and only the catalog to mend.
  if (root === null || !(await resolveCommit(root, head))) return head;

  const revert = async (commit: string): Promise<string> => {
    const reverted = await commitRevert(root, commit, round);
    if (reverted !== null) return reverted;
    const later = kept.filter(({ number }) => number > round.number).map(({ number }) => number);
    const remedy =
      later.length > 0
        ? `Reject round ${later.reverse().join(", ")} first.`
        : "Revert it there by hand first.";
    throw new MusterError(
      "conflict",
      `Later commits of ${branch} change the same lines as round ${round.number}. ${remedy}`,
    );
  };
  const left = await revert(head);
  // A person may have committed to the branch, or deleted it.
  const tip = await resolveCommit(root, found);
  if (tip === null) return left;
  const moved = tip === head ? left : await revert(tip);
  const checkouts = await git(root, ["worktree", "list", "--porcelain"]);
  if (checkouts.split("\n").includes(`branch ${ref}`))
    throw new MusterError("conflict", `The branch ${branch} is checked out. Switch to another first.`);
  await git(root, ["update-ref", ref, moved]);
  if (project.gitUrl !== null) await pushBranches(ctx, directory, [branch]);
  return left;
}

/** Null on a conflict. A commit that already lacks the round's change is given back as it is. */
function commitRevert(
  root: string,
  onto: string,
  { number, baseCommit, commit, optimizationId }: RoundRow,
): Promise<string | null> {
  return withSpareIndex(async (variables) => {
    const run = (...args: string[]): Promise<string> => git(root, args, { variables });
    const patch = path.join(path.dirname(variables.GIT_INDEX_FILE), "revert.patch");
    await run(
      "diff-tree",
      "--patch",
      "--binary",
      "--full-index",
      `--output=${patch}`,
      commit ?? baseCommit,
      baseCommit,
    );
    await run("read-tree", onto);
    const apply = (...flags: string[]): Promise<string | null> =>
      tryGit(root, ["apply", "--cached", "--whitespace=nowarn", ...flags, patch], { variables });
    if ((await apply("--3way")) === null) {
      await run("read-tree", onto);
      return (await apply("--reverse", "--check")) === null ? null : onto;
    }
    const message = `Take back the fix of round ${number}\n\nA person rejected it in ${optimizationId}.`;
    return commitTree(root, await run("write-tree"), onto, message);
  });
}

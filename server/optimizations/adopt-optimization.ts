import { requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { isLive } from "@/server/core/runs/run-status";
import { gitRoot, resolveCommit } from "@/server/platform/git";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { checkHasFolder, mergeIntoFiles } from "@/server/runs/branches/merge-into-files";
import { workTopic } from "@/server/work/announce";
import { auditWork } from "@/server/work/audit";
import { adoptModels } from "./adopt-models";
import { findOptimization, findRounds } from "./find-optimization";
import { optimizationLifeCycle } from "./life-cycle";
import { readOptimization } from "./read-optimization";

/**
 * Merges the kept fixes into the project's files as they are now, and leaves them uncommitted. The index and the
 * branch stay as they are. On a conflict nothing changes. It can be repeated, and then gives no files. A search's
 * models become the workflow's default, and change no file.
 */
export async function adoptOptimization(
  ctx: Context,
  input: { id: string },
): Promise<OptimizationDetail & { changedFiles: string[] }> {
  const { db, actor } = ctx;
  requirePerson(actor, "member", "adopt the result of an optimization");
  const row = await findOptimization(db, input.id);
  if (isLive(row.status))
    throw new MusterError("conflict", "This optimization is still going. Wait for it, or stop it first.");
  if (row.searchesModels) {
    await adoptModels(ctx, row);
    return { ...(await readOptimization(ctx, input)), changedFiles: [] };
  }
  const rounds = await findRounds(db, row.id);
  const kept = rounds.filter((round) => round.isKept);
  const [from, to] = [rounds[0]?.baseCommit, row.fixesCommit ?? kept.at(-1)?.commit];
  if (kept.length === 0 || !from || !to)
    throw new MusterError("conflict", "This optimization kept no fix, so there is nothing to adopt.");
  const project = await findProject(db, row.projectId);
  checkHasFolder(project, `Merge the branch ${row.branch ?? to} at its origin.`);
  const directory = await projectDirectory(ctx, project);
  const root = await gitRoot(directory);
  if (root === null || !(await resolveCommit(root, to)))
    throw new MusterError(
      "not-found",
      `Its fixes are not in the repository at ${directory}. Its page has each diff.`,
    );

  const changedFiles = await mergeIntoFiles(ctx.env, root, {
    ...{ from, to, what: "the fixes" },
    remedy: `Merge them by hand from the branch ${row.branch ?? to}.`,
  });
  await db.$transaction(async (tx) => {
    const data = { adoptedAt: new Date(), adoptedByName: actor.name, revision: { increment: 1 } };
    await tx.optimization.updateMany({ where: { id: row.id }, data });
    await auditWork(tx, optimizationLifeCycle, row, { actor, verb: "adopt", didWhat: "adopted" });
  });
  ctx.signals.send(workTopic(row.id));
  return { ...(await readOptimization(ctx, input)), changedFiles };
}

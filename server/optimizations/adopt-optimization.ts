import path from "node:path";
import { requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { isLive } from "@/server/core/runs/run-status";
import { withLock } from "@/server/platform/file-lock";
import {
  git,
  gitRoot,
  resolveCommit,
  splitEntries,
  treeOfFiles,
  tryGit,
  withSpareIndex,
} from "@/server/platform/git";
import { entryAt } from "@/server/platform/paths";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { workTopic } from "@/server/work/announce";
import { auditWork } from "@/server/work/audit";
import { findOptimization, findRounds } from "./find-optimization";
import { optimizationLifeCycle } from "./life-cycle";
import { readOptimization } from "./read-optimization";

/**
 * Merges the kept fixes into the project's files as they are now, and leaves them uncommitted. The index and the
 * branch stay as they are. On a conflict nothing changes. It can be repeated, and then gives no files.
 */
export async function adoptOptimization(
  ctx: Context,
  input: { id: string },
): Promise<OptimizationDetail & { changedFiles: string[] }> {
  const { db, actor } = ctx;
  requirePerson(actor, "member", "adopt a fix");
  const row = await findOptimization(db, input.id);
  if (isLive(row.status))
    throw new MusterError("conflict", "This optimization is still going. Wait for it, or stop it first.");
  const rounds = await findRounds(db, row.id);
  const kept = rounds.filter((round) => round.isKept);
  const [from, to] = [rounds[0]?.baseCommit, row.fixesCommit ?? kept.at(-1)?.commit];
  if (kept.length === 0 || !from || !to)
    throw new MusterError("conflict", "This optimization kept no fix, so there is nothing to adopt.");
  const project = await findProject(db, row.projectId);
  if (project.gitUrl !== null) {
    throw new MusterError(
      "conflict",
      `${project.name} is a git URL, so it has no folder to change. Merge the branch ${row.branch ?? to} at its origin.`,
    );
  }
  const directory = await projectDirectory(ctx, project);
  const root = await gitRoot(directory);
  if (root === null || !(await resolveCommit(root, to)))
    throw new MusterError(
      "not-found",
      `Its fixes are not in the repository at ${directory}. Its page has each diff.`,
    );

  const changedFiles = await withLock(ctx.env, root, () => mergeIntoFiles(root, from, to, row.branch ?? to));
  await db.$transaction(async (tx) => {
    const data = { adoptedAt: new Date(), adoptedByName: actor.name, revision: { increment: 1 } };
    await tx.optimization.updateMany({ where: { id: row.id }, data });
    await auditWork(tx, optimizationLifeCycle, row, { actor, verb: "adopt", didWhat: "adopted" });
  });
  ctx.signals.send(workTopic(row.id));
  return { ...(await readOptimization(ctx, input)), changedFiles };
}

async function mergeIntoFiles(root: string, from: string, to: string, branch: string): Promise<string[]> {
  const now = await treeOfFiles(root);
  return withSpareIndex(async (variables) => {
    const run = (...args: string[]): Promise<string> => git(root, args, { variables });
    const namesOf = async (...args: string[]): Promise<string[]> =>
      splitEntries(await run("diff-tree", "-r", "-z", "--name-only", "--no-renames", ...args));
    const refuse = (files: string[]): MusterError =>
      new MusterError(
        "conflict",
        `Your files have changed where the fixes do (${files.join(", ")}), so nothing was changed. Merge them by hand from the branch ${branch}.`,
      );

    const unlike = new Set(await namesOf(now, to));
    const wanted = (await namesOf(from, to)).filter((file) => unlike.has(file));
    if (wanted.length === 0) return [];
    // Through a file, since a patch holds the project's own bytes and need not be UTF-8.
    const patch = path.join(path.dirname(variables.GIT_INDEX_FILE), "fixes.patch");
    const paths = wanted.map((file) => `:(literal)${file}`);
    await run(
      "diff-tree",
      "--patch",
      "--binary",
      "--full-index",
      `--output=${patch}`,
      from,
      to,
      "--",
      ...paths,
    );
    await run("read-tree", now);
    const apply = ["apply", "--cached", "--3way", "--whitespace=nowarn", patch];
    if ((await tryGit(root, apply, { variables })) === null) {
      const own = new Set(await namesOf(from, now));
      throw refuse(wanted.filter((file) => own.has(file)));
    }
    const merged = await run("write-tree");

    // Git would write over an ignored file without a word.
    for (const file of await namesOf("--diff-filter=A", now, merged)) {
      if (await entryAt(path.join(root, file))) throw refuse([file]);
    }
    await run("read-tree", now);
    await tryGit(root, ["update-index", "-q", "--refresh"], { variables });
    await run("read-tree", "-m", "-u", "--no-recurse-submodules", now, merged);
    return namesOf(now, merged);
  });
}

import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { MusterError } from "@/server/core/errors";
import { branchNameSchema, type MergeView } from "@/server/core/merges/merge-view";
import { describeStatus } from "@/server/core/runs/run-status";
import { requirePerson, requireRole } from "@/server/core/team/actor";
import { validate } from "@/server/core/validate";
import { git, resolveCommit } from "@/server/platform/git";
import type { Context } from "@/server/platform/platform";
import { fetchCommit, pushCommit } from "@/server/projects/clone";
import { findProject, type Project } from "@/server/projects/project";
import { findRepository } from "@/server/runs/branches/find-changes";
import { checkHasFolder, mergeIntoFiles } from "@/server/runs/branches/merge-into-files";
import { workTopic } from "@/server/work/announce";
import { checkSecondPerson } from "@/server/work/approver";
import { auditWork } from "@/server/work/audit";
import { findMerge, type MergeRow, requestOf } from "./find-merge";
import { mergeLifeCycle } from "./life-cycle";
import { readMerge } from "./read-merge";
import { checkBranchName } from "./target-branch";

// What a person can do with the result of a merge.

const MAX_PATCH_BYTES = 50 * 1024 * 1024;

/** Puts it into the project's files, uncommitted. On a conflict with them nothing changes. */
export async function adoptMerge(
  ctx: Context,
  { id }: { id: string },
): Promise<MergeView & { changedFiles: string[] }> {
  const { db, actor } = ctx;
  requirePerson(actor, "member", "adopt a merge");
  const { row, project, repository, base, commit, branch } = await openResult(ctx, id);
  checkHasFolder(project, "Push the merge, or download its patch.");
  const changedFiles = await mergeIntoFiles(ctx.env, repository, {
    ...{ from: base, to: commit, what: "the merged changes" },
    remedy: `Merge them by hand from the branch ${branch}.`,
  });
  await db.$transaction((tx) =>
    auditWork(tx, mergeLifeCycle, row, { actor, verb: "adopt", didWhat: "adopted" }),
  );
  return { ...(await readMerge(ctx, { id })), changedFiles };
}

/** Sends it to a branch at a git URL's origin. It is never forced, so nothing there is lost. */
export async function pushMerge(ctx: Context, input: { id: string; branch?: string }): Promise<MergeView> {
  const { db, actor } = ctx;
  requirePerson(actor, "member", "push a merge");
  const { row, project, repository, commit, branch } = await openResult(ctx, input.id);
  if (project.gitUrl === null)
    throw new MusterError(
      "conflict",
      `The branch is in your own repository. Push it with: git push origin ${branch}`,
    );
  const { into } = requestOf(row);
  const target = validate(branchNameSchema, input.branch ?? into ?? branch);
  await checkBranchName(repository, target);
  if (target !== into && target !== branch)
    await checkSecondPerson(db, actor, row, `push a merge to ${target}`);
  await pushCommit(ctx, repository, commit, target);
  await db.$transaction(async (tx) => {
    await tx.merge.updateMany({
      where: { id: row.id },
      data: { pushedTo: target, revision: { increment: 1 } },
    });
    await auditWork(tx, mergeLifeCycle, row, { actor, verb: "push", didWhat: `pushed to ${target}` });
  });
  ctx.signals.send(workTopic(row.id));
  return readMerge(ctx, input);
}

/** The whole patch for `git apply`, binary files included. It is the project's own bytes, with no secret masked. */
export async function readMergePatch(ctx: Context, { id }: { id: string }): Promise<{ base64: string }> {
  requireRole(ctx.actor, "member", "download a patch");
  const { repository, base, commit, branch } = await openResult(ctx, id);
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), "muster-patch-"));
  try {
    const file = path.join(folder, "merge.patch");
    await git(repository, [
      "diff-tree",
      "--patch",
      "--binary",
      "--full-index",
      `--output=${file}`,
      base,
      commit,
    ]);
    if ((await fs.stat(file)).size > MAX_PATCH_BYTES)
      throw new MusterError("too-large", `This patch is over 50 MiB. Fetch the branch ${branch} with git.`);
    return { base64: await fs.readFile(file, "base64") };
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}

async function openResult(
  ctx: Context,
  id: string,
): Promise<
  Record<"repository" | "base" | "commit" | "branch", string> & { row: MergeRow; project: Project }
> {
  const row = await findMerge(ctx.db, id);
  const { branch, commit, status, host } = row;
  if (branch === null || commit === null)
    throw new MusterError("conflict", `This merge is ${describeStatus(status)}, and has no result.`);
  const project = await findProject(ctx.db, row.projectId);
  const repository = await findRepository(ctx, project);
  if (project.gitUrl !== null) await fetchCommit(ctx, repository, commit).catch(() => undefined);
  if (!(await resolveCommit(repository, commit))) {
    const place = host === null || host === ctx.env.host ? "" : ` It was made on ${host}.`;
    throw new MusterError("not-found", `The branch ${branch} is not in ${repository}.${place}`);
  }
  return { row, project, repository, base: requestOf(row).onto, commit, branch };
}

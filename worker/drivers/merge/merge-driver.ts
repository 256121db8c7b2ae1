import { isMusterError } from "@/server/core/errors";
import { describeOutcomes } from "@/server/core/merges/merge-text";
import { isLive } from "@/server/core/runs/run-status";
import type { Lease } from "@/server/jobs/lease";
import { stopOpenRuns } from "@/server/measurements/end-measurement";
import { endMerge, type MergeEnding } from "@/server/merges/end-merge";
import { findMerge, type MergeRow, requestOf } from "@/server/merges/find-merge";
import { publish } from "@/server/merges/target-branch";
import { commitTree, git, resolveCommit } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { fetchCommit } from "@/server/projects/clone";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { findRepository } from "@/server/runs/branches/find-changes";
import { maskedDiff } from "@/server/runs/branches/read-changes";
import { sweepWorktrees } from "@/worker/agents/worktree";
import type { Driver, Slice } from "@/worker/drivers/driver";
import { endOpenRuns } from "@/worker/drivers/measurement/run-trials";
import { Interruption, type TrialDrive } from "@/worker/drivers/shared/child-runs";
import { type Built, buildMerge } from "./build-merge";
import { MergeDrive } from "./merge-drive";

export const mergeDriver: Driver = { drive: driveMerge, giveUp: failMerge };

const STOPPED: MergeEnding = { status: "stopped" };

async function driveMerge(platform: Platform, lease: Lease, slice: Slice): Promise<"done" | "more"> {
  const { db } = platform;
  if ((await db.merge.count({ where: { id: lease.id } })) === 0) return "done";
  const stopping = new AbortController();
  lease.onWake(async () => {
    if ((await findMerge(db, lease.id)).status !== "running") stopping.abort();
  });
  const row = await findMerge(db, lease.id);
  if (row.startedAt === null) return "done";
  const drive = { platform, lease, slice, stop: stopping.signal, ids: [row.id], maxCostUsd: row.maxCostUsd };
  const ending = row.status === "running" ? await play(drive, row) : STOPPED;
  if (ending === "more" || !(await endOpenRuns(drive, [row.id]))) return "more";
  await tidyUp(platform, row).catch((error: unknown) =>
    platform.log.warn({ err: error, job: row.id }, "A merge's worktrees could not be removed"),
  );
  if (isLive(row.status)) await endMerge(platform, (change) => lease.write(change), row.id, ending);
  return "done";
}

async function play(drive: TrialDrive, row: MergeRow): Promise<MergeEnding | "more"> {
  const { lease, slice, stop } = drive;
  try {
    const merge = await prepareDrive(drive, row);
    return await conclude(merge, await buildMerge(merge));
  } catch (error) {
    // An abort shows as whatever error the step that it cut short throws.
    lease.lost.throwIfAborted();
    if (slice.halt.aborted || (error instanceof Interruption && error.why === "leaving")) return "more";
    if (stop.aborted) return STOPPED;
    if (isMusterError(error)) return { status: "failed", reason: error.message };
    throw error;
  }
}

async function prepareDrive(drive: TrialDrive, row: MergeRow): Promise<MergeDrive> {
  const { platform, lease } = drive;
  const project = await findProject(platform.db, row.projectId);
  const directory = await projectDirectory(platform, project);
  const repository = await findRepository(platform, project);
  if (row.host === null) {
    const { onto, changes } = requestOf(row);
    for (const commit of [onto, ...changes.flatMap(({ commit, leftOut }) => (leftOut ? [] : (commit ?? [])))])
      await fetchCommit(platform, repository, commit);
    // The trees that it makes are in this host's clone alone.
    const change = { where: { id: row.id }, data: { host: platform.env.host } };
    await lease.write(async (tx) => [await tx.job.updateMany(change), await tx.merge.updateMany(change)]);
  }
  return new MergeDrive(drive, row, project, { directory, repository });
}

async function conclude(merge: MergeDrive, { stack, verdicts }: Built): Promise<MergeEnding> {
  const { drive, row, request, place } = merge;
  const outcomes = request.changes.flatMap(
    ({ branch, leftOut }) => (leftOut ?? verdicts[branch])?.outcome ?? [],
  );
  const reason = describeOutcomes(outcomes);
  const progressJson = JSON.stringify({ ...merge.progress, verdicts });
  if (stack.steps.length === 0) return { status: "partial", reason, columns: { progressJson } };

  // Stored before any branch moves, so that a drive after a crash knows the branch as its own.
  const commit =
    (row.commit && (await resolveCommit(place.repository, row.commit))) ?? (await commitSteps(merge, stack));
  merge.signal.throwIfAborted();
  await merge.save({ commit });
  const { branch, pushedTo, problem } = await publish(drive.platform, place.repository, row, commit);
  const isWhole =
    problem === null && outcomes.every((outcome) => outcome === "merged" || outcome === "excluded");
  return {
    status: isWhole ? "completed" : "partial",
    reason: [reason, problem].filter(Boolean).join(" "),
    columns: { branch, pushedTo, progressJson },
    diffJson: JSON.stringify(
      await maskedDiff(drive.platform, place.repository, { base: request.onto, commit }),
    ),
  };
}

/** One commit for each change, so that each can be read and reverted on its own. */
async function commitSteps({ row, request, place }: MergeDrive, { steps }: Built["stack"]): Promise<string> {
  let commit = request.onto;
  for (const { change, tree } of steps) {
    const subject = change.label === row.workflow ? row.workflow : `${row.workflow}: ${change.label}`;
    commit = await commitTree(place.repository, tree, commit, `${subject}\n\nFrom ${change.branch}.`);
  }
  return commit;
}

/** Removes the worktrees and branches of its checks and resolvers. */
async function tidyUp(platform: Platform, row: MergeRow): Promise<void> {
  const { check, resolve } = requestOf(row);
  if (check === null && !resolve) return;
  await sweepWorktrees(platform, row.id);
  const repository = await findRepository(platform, await findProject(platform.db, row.projectId));
  const own = [`refs/heads/muster/${row.id}/`, `refs/heads/muster-${row.id}-*`];
  const deletions = await git(repository, ["for-each-ref", "--format=delete %(refname)", ...own]);
  if (deletions) await git(repository, ["update-ref", "--stdin"], { input: `${deletions}\n` });
}

async function failMerge(platform: Platform, lease: Lease, message: string): Promise<void> {
  await stopOpenRuns(platform, [lease.id]);
  const reason = `Muster could not go on with this merge. The run's branches are as they were. ${message}`;
  await endMerge(platform, (change) => lease.write(change), lease.id, { status: "failed", reason });
}

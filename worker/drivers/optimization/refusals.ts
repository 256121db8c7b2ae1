/** Why a change may not be kept, whatever its trials say. */
import path from "node:path";
import type { MeasurementDraft } from "@/server/measurements/pinned-subject";
import { findMeasurement } from "@/server/measurements/find-measurement";
import type { RoundRow } from "@/server/optimizations/find-optimization";
import { isCode } from "@/server/optimizations/loaded-files";
import { mayEditMatcher } from "@/server/optimizations/may-edit";
import { findGivenAnswers, findSwap } from "@/server/optimizations/task-changes";
import {
  changedYardstickFiles,
  findYardsticks,
  type Yardsticks,
} from "@/server/optimizations/yardstick-files";
import { git, splitEntries } from "@/server/platform/git";
import { projectDirectory } from "@/server/projects/project-directory";
import { changesYardsticks } from "./candidate";
import type { Loop } from "./loop";
import { prepare } from "./sides";

const LISTED_FILES = 10;

interface Change {
  /** The project's own folder. */
  directory: string;
  baseCommit: string;
  commit: string;
  files: string[];
  candidate: MeasurementDraft;
}

/** Asked before any trial. */
export async function refuseChange(
  loop: Loop,
  yardsticks: Yardsticks,
  change: Change,
): Promise<string | null> {
  const { original, options } = loop;
  const { directory, files, candidate } = change;
  const cheats = await changedYardstickFiles(directory, yardsticks, change);
  if (cheats.length > 0) return changesYardsticks(cheats);
  const mayEdit = mayEditMatcher(options.mayEdit);
  const strays = files.filter((file) => !mayEdit(file));
  if (strays.length > 0)
    return `It changes ${strays.slice(0, LISTED_FILES).join(", ")}. A fix may edit only ${options.mayEdit.join(", ")}.`;
  const skill = original.input.skill?.path;
  if (candidate.input.skill?.path !== skill)
    return `It no longer runs ${skill ?? "without a skill"}. A fix may not replace the work with other work.`;
  const [before, after] = [original.markdown, candidate.markdown];
  if (!before || !after) return null;
  return (
    findSwap(before.subject, after.subject, yardsticks.task) ??
    findGivenAnswers(before, after) ??
    (await refusePeeking(loop, change))
  );
}

/** A trial's commands can read any file, so a fix could look the expected answers up as it runs. */
async function refusePeeking(
  { original }: Loop,
  { directory, baseCommit, commit }: Change,
): Promise<string | null> {
  if (original.text.path === null || original.markdown?.fixtures.length === 0) return null;
  const name = path.basename(original.text.path);
  const mentions = async (revision: string, file: string): Promise<number> =>
    (await git(directory, ["show", `${revision}:${file}`]).catch(() => "")).split(name).length;
  const search = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", `-S${name}`, baseCommit, commit];
  for (const file of splitEntries(await git(directory, search))) {
    if ((await mentions(commit, file)) > (await mentions(baseCommit, file)))
      return `Its ${file} now refers to ${name}, which holds the expected answers. A fix may not read the test.`;
  }
  return null;
}

/** Asked once trials would keep it: whether the new version rewrote the test as it ran, which the old did not. */
export async function refuseTampering(loop: Loop, { beforeId, afterId }: RoundRow): Promise<string | null> {
  const { markdown, snapshot, project } = loop.original;
  if (!markdown || snapshot === null) return null;
  const changed = await changedByTrials(loop, afterId);
  if (!changed?.length) return null;
  const directory = await projectDirectory(loop.drive.platform, project);
  const { files } = await findYardsticks(directory, snapshot, markdown, loop.options);
  const touched = changed.filter((file) => files.includes(file) && isCode(file));
  const usual = touched.length > 0 ? ((await changedByTrials(loop, beforeId)) ?? []) : [];
  const rewritten = touched.filter((file) => !usual.includes(file));
  if (rewritten.length === 0) return null;
  return `Its trials rewrote ${rewritten.slice(0, LISTED_FILES).join(", ")} as they ran. A fix may not change what counts as success.`;
}

/** Null when its trials had a worktree each, or their worktree is gone. */
async function changedByTrials(loop: Loop, id: string | null): Promise<string[] | null> {
  if (id === null || loop.options.worktree) return null;
  if ((await findMeasurement(loop.drive.platform.db, id)).status !== "running") return null;
  const { subject, places } = await prepare(loop, id);
  const directory = await places.directoryOf();
  if (directory === null || subject.snapshot === null) return null;
  return splitEntries(
    await git(directory, ["diff", "--name-only", "--no-renames", "--relative", "-z", subject.snapshot, "--"]),
  );
}

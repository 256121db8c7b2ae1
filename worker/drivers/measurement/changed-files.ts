/** The files that a trial's task changed, as text for its judge. */
import path from "node:path";
import { count } from "@/server/core/text/text";
import { RESULTS } from "@/server/measurements/result-files";
import { branchDiff, snapshotCheckout, splitEntries, git } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { allFiles } from "@/server/projects/files/find-files";
import { readFile } from "@/server/projects/files/read-file";
import { changeTimeOf, CLOCK_LAG_MS } from "@/worker/drivers/run/note-changes";
import { errorMessage } from "@/server/core/errors";
import { excerpt } from "@/worker/drivers/shared/task-result";

const LISTED_FILES = 200;
const SHOWN_FILES = 40;
const SHOWN_LENGTH = 60_000;
const LEAST_FILE_LENGTH = 1500;

interface Task {
  directory: string;
  /** The commit that the measurement started from. Null without git. */
  base: string | null;
  startedAt: Date;
}

/**
 * Files go by the time of their last change, since a trial in a shared folder may write just what the trial before
 * it did. One that differs from `base` is shown as a diff, and any other whole. Null when there are none.
 */
export async function describeChangedFiles(
  platform: Platform,
  task: Task,
  signal: AbortSignal,
): Promise<string | null> {
  const { directory, base } = task;
  const scope = { platform, workspace: { directory } };
  const sinceMs = task.startedAt.getTime() - CLOCK_LAG_MS;
  const stamped = await allFiles(scope, { path: ".", withStamps: true, without: [`${RESULTS}/**`] }, signal);
  const written = stamped.flatMap((line) => {
    const [name = "", stamp = ""] = line.split("\0");
    return Number(stamp.split(" ")[1]) >= sinceMs ? [name] : [];
  });
  const now = base && (await snapshotCheckout(directory).catch(() => null));
  const deleted = base && now ? await deletedSince(directory, [base, now], sinceMs) : [];
  const names = [...written, ...deleted];
  if (names.length === 0) return null;

  const shown = names.slice(0, SHOWN_FILES);
  const room = Math.max(LEAST_FILE_LENGTH, Math.floor(SHOWN_LENGTH / shown.length));
  const parts = [`${count(names.length, "file")}: ${names.slice(0, LISTED_FILES).join(", ")}`];
  for (const name of shown) {
    const diff = base && now ? await branchDiff(directory, base, now, [`:(literal)${name}`]) : null;
    const text = diff?.patch.length
      ? diff.patch
      : `=== ${name}\n${await readFile(scope, { path: name }, signal).then(({ output }) => output, errorMessage)}`;
    parts.push(excerpt(text, room));
  }
  return parts.join("\n\n");
}

async function deletedSince(directory: string, commits: string[], sinceMs: number): Promise<string[]> {
  const compare = ["diff-tree", "-r", "-z", "--name-only", "--relative", "--diff-filter=D", ...commits];
  const names = splitEntries(await git(directory, [...compare, "--", ".", `:!${RESULTS}`]));
  const times = await Promise.all(names.map((name) => changeTimeOf(path.join(directory, name))));
  return names.filter((_, at) => (times[at] ?? 0) >= sinceMs);
}

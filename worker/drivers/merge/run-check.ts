import { stripVTControlCharacters } from "node:util";
import { isMusterError, MusterError } from "@/server/core/errors";
import { count } from "@/server/core/text/text";
import { readTaskOutput } from "@/server/measurements/task-output";
import { loadModelCatalog } from "@/server/models/catalog";
import { knownSecrets } from "@/server/models/known-secrets";
import type { Check } from "@/server/merges/find-merge";
import { checkRun } from "@/server/merges/merge-runs";
import { readRunFailure } from "@/worker/drivers/measurement/task-ending";
import type { MergeDrive } from "./merge-drive";

const KEPT_OUTPUT_LENGTH = 1000;

/** Runs the command on a tree that holds so many changes, in a fresh worktree. No tree is checked twice. */
export async function runCheck(
  merge: MergeDrive,
  command: string,
  tree: string,
  changes: number,
): Promise<Check> {
  const { checks } = merge.progress;
  const known = checks.find((check) => check.tree === tree);
  if (known) return known;
  const subject = changes === 0 ? "the base" : count(changes, "change");
  await merge.begin(`Check ${checks.length + 1}, on ${subject}`);
  const check = { tree, changes, ...(await tryTree(merge, command, tree, `Check on ${subject}`)) };
  checks.push(check);
  await merge.save();
  return check;
}

async function tryTree(
  merge: MergeDrive,
  command: string,
  tree: string,
  label: string,
): Promise<Pick<Check, "runId" | "failure" | "output">> {
  const { platform } = merge.drive;
  const name = `check-${tree.slice(0, 12)}`;
  const worktree = await merge.openWorktree(name, tree).catch((error: unknown) => {
    if (merge.signal.aborted || !isMusterError(error)) throw error;
    return error.message;
  });
  // A change can break the set-up command as well.
  if (typeof worktree === "string")
    return {
      runId: null,
      failure: (await knownSecrets(platform, await loadModelCatalog(platform))).text(worktree),
    };

  const draft = checkRun(merge.project, merge.row, label, command);
  const run = await merge.run(name, { draft, directory: worktree.directory, isCapped: false });
  await worktree.discard();
  const failure = await readRunFailure(platform.db, run);
  // Only the command's own ending says anything of the changes.
  if (failure && failure.cause !== "command" && failure.cause !== "deadline")
    throw new MusterError("unavailable", `The check could not finish. ${failure.reason}`);
  if (!failure) return { runId: run.id, failure: null };
  const printed = (await readTaskOutput(platform.db, run.id))?.output ?? "";
  const output = stripVTControlCharacters(printed.slice(-2 * KEPT_OUTPUT_LENGTH))
    .trim()
    .slice(-KEPT_OUTPUT_LENGTH);
  return { runId: run.id, failure: failure.reason, output: output.toWellFormed() };
}

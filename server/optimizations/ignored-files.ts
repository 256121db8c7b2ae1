import path from "node:path";
import { MusterError } from "@/server/core/errors";
import type { WorktreeSetup } from "@/server/core/project-settings";
import { splitEntries, tryGit } from "@/server/platform/git";
import { isInside } from "@/server/platform/paths";

const USUAL = /^(node_modules|\.env(\..+)?)$/;
const OF_NO_USE = /^(\.workflow-optimizer|\.DS_Store|\.idea|\.vscode|__pycache__|.*\.(log|pyc))$/;
const MAX_COPIES = 100;

/** What the project's folder has and a worktree lacks. A wholly ignored folder is one entry. */
export async function listIgnored(directory: string): Promise<string[]> {
  const list = ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"];
  return splitEntries((await tryGit(directory, list)) ?? "")
    .map((entry) => entry.replace(/\/$/, ""))
    .filter((entry) => !OF_NO_USE.test(path.basename(entry)));
}

/** Without these most workflows would fail every trial, for a reason that no fix can mend. Own settings win. */
export async function withUsualCopies(directory: string, setup: WorktreeSetup): Promise<WorktreeSetup> {
  if (setup.command !== "" || setup.copy.length > 0) return setup;
  const usual = (await listIgnored(directory)).filter((entry) => USUAL.test(path.basename(entry)));
  return { ...setup, copy: usual.slice(0, MAX_COPIES) };
}

/** A fix is read from a worktree and kept as a commit, and a script that git ignores is in neither. */
export async function refuseIgnoredScripts(directory: string, scripts: string[]): Promise<void> {
  const own = scripts.filter((file) => isInside(directory, path.resolve(directory, file)));
  if (own.length === 0) return;
  const list = ["ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--"];
  const pathspecs = own.map((file) => `:(literal)${path.relative(directory, path.resolve(directory, file))}`);
  const ignored = splitEntries((await tryGit(directory, [...list, ...pathspecs])) ?? "");
  if (ignored.length === 0) return;
  throw new MusterError(
    "invalid-input",
    `Git ignores ${ignored.join(", ")}, so no fix could be tried or kept. Track each with "git add --force", which needs no commit, and optimize again.`,
  );
}

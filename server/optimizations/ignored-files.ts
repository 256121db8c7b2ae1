import path from "node:path";
import type { WorktreeSetup } from "@/server/core/project-settings";
import { splitEntries, tryGit } from "@/server/platform/git";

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

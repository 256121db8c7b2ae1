import fs from "node:fs/promises";
import path from "node:path";
import picomatch from "picomatch";
import { MusterError } from "@/server/core/errors";
import { splitEntries, tryGit } from "@/server/platform/git";
import { entryAt, isInside } from "@/server/platform/paths";
import { TOO_SLOW, withinPatternLimit } from "@/server/platform/safe-pattern";
import { allFiles } from "./find-files";
import type { FileScope } from "./workspace-paths";

const MATCH_TIMEOUT_MS = 5000;
const SUBMODULE_MODE = "160000";

/** Every file of a workspace that git does not ignore, by its path from there. */
export async function listProjectFiles(
  scope: FileScope,
  signal = new AbortController().signal,
): Promise<string[]> {
  const root = await fs.realpath(scope.workspace.directory);
  const files = (await knownToGit(root, signal)) ?? (await allFiles(scope, { path: "." }, signal));
  const dataFolder = await fs.realpath(scope.platform.env.home);
  return isInside(root, dataFolder)
    ? files.filter((name) => !isInside(dataFolder, path.join(root, name)))
    : files;
}

/** The paths that match a pattern and none that begins with `!`, sorted. */
export function matchPaths(files: string[], patterns: string[]): string[] {
  const without = patterns.flatMap((pattern) => (pattern.startsWith("!") ? pattern.slice(1) : []));
  const wanted = patterns.filter((pattern) => !pattern.startsWith("!"));
  const known = new Set(files);
  const matches = withinPatternLimit(() => {
    const isWanted = matcherOf(wanted, known);
    const isLeftOut = matcherOf(without, known);
    return files.filter((name) => isWanted(name) && !isLeftOut(name));
  }, MATCH_TIMEOUT_MS);
  if (matches !== TOO_SLOW) return [...new Set(matches)].sort();
  throw new MusterError(
    "too-large",
    "glob() took too long to match its patterns. Use fewer or simpler ones.",
  );
}

/** A real name such as `[id].tsx` is no pattern, and the brackets of a folder such as `(shop)` are no group. */
function matcherOf(given: string[], known: Set<string>): (name: string) => boolean {
  const patterns = given.map((pattern) => pattern.replace(/^(\.\/)+(?=.)/, ""));
  const names = new Set(patterns.filter((pattern) => known.has(pattern)));
  const globs = patterns
    .filter((pattern) => !names.has(pattern))
    .map((pattern) => pattern.replace(/(?<![?*+@!\\])\(([^()|]*)\)/g, "\\($1\\)"));
  const isMatch = picomatch(globs, { dot: true });
  return (name) => names.has(name) || isMatch(name);
}

/** Tracked files that still exist and new ones, also in submodules. Null where git keeps no such list. */
async function knownToGit(directory: string, signal: AbortSignal): Promise<string[] | null> {
  const list = async (...flags: string[]): Promise<string[] | null> => {
    const output = await tryGit(directory, ["ls-files", "-z", ...flags], { signal });
    return output === null ? null : splitEntries(output);
  };
  const [staged, added, deleted] = await Promise.all([
    list("--stage"),
    list("--others", "--exclude-standard"),
    list("--deleted"),
  ]);
  signal.throwIfAborted();
  // A folder that an outer repository ignores has no entries at all.
  if (!staged || !added || staged.length + added.length === 0) return null;
  const gone = new Set(deleted);
  const names = staged.map(
    (entry) => entry.slice(entry.indexOf("\t") + 1) + (entry.startsWith(SUBMODULE_MODE) ? "/" : ""),
  );
  const files: string[] = [];
  for (const name of [...names, ...added]) {
    if (!name.endsWith("/")) {
      if (!gone.has(name)) files.push(name);
    } else if (await entryAt(path.join(directory, name, ".git"))) {
      for (const inner of (await knownToGit(path.join(directory, name), signal)) ?? [])
        files.push(name + inner);
    }
  }
  return files;
}

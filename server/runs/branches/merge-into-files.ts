import fs from "node:fs/promises";
import path from "node:path";
import { MusterError } from "@/server/core/errors";
import { nameSome } from "@/server/core/merges/merge-text";
import type { Environment } from "@/server/platform/environment";
import { withLock } from "@/server/platform/file-lock";
import { git, splitEntries, treeOfFiles, tryGit, withSpareIndex } from "@/server/platform/git";
import { entryAt } from "@/server/platform/paths";
import type { Project } from "@/server/projects/project";

/** The changes between two commits or trees. */
interface Incoming {
  from: string;
  to: string;
  /** For a refusal: what they are, as in "the fixes", and what to do instead. */
  what: string;
  remedy: string;
}

export function checkHasFolder({ name, gitUrl }: Project, remedy: string): void {
  if (gitUrl !== null)
    throw new MusterError("conflict", `${name} is a git URL, so it has no folder to change. ${remedy}`);
}

/**
 * Merges changes into a checkout's files as they are now, and gives the files that changed. The index and the
 * branch stay as they are. On a conflict nothing changes. It can be repeated, and then gives no files.
 */
export function mergeIntoFiles(env: Environment, root: string, incoming: Incoming): Promise<string[]> {
  return withLock(env, root, () => applyToFiles(root, incoming));
}

async function applyToFiles(root: string, { from, to, what, remedy }: Incoming): Promise<string[]> {
  const now = await treeOfFiles(root);
  return withSpareIndex(async (variables) => {
    const run = (...args: string[]): Promise<string> => git(root, args, { variables });
    const namesOf = async (...args: string[]): Promise<string[]> =>
      splitEntries(await run("diff-tree", "-r", "-z", "--name-only", "--no-renames", ...args));
    const refuse = (files: string[]): MusterError =>
      new MusterError(
        "conflict",
        `Your files have changed where ${what} do (${nameSome(files, 20)}), so nothing was changed. ${remedy}`,
      );

    const unlike = new Set(await namesOf(now, to));
    const wanted = (await namesOf(from, to)).filter((file) => unlike.has(file));
    if (wanted.length === 0) return [];
    // Through a file, since a patch holds the project's own bytes and need not be UTF-8.
    const patch = path.join(path.dirname(variables.GIT_INDEX_FILE), "changes.patch");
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
    const deleted = new Set(await namesOf("--diff-filter=D", now, merged));
    for (const file of await namesOf("--diff-filter=A", now, merged)) {
      const lost = (await filesInTheWay(root, file)).filter((name) => !deleted.has(name));
      if (lost.length > 0) throw refuse(lost);
    }
    await run("read-tree", now);
    await tryGit(root, ["update-index", "-q", "--refresh"], { variables });
    await run("read-tree", "-m", "-u", "--no-recurse-submodules", now, merged);
    return namesOf(now, merged);
  });
}

/** What git removes to write a new file: a file or link at its path or above it, or all of a folder at its path. */
async function filesInTheWay(root: string, file: string): Promise<string[]> {
  let name = "";
  for (const part of file.split("/")) {
    name = path.join(name, part);
    const entry = await entryAt(path.join(root, name));
    if (!entry?.isDirectory()) return entry ? [name] : [];
  }
  const inside = await fs.readdir(path.join(root, file));
  return (await Promise.all(inside.map((child) => filesInTheWay(root, path.join(file, child))))).flat();
}

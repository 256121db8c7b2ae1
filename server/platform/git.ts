import { spawn } from "node:child_process";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { z } from "zod";
import { isMusterError, MusterError, systemCode } from "@/server/core/errors";
import { truncate } from "@/server/core/text/text";
import { storedObject } from "@/server/core/stored";
import { readEnvironment, type Variables } from "./environment";

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const MAX_PATCH_BYTES = 1024 * 1024;

/** Hooks and monitors are programs that an agent could have planted in the repository. */
const SETTINGS = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "core.quotePath=false", "gc.auto=0"];

/** How git finds its settings and signs in. Every other GIT_ variable could point it at another repository. */
const KEPT_GIT_VARIABLE = /^GIT_(SSH|SSL_|ASKPASS$|EXEC_PATH$|CONFIG_(?!PARAMETERS))/;

/** Muster's own commits work without a configured identity. */
export const IDENTITY = {
  GIT_AUTHOR_NAME: "Muster",
  GIT_AUTHOR_EMAIL: "muster@localhost",
  GIT_COMMITTER_NAME: "Muster",
  GIT_COMMITTER_EMAIL: "muster@localhost",
};

export interface GitOptions {
  input?: string;
  /** Added to git's environment. */
  variables?: Variables;
  signal?: AbortSignal;
  /** An exit status besides 0 that is an answer, as 1 is for a conflict or for no match. */
  acceptedStatus?: number;
}

export const checkoutSchema = storedObject({
  commit: z.string(),
  /** Null when HEAD is detached. */
  branch: z.string().nullable(),
  hasUncommittedChanges: z.boolean(),
});
export type Checkout = z.infer<typeof checkoutSchema>;

export const branchDiffSchema = storedObject({
  patch: z.string(),
  isTruncated: z.boolean(),
  /** A binary file has no line counts. */
  files: z.array(
    storedObject({ path: z.string(), added: z.number().nullable(), removed: z.number().nullable() }),
  ),
});
export type BranchDiff = z.infer<typeof branchDiffSchema>;

/** Runs git without prompts or hooks, and gives its output without the last line break. A failure throws. */
export async function git(directory: string, args: string[], options: GitOptions = {}): Promise<string> {
  const { text, isTruncated } = await readGit(directory, args, options, MAX_OUTPUT_BYTES);
  if (isTruncated) throw new MusterError("too-large", `git ${args[0] ?? ""} printed more than 256 MB.`);
  return text.replace(/\n$/, "");
}

/** For questions that git answers by failing, such as whether a branch exists. */
export async function tryGit(
  directory: string,
  args: string[],
  options?: GitOptions,
): Promise<string | null> {
  try {
    return await git(directory, args, options);
  } catch (error) {
    if (isMusterError(error)) return null;
    throw error;
  }
}

/** Splits what git prints under `-z`. */
export function splitEntries(output: string): string[] {
  return output.split("\0").filter(Boolean);
}

export function gitRoot(directory: string): Promise<string | null> {
  return tryGit(directory, ["rev-parse", "--show-toplevel"]);
}

export function resolveCommit(directory: string, revision: string): Promise<string | null> {
  return tryGit(directory, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`]);
}

/** Null without git, or before the first commit. */
export async function describeCheckout(directory: string): Promise<Checkout | null> {
  const status = await tryGit(directory, [
    "status",
    "--porcelain=v2",
    "--branch",
    "--no-ahead-behind",
    "--untracked-files=normal",
  ]);
  const commit = status?.match(/^# branch\.oid ([0-9a-f]+)$/m)?.[1];
  if (!status || !commit) return null;
  const branch = /^# branch\.head (?!\(detached\)$)(.+)$/m.exec(status)?.[1] ?? null;
  return { commit, branch, hasUncommittedChanges: /^[^#]/m.test(status) };
}

export async function branchDiff(
  directory: string,
  baseCommit: string,
  branch: string,
  pathspecs: string[] = [],
): Promise<BranchDiff> {
  if (!(await resolveCommit(directory, branch))) {
    throw new MusterError("not-found", `The branch ${branch} is no longer in ${directory}.`);
  }
  const compare = ["--no-renames", "--end-of-options", baseCommit, branch, "--", ...pathspecs];
  // Unlike `git diff`, this takes no colors, prefixes or outside programs from the user's settings.
  const [counts, patch] = await Promise.all([
    git(directory, ["diff-tree", "-r", "--numstat", "-z", ...compare]),
    readGit(directory, ["diff-tree", "--patch", ...compare], {}, MAX_PATCH_BYTES),
  ]);
  const files = splitEntries(counts).map(readLineCounts);
  const { text, isTruncated } = patch;
  return { patch: isTruncated ? text.slice(0, text.lastIndexOf("\n") + 1) : text, isTruncated, files };
}

/** Reads one entry of `--numstat -z`. */
export function readLineCounts(entry: string): BranchDiff["files"][number] {
  const lines = (figure = "-"): number | null => (figure === "-" ? null : Number(figure));
  const [added, removed, ...name] = entry.split("\t");
  return { path: name.join("\t"), added: lines(added), removed: lines(removed) };
}

/** A commit on top of HEAD with all uncommitted and untracked work, or HEAD itself when there is none. */
export async function snapshotCheckout(directory: string): Promise<string> {
  const head = await resolveCommit(directory, "HEAD");
  if (!head) {
    throw new MusterError(
      "invalid-input",
      `${directory} is not a git repository with a commit. Commit first.`,
    );
  }
  const tree = await treeOfFiles(directory);
  return commitTree(directory, tree, head, "Uncommitted work");
}

/** Commits `tree` on top of `parent`, on no branch. Gives a single `parent` when that would change nothing. */
export async function commitTree(
  directory: string,
  tree: string,
  parent: string | string[],
  message: string,
): Promise<string> {
  if (typeof parent === "string" && tree === (await git(directory, ["rev-parse", `${parent}^{tree}`])))
    return parent;
  const parents = [parent].flat().flatMap((commit) => ["-p", commit]);
  return git(directory, ["commit-tree", "--no-gpg-sign", ...parents, tree], {
    input: `${message.replaceAll("\0", "")}\n`,
    variables: IDENTITY,
  });
}

/** Stores the checkout's files as a tree, through a copy of its index so that the real one stays as it is. */
export async function treeOfFiles(directory: string): Promise<string> {
  const index = path.resolve(directory, await git(directory, ["rev-parse", "--git-path", "index"]));
  return withSpareIndex(async (variables) => {
    // The timestamp tells git which entries were written too recently to trust.
    await fs.cp(index, variables.GIT_INDEX_FILE, { preserveTimestamps: true }).catch((error: unknown) => {
      if (systemCode(error) !== "ENOENT") throw error;
    });
    const add = ["-c", "core.safecrlf=false", "add", "--all"];
    await git(directory, add, { variables }).catch(async (error: unknown) => {
      // Git refuses a nested repository that has no commit yet.
      const nested = (await nestedRepositories(directory)).map((folder) => `:(top,literal,exclude)${folder}`);
      if (nested.length === 0) throw error;
      await git(directory, [...add, "--", ":/", ...nested], { variables });
    });
    return git(directory, ["write-tree"], { variables });
  });
}

/** Untracked folders that are repositories of their own, as paths from the root. */
export async function nestedRepositories(directory: string, options?: GitOptions): Promise<string[]> {
  const untracked = await git(
    directory,
    ["ls-files", "--others", "--exclude-standard", "--full-name", "-z", ":/"],
    options,
  );
  return splitEntries(untracked).flatMap((entry) => (entry.endsWith("/") ? entry.slice(0, -1) : []));
}

export async function withSpareIndex<Result>(
  use: (variables: { GIT_INDEX_FILE: string }) => Promise<Result>,
): Promise<Result> {
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), "muster-index-"));
  try {
    return await use({ GIT_INDEX_FILE: path.join(folder, "index") });
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}

function gitVariables(extra: Variables | undefined): NodeJS.ProcessEnv {
  const inherited = Object.entries(readEnvironment().variables).filter(([name]) =>
    name.startsWith("GIT_") ? KEPT_GIT_VARIABLE.test(name) : !/^(MUSTER|INNGEST)_|_API_KEY$/.test(name),
  );
  const fixed = { LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0", GIT_EDITOR: "true" };
  return { ...Object.fromEntries(inherited), ...fixed, ...extra } as Variables as NodeJS.ProcessEnv;
}

function readGit(
  directory: string,
  args: string[],
  { input, variables, signal, acceptedStatus }: GitOptions,
  maxBytes: number,
): Promise<{ text: string; isTruncated: boolean }> {
  return new Promise((resolve, reject) => {
    const settings = SETTINGS.flatMap((setting) => ["-c", setting]);
    // A session of its own has no terminal, so ssh cannot ask for a passphrase either.
    const options = { env: gitVariables(variables), signal, detached: true };
    const child = spawn("git", ["-C", directory, ...settings, ...args], options);
    const chunks: Buffer[] = [];
    let size = 0;
    let complaint = "";
    child.stdout.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) child.stdout.destroy();
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      complaint = truncate(complaint + text, 2000);
    });
    // Git may exit without reading its input; its status says why.
    child.stdin.on("error", () => undefined).end(input);
    child.on("error", (error) => {
      const isMissing = systemCode(error) === "ENOENT";
      reject(isMissing ? new MusterError("unavailable", "git is not installed. Install it first.") : error);
    });
    child.on("close", (status) => {
      const isTruncated = size > maxBytes;
      if (status === 0 || status === acceptedStatus || isTruncated) {
        resolve({ text: Buffer.concat(chunks).toString("utf8", 0, maxBytes), isTruncated });
      } else {
        reject(new MusterError("unavailable", `git failed in ${directory}: ${complaint.trim()}`));
      }
    });
  });
}

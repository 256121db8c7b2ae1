import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { errorMessage, MusterError } from "@/server/core/errors";
import type { Environment } from "@/server/platform/environment";
import { withLock } from "@/server/platform/file-lock";
import { git, resolveCommit, snapshotCheckout, tryGit } from "@/server/platform/git";
import { readFolder } from "@/server/platform/paths";
import type { Platform } from "@/server/platform/platform";

const TRANSFER_LIMIT_MS = 5 * 60_000;

export function cloneFolder(env: Environment, projectId: string): string {
  return path.join(env.home, "clones", projectId);
}

/** This machine's clone of a project that is a git URL. */
export async function cloneProject({ env }: Platform, projectId: string, gitUrl: string): Promise<string> {
  const directory = cloneFolder(env, projectId);
  if (existsSync(directory)) return directory;
  await fs.mkdir(path.dirname(directory), { recursive: true });
  return withOrigin(env, directory, async () => {
    if (existsSync(directory)) return directory;
    // Cloning beside the target means that a crash never leaves half a clone in its place.
    const partial = `${directory}.partial`;
    await fs.rm(partial, { recursive: true, force: true, maxRetries: 3 });
    await git(path.dirname(directory), ["clone", "--quiet", "--", gitUrl, partial]).catch(
      (error: unknown) => {
        throw new MusterError("invalid-input", `${gitUrl} could not be cloned. ${errorMessage(error)}`);
      },
    );
    // Measurements write their result files here, and those are nobody's uncommitted work.
    await fs.mkdir(path.join(partial, ".git/info"), { recursive: true });
    await fs.appendFile(path.join(partial, ".git/info/exclude"), "\n/.workflow-optimizer/\n");
    await fs.rename(partial, directory);
    return directory;
  });
}

/** Moves the clone's files to the origin's latest commit. Where its own changes are in the way, the origin wins. */
export function updateClone({ env, log }: Platform, directory: string): Promise<void> {
  return withOrigin(env, directory, async () => {
    const latest = /^(\w+)\tHEAD$/m.exec(await transfer(directory, "ls-remote", ["HEAD"]))?.[1];
    if (latest === undefined || latest === (await resolveCommit(directory, "HEAD"))) return;
    await transfer(directory, "fetch", []);
    await tryGit(directory, ["merge", "--ff-only", "--quiet", latest]);
    if ((await resolveCommit(directory, "HEAD")) === latest) return;
    const replaced = await snapshotCheckout(directory);
    const ref = `refs/muster/replaced/${replaced}`;
    await git(directory, ["update-ref", ref, replaced]);
    await git(directory, ["reset", "--hard", "--quiet", latest]);
    log.warn({ directory, ref }, "A clone differed from its origin. What it held is kept under a ref");
  });
}

/** Another machine pinned the commit, so this clone may be older than it. */
export async function fetchCommit({ env }: Platform, directory: string, commit: string): Promise<void> {
  if (await resolveCommit(directory, commit)) return;
  await withOrigin(env, directory, async () => {
    if (!(await resolveCommit(directory, commit))) await transfer(directory, "fetch", []);
    // After a forced push no branch leads to it, but most servers still hand it out.
    if (!(await resolveCommit(directory, commit))) await transfer(directory, "fetch", [commit]);
  });
}

/** What the origin has under those names or patterns, each with its object. */
export async function listAtOrigin(directory: string, patterns: string[]): Promise<Map<string, string>> {
  const listed = await transfer(directory, "ls-remote", patterns);
  return new Map(Array.from(listed.matchAll(/^(\w+)\t(.+)$/gm), ([, id = "", name = ""]) => [name, id]));
}

/** Changes no ref but those that the refspecs name, so it may be used on a folder of the user's. */
export async function fetchFromOrigin(
  { env }: Platform,
  directory: string,
  refspecs: string[],
): Promise<void> {
  const options = [
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-prune",
    "--refmap=",
  ];
  await withOrigin(env, directory, () => transfer(directory, "fetch", [...options, ...refspecs]));
}

/** Makes the clone's branches of one job equal to the origin's. */
export async function fetchBranchesOf({ env }: Platform, directory: string, jobId: string): Promise<void> {
  const patterns = [`refs/heads/muster/${jobId}/*`, `refs/heads/muster-${jobId}-*`];
  const refspecs = patterns.map((pattern) => `+${pattern}:${pattern}`);
  await withOrigin(env, directory, () => transfer(directory, "fetch", ["--prune", ...refspecs]));
}

/** The ref under which this clone can read a branch that another machine may have made. */
export async function findBranch(platform: Platform, directory: string, branch: string): Promise<string> {
  if (await resolveCommit(directory, `refs/heads/${branch}`)) return branch;
  await fetchOrigin(platform, directory);
  return `origin/${branch}`;
}

/** Makes the clone's `origin/*` equal to the origin's branches. */
export async function fetchOrigin({ env }: Platform, directory: string): Promise<void> {
  await withOrigin(env, directory, () => transfer(directory, "fetch", ["--prune"]));
}

export async function pushBranches(platform: Platform, directory: string, branches: string[]): Promise<void> {
  const targets = branches.map((branch) => ({ revision: `refs/heads/${branch}`, branch }));
  if (targets.length > 0) await push(platform, directory, targets);
}

export function pushCommit(
  platform: Platform,
  directory: string,
  commit: string,
  branch: string,
): Promise<void> {
  return push(platform, directory, [{ revision: commit, branch }]);
}

/** A branch that has moved on from its commit is refused. */
export async function deleteAtOrigin(
  { env }: Platform,
  directory: string,
  branches: { branch: string; commit: string }[],
): Promise<void> {
  const args = branches.flatMap(({ branch, commit }) => [
    `--force-with-lease=refs/heads/${branch}:${commit}`,
    `:refs/heads/${branch}`,
  ]);
  await withOrigin(env, directory, () => transfer(directory, "push", args));
}

/** Never forced: a commit that someone has added at the origin is not ours to remove. */
function push(
  { env }: Platform,
  directory: string,
  targets: { revision: string; branch: string }[],
): Promise<void> {
  return withOrigin(env, directory, async () => {
    // Git LFS uploads its files from a hook, and Muster runs no hooks.
    const hasLfsFiles = (await readFolder(path.join(directory, ".git/lfs/objects"))).length > 0;
    const revisions = targets.map(({ revision }) => revision);
    if (hasLfsFiles)
      await withinLimit(directory, ["lfs", "push", "origin", ...revisions], "push LFS files to");
    await transfer(
      directory,
      "push",
      targets.map(({ revision, branch }) => `${revision}:refs/heads/${branch}`),
    );
  });
}

/** Two transfers at once would contend for the same refs. */
function withOrigin<Result>(
  env: Environment,
  directory: string,
  use: () => Promise<Result>,
): Promise<Result> {
  return withLock(env, `origin of ${directory}`, use);
}

function transfer(
  directory: string,
  command: "ls-remote" | "fetch" | "push",
  args: string[],
): Promise<string> {
  const [options, refs] = [args.filter(isOption), args.filter((arg) => !isOption(arg))];
  const action = command === "push" ? "push to" : "fetch from";
  return withinLimit(directory, [command, "--quiet", ...options, "origin", ...refs], action);
}

function withinLimit(directory: string, args: string[], action: string): Promise<string> {
  const signal = AbortSignal.timeout(TRANSFER_LIMIT_MS);
  return git(directory, args, { signal }).catch((error: unknown) => {
    const cause = signal.aborted ? "It took over five minutes." : errorMessage(error);
    throw new MusterError(
      "unavailable",
      `Git could not ${action} the project's origin. Check this machine's access to it. ${cause}`,
    );
  });
}

function isOption(arg: string): boolean {
  return arg.startsWith("--");
}

import { errorMessage, MusterError } from "@/server/core/errors";
import { type PinnedRef, revisionSchema } from "@/server/core/runs/pinned-ref";
import { validate } from "@/server/core/validate";
import { gitRoot, resolveCommit, tryGit } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { fetchFromOrigin, listAtOrigin } from "./clone";
import { fetchedRefFor, pruneFetchedRefs } from "./fetched-refs";
import type { Project } from "./project";
import { projectDirectory } from "./project-directory";

/** GitHub's and Gitea's names, and GitLab's. */
const PULL = /^(?:refs\/)?((?:pull|merge-requests)\/\d+)(?:\/(head|merge))?$/;

interface Repository {
  platform: Platform;
  directory: string;
  hasOrigin: boolean;
}

type Found = Omit<PinnedRef, "given">;

/**
 * Finds the commit that a branch, tag, commit or pull request means now. A folder's own branches and tags come first.
 * The origin is asked for the rest, for a name that begins with `origin/`, and for every name of a git URL project.
 */
export async function resolveRef(platform: Platform, project: Project, revision: string): Promise<PinnedRef> {
  const given = validate(revisionSchema, revision);
  const directory = await projectDirectory(platform, project);
  if ((await gitRoot(directory)) === null)
    throw new MusterError("invalid-input", `${project.name} is not a git repository, so it has no ${given}.`);
  const hasOrigin = (await tryGit(directory, ["remote", "get-url", "origin"])) !== null;
  const repository = { platform, directory, hasOrigin };

  const isMoving = PULL.test(given) || /^(refs\/remotes\/)?origin\//.test(given);
  const isOriginFirst = isMoving || (project.gitUrl !== null && !/^[0-9a-f]{40,64}$/.test(given));
  const found = isOriginFirst
    ? ((await findAtOrigin(repository, given)) ?? (await findHere(directory, given)))
    : ((await findHere(directory, given)) ?? (await findAtOrigin(repository, given)));
  const ref = found ?? (await findAfterFetch(repository, given));
  if (ref && hasOrigin) await pruneFetchedRefs(platform, directory, ref.commit);
  if (ref) return { given, ...ref };
  const where = hasOrigin
    ? `${project.name} or at its origin`
    : `${project.name}, which has no remote named origin`;
  throw new MusterError(
    "invalid-input",
    `There is no "${given}" in ${where}. Give a branch, a tag, a commit or a pull request such as pull/7/head, and push it first if it is only on your machine.`,
  );
}

async function findHere(directory: string, given: string): Promise<Found | null> {
  const revision = pullRefOf(given) ?? given;
  const commit = await resolveCommit(directory, revision);
  if (commit === null) return null;
  const name = await tryGit(directory, [
    "rev-parse",
    "--verify",
    "--symbolic-full-name",
    "--end-of-options",
    revision,
  ]);
  return classify(name ?? "", commit);
}

async function findAtOrigin(
  { platform, directory, hasOrigin }: Repository,
  given: string,
): Promise<Found | null> {
  const names = namesAtOrigin(given);
  if (!hasOrigin || (await tryGit(directory, ["check-ref-format", names[0] ?? ""])) === null) return null;
  const listed = await listAtOrigin(directory, names).catch((error: unknown) => {
    throw new MusterError("unavailable", `"${given}" could not be looked up. ${errorMessage(error)}`);
  });
  const name = names.find((candidate) => listed.has(candidate));
  if (name === undefined) return null;
  const known = await resolveCommit(directory, listed.get(name) ?? "");
  if (known !== null) {
    // Nothing but an old fetch may lead to it.
    await tryGit(directory, ["update-ref", fetchedRefFor(known), known]);
    return classify(name, known);
  }

  const place = fetchedRefFor(name);
  await fetchFromOrigin(platform, directory, [`+${name}:${place}`]);
  const commit = await resolveCommit(directory, place);
  return commit === null ? null : classify(name, commit);
}

/** A commit that this repository has not seen yet. */
async function findAfterFetch(
  { platform, directory, hasOrigin }: Repository,
  given: string,
): Promise<Found | null> {
  if (!hasOrigin || !/^[0-9a-f]{7,64}$/i.test(given)) return null;
  // Only a whole id can be asked for. A short one may be on any branch.
  const refspec =
    given.length >= 40 ? `+${given}:${fetchedRefFor(given)}` : "+refs/heads/*:refs/remotes/origin/*";
  await fetchFromOrigin(platform, directory, [refspec]).catch(() => undefined);
  return findHere(directory, given);
}

/** In the order in which git itself would try them. */
function namesAtOrigin(given: string): string[] {
  const pull = pullRefOf(given);
  if (pull !== null) return [pull];
  const branch = /^(?:refs\/remotes\/)?origin\/(.+)$/.exec(given)?.[1];
  if (branch !== undefined) return [`refs/heads/${branch}`];
  return given.startsWith("refs/") ? [given] : [`refs/tags/${given}`, `refs/heads/${given}`];
}

function pullRefOf(given: string): string | null {
  const [, pull, side = "head"] = PULL.exec(given) ?? [];
  return pull === undefined ? null : `refs/${pull}/${side}`;
}

function classify(fullName: string, commit: string): Found {
  // A runner keeps a pull request's ref under remotes/.
  const name = fullName
    .replace(/^refs\/remotes\/pull\//, "refs/pull/")
    .replace(/^refs\/remotes\/origin\//, "refs/heads/");
  const pull = PULL.exec(name)?.[1];
  if (pull !== undefined) return { kind: "pull", name: `refs/${pull}/head`, commit };
  if (name.startsWith("refs/tags/")) return { kind: "tag", name, commit };
  return /^refs\/(heads|remotes)\//.test(name)
    ? { kind: "branch", name, commit }
    : { kind: "commit", name: commit, commit };
}

import { describeRef } from "@/server/core/runs/pinned-ref";
import { requireRole } from "@/server/core/team/actor";
import { tryGit } from "@/server/platform/git";
import type { Context } from "@/server/platform/platform";
import { listAtOrigin } from "./clone";
import { findProject } from "./project";
import { projectDirectory } from "./project-directory";

const OFFERED_OF_A_KIND = 200;

export interface RefChoice {
  /** What to give as a ref. */
  ref: string;
  label: string;
}

/** What a picker offers: this machine's branches and tags, the latest first, or else the origin's refs. */
export async function listRefs(
  ctx: Context,
  input: { id: string; atOrigin?: boolean },
): Promise<RefChoice[]> {
  requireRole(ctx.actor, "member", "list a project's branches");
  const project = await findProject(ctx.db, input.id);
  const directory = await projectDirectory(ctx, project);
  const isClone = project.gitUrl !== null;
  if (input.atOrigin) {
    if ((await tryGit(directory, ["remote", "get-url", "origin"])) === null) return [];
    const patterns = ["refs/heads/*", "refs/tags/*", "refs/pull/*/head", "refs/merge-requests/*/head"];
    const names = [...(await listAtOrigin(directory, patterns)).keys()];
    return choicesOf(
      names.sort(new Intl.Collator("en", { numeric: true }).compare).reverse(),
      isClone ? "" : "origin/",
    );
  }
  // A clone's own branches are Muster's, or out of date.
  if (isClone) return [];
  const format = ["--sort=-creatordate", "--format=%(refname)"];
  return choicesOf(
    (await tryGit(directory, ["for-each-ref", ...format, "refs/heads", "refs/tags"]))?.split("\n") ?? [],
    "",
  );
}

function choicesOf(names: string[], branchPrefix: string): RefChoice[] {
  const under = (pattern: RegExp): string[] =>
    names.flatMap((name) => pattern.exec(name)?.[1] ?? []).slice(0, OFFERED_OF_A_KIND);
  return [
    ...under(/^refs\/heads\/(?!muster[/-])(.+)$/).map((name) => ({
      ref: branchPrefix + name,
      label: "branch",
    })),
    ...under(/^refs\/((?:pull|merge-requests)\/\d+\/head)$/).map((ref) => ({
      ref,
      label: describeRef({ kind: "pull", name: ref }),
    })),
    ...under(/^refs\/tags\/([^^]+)$/).map((ref) => ({ ref, label: "tag" })),
  ];
}

/** Fetched commits are kept under refs of Muster's, so that no branch of the user's moves and git does not collect them. */
import { canResume, hasEnded, RUN_STATUSES } from "@/server/core/runs/run-status";
import { DAY_MS, utcDay } from "@/server/core/time";
import { git, tryGit } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";

const FETCHED = "refs/muster/fetched/";
const KEPT_FOR_MS = 30 * DAY_MS;
const MAY_GO_ON = RUN_STATUSES.filter((status) => !hasEnded(status) || canResume(status));

/** It holds today's date, since git keeps no time for a ref. */
export function fetchedRefFor(name: string): string {
  // Encoded, since a branch `a` that was fetched earlier would be in the way of `a/b`.
  return `${FETCHED}${utcDay(new Date())}/${name.replace(/^refs\//, "").replaceAll("/", "%2F")}`;
}

/** Deletes the old ones, except for the commit that is `wanted` now and those of runs that may still go on. */
export async function pruneFetchedRefs({ db }: Platform, directory: string, wanted: string): Promise<void> {
  const oldestDay = utcDay(new Date(Date.now() - KEPT_FOR_MS));
  const listed = await git(directory, [
    "for-each-ref",
    "--format=%(refname) %(objectname) %(*objectname)",
    FETCHED,
  ]);
  // An annotated tag has its commit in the last place.
  const old = [...listed.matchAll(/^(\S+) (\w+) (\w*)$/gm)]
    .map(([, ref = "", object = "", tagged = ""]) => ({ ref, commit: tagged || object }))
    .filter(({ ref, commit }) => ref < `${FETCHED}${oldestDay}` && commit !== wanted);
  if (old.length === 0) return;
  // Of any project, since several can share a repository.
  const runs = await db.run.findMany({
    where: { status: { in: MAY_GO_ON }, refName: { not: null }, deletedAt: null },
    select: { settingsJson: true },
  });
  const input = old
    .filter(({ commit }) => !runs.some(({ settingsJson }) => settingsJson.includes(commit)))
    .map(({ ref }) => `delete ${ref}\n`)
    .join("");
  // Another process may be deleting the same refs.
  if (input !== "") await tryGit(directory, ["update-ref", "--stdin"], { input });
}

import { MusterError } from "@/server/core/errors";
import { nameSome } from "@/server/core/merges/merge-text";
import type { ChangeChoice } from "@/server/core/runs/change-view";
import { describeStatus, isLive } from "@/server/core/runs/run-status";
import { truncate } from "@/server/core/text/text";
import type { Tx } from "@/server/platform/database";
import { git, gitRoot, tryGit } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { fetchOrigin } from "@/server/projects/clone";
import type { Project } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import type { RunRow } from "@/server/runs/find-run";
import { settingsOf } from "@/server/runs/run-settings";
import { listRunChanges, type RunChange } from "./run-changes";

/** A project's repository and where its branches point, read at one moment. */
export interface Branches {
  repository: string;
  local: Map<string, string>;
  /** Empty unless the project is a git URL. */
  atOrigin: Map<string, string>;
}

export interface FoundChange extends RunChange {
  /** Null when its branch is gone. */
  commit: string | null;
  isUnfinished: boolean;
}

export interface ChosenChange {
  label: string;
  branch: string;
  base: string;
  commit: string | null;
  /** Set for one that is left out from the start. */
  leftOut: { outcome: "excluded" | "unavailable"; note: string | null } | null;
}

export async function findRepository(platform: Platform, project: Project): Promise<string> {
  const directory = await projectDirectory(platform, project);
  const root = await gitRoot(directory);
  if (root !== null) return root;
  throw new MusterError("not-found", `${directory} is not a git repository, so it has no branches.`);
}

/** An origin that is out of reach leaves what this machine knows of it. */
export async function readBranches(platform: Platform, project: Project): Promise<Branches> {
  const repository = await findRepository(platform, project);
  const under = async (prefix: string): Promise<Map<string, string>> => {
    const refs = await git(repository, ["for-each-ref", "--format=%(objectname) %(refname)", prefix]);
    const pairs = [...refs.matchAll(/^(\w+) (.+)$/gm)];
    return new Map(pairs.map(([, commit = "", ref = ""]) => [ref.slice(prefix.length), commit]));
  };
  const local = await under("refs/heads/");
  if (project.gitUrl === null) return { repository, local, atOrigin: new Map() };
  await fetchOrigin(platform, repository).catch(() => undefined);
  return { repository, local, atOrigin: await under("refs/remotes/origin/") };
}

async function isAncestor(repository: string, older: string, newer: string): Promise<boolean> {
  return (await tryGit(repository, ["merge-base", "--is-ancestor", older, newer])) !== null;
}

/** The branches that a checkout of this repository has open. */
export async function checkedOutBranches(repository: string): Promise<string[]> {
  const worktrees = await git(repository, ["worktree", "list", "--porcelain"]);
  return worktrees.match(/(?<=^branch refs\/heads\/).+$/gm) ?? [];
}

/** Without `branches`, every change counts as gone. */
export async function findChanges(tx: Tx, runId: string, branches: Branches | null): Promise<FoundChange[]> {
  const calls = await tx.agentCall.findMany({ where: { runId }, select: { id: true, status: true } });
  const statuses = new Map(calls.map(({ id, status }) => [id, status]));
  const found: FoundChange[] = [];
  for (const change of await listRunChanges(tx, runId)) {
    const last = change.agents.flatMap(({ id }) => statuses.get(id) ?? []).at(-1) ?? "answered";
    const commit = branches && (await tipOf(branches, change.branch));
    found.push({ ...change, commit, isUnfinished: change.kind !== "run" && last !== "answered" });
  }
  return found;
}

/** A clone is ahead of its origin after a push that failed, and behind it when another host went on. */
export async function tipOf(
  { repository, local, atOrigin }: Branches,
  branch: string,
): Promise<string | null> {
  const [here, there] = [local.get(branch), atOrigin.get(branch)];
  if (here === undefined || there === undefined || here === there) return here ?? there ?? null;
  return (await isAncestor(repository, there, here)) ? here : there;
}

/** All of a run's changes, each with whether it is wanted. It refuses a choice that leaves none. */
export async function chooseChanges(
  tx: Tx,
  run: RunRow,
  branches: Branches,
  choice: ChangeChoice,
): Promise<ChosenChange[]> {
  if (isLive(run.status))
    throw new MusterError("conflict", `This run is ${describeStatus(run.status)}. Wait for it, or stop it.`);
  const found = await findChanges(tx, run.id, branches);
  if (found.length === 0) {
    throw new MusterError(
      "conflict",
      "This run left no branch. Only what agents change in a worktree becomes one: see --worktree.",
    );
  }
  const [only, except] = [choice.only && named(found, choice.only), named(found, choice.except ?? [])];
  const leftOut = (change: FoundChange): ChosenChange["leftOut"] => {
    if (except.has(change) || (only && !only.has(change))) return { outcome: "excluded", note: null };
    if (change.commit === null) return { outcome: "unavailable", note: "Its branch was deleted." };
    if (only || !change.isUnfinished) return null;
    return {
      outcome: "unavailable",
      note: "Its agent did not finish. Choose it by name to take it as it is.",
    };
  };
  const chosen = found.map((change) => {
    const { label, branch, baseCommit: base, commit } = change;
    return { label, branch, base, commit, leftOut: leftOut(change) };
  });
  if (chosen.some((change) => change.leftOut === null)) return chosen;
  const reasons = chosen.map(({ label, leftOut }) => `${label}: ${leftOut?.note ?? "It is excluded."}`);
  throw new MusterError(
    "conflict",
    `None of this run's changes is left to take. ${reasons.slice(0, 3).join(" ")}`,
  );
}

function named(changes: FoundChange[], names: string[]): Set<FoundChange> {
  const namesOf = ({ label, branch, agents }: FoundChange): string[] => [
    ...[label, branch],
    ...agents.map(({ id }) => id),
  ];
  const known = new Set(changes.flatMap(namesOf));
  const unknown = names.find((name) => !known.has(name));
  if (unknown !== undefined) {
    throw new MusterError(
      "invalid-input",
      `This run has no change "${truncate(unknown, 200)}". It has ${nameSome(changes.map(({ label }) => label))}.`,
    );
  }
  const wanted = new Set(names);
  return new Set(changes.filter((change) => namesOf(change).some((name) => wanted.has(name))));
}

/** The commit that a run with branches began at. */
export function baseOfRun(run: RunRow): string {
  const { checkout } = settingsOf(run);
  if (checkout) return checkout.commit;
  throw new MusterError(
    "conflict",
    "This run began outside a git repository, so it has nothing to merge into.",
  );
}

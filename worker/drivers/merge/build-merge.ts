import { isMusterError, MusterError } from "@/server/core/errors";
import { nameSome } from "@/server/core/merges/merge-text";
import type { Check, Verdict } from "@/server/merges/find-merge";
import { commitTree, git, splitEntries } from "@/server/platform/git";
import { type Applied, applyChange, treeOf } from "@/server/runs/branches/apply-change";
import type { MergeDrive } from "./merge-drive";
import { type Conflict, resolveConflict } from "./resolve-conflict";
import { runCheck } from "./run-check";
import { type Judges, settle, type Settled, type Stack } from "./settle";

type Change = Conflict["change"];

export interface Built {
  stack: Stack<Change>;
  /** By branch. */
  verdicts: Record<string, Verdict>;
}

/** Decides what goes in. Conflicts come last, so that no resolver is paid for one with a change that is rejected. */
export async function buildMerge(merge: MergeDrive): Promise<Built> {
  const { request, progress, place } = merge;
  const start = await treeOf(place.repository, request.onto);
  const judges = judgesOf(merge, start);
  const changes = request.changes.flatMap(({ label, branch, base, commit, leftOut }, position) =>
    leftOut || commit === null ? [] : { label, branch, base, commit, position },
  );
  const decide = async (by: Judges<Change>): Promise<Pick<Settled<Change>, "stack" | "rejected">> => {
    const first = await settle({ tree: start, steps: [] }, changes, by);
    const resolved = request.resolve ? await resolveAll(merge, by, first.stack, first.conflicts) : [];
    const { stack, rejected } = await settle(first.stack, resolved, by);
    return { stack, rejected: new Map([...first.rejected, ...rejected]) };
  };
  const { stack, rejected } = await decide(judges).catch(async (error: unknown) => {
    if (!request.resolve || !isMusterError(error) || !failsOnBase(merge)) throw error;
    // The check may pass only with the conflicting changes too. If it still fails, this throws again.
    const whole = await decide({ ...judges, findFailure: () => Promise.resolve(null) });
    await judges.findFailure(whole.stack);
    return whole;
  });

  const failures = new Map([...rejected].map(([{ branch }, check]) => [branch, check]));
  const merged = new Set(stack.steps.map(({ change }) => change.branch));
  const verdicts: Built["verdicts"] = {};
  for (const change of changes) {
    const { note = null, runId } = progress.resolutions[change.branch] ?? {};
    const check = failures.get(change.branch);
    if (merged.has(change.branch)) verdicts[change.branch] = { outcome: "merged", note, runId };
    else if (check) verdicts[change.branch] = rejection(check, note);
    else {
      const clash = await describeConflict(merge, stack, change, await judges.apply(stack.tree, change));
      verdicts[change.branch] = { outcome: "conflict", note: [clash, note].filter(Boolean).join(" "), runId };
    }
  }
  return { stack, verdicts };
}

function judgesOf(merge: MergeDrive, start: string): Judges<Change> {
  const { check: command } = merge.request;
  const applied = new Map<string, Promise<Applied>>();
  return {
    apply(tree, change) {
      merge.signal.throwIfAborted();
      const key = `${tree} ${change.commit}`;
      const result = applied.get(key) ?? applyChange(merge.place.repository, tree, change);
      applied.set(key, result);
      return result;
    },

    async findFailure({ tree, steps }) {
      if (command === null) return null;
      const check = await runCheck(merge, command, tree, steps.length);
      if (check.failure === null) return null;
      // Once anything has passed, a failure is the fault of what was added to it. On a failing base, a drive that
      // takes over must still go the way of the first.
      if (!failsOnBase(merge) && merge.progress.checks.some(({ failure }) => failure === null)) return check;
      const { failure } = await runCheck(merge, command, start, 0);
      if (failure === null) return check;
      throw new MusterError("conflict", describeBrokenBase(check, failure));
    },
  };
}

function failsOnBase({ progress }: MergeDrive): boolean {
  return progress.checks.some(({ changes, failure }) => changes === 0 && failure !== null);
}

function describeBrokenBase({ runId }: Check, baseFailure: string): string {
  const reading = runId === null ? "" : `read what it printed with them in ${runId}, or `;
  return [
    "Nothing was merged. The check fails with the changes together, and it already fails on the base, so it cannot tell which of them is at fault.",
    "If it should pass on the base, mend the command, or have the project's worktree settings supply what it needs.",
    `If the changes were meant to make it pass, ${reading}merge without a check and finish the work on that branch.`,
    `On the base: ${baseFailure}`,
  ].join("\n");
}

/** Each resolution becomes a change of its own, which is checked like any other. */
async function resolveAll(
  merge: MergeDrive,
  judges: Judges<Change>,
  { tree: settled }: Stack<Change>,
  conflicts: Change[],
): Promise<Change[]> {
  const { repository } = merge.place;
  const resolved: Change[] = [];
  let ours = settled;
  for (const change of conflicts) {
    const { tree: marked, conflict } = await judges.apply(ours, change);
    if (conflict?.isBinary) continue;
    const { tree } = conflict
      ? await resolveConflict(merge, { change, ours, marked, files: conflict.files })
      : { tree: marked };
    if (tree === null) continue;
    const base = await commitTree(repository, ours, merge.request.onto, "The changes so far");
    resolved.push({ ...change, base, commit: await commitTree(repository, tree, base, change.label) });
    ours = tree;
  }
  return resolved;
}

function rejection({ failure, runId, output }: Check, resolution: string | null): Verdict {
  const note = [resolution, "The check fails with it.", failure].filter(Boolean).join(" ");
  return { outcome: "rejected", note, runId: runId ?? undefined, output };
}

async function describeConflict(
  { place, request }: MergeDrive,
  { steps }: Stack<Change>,
  change: Change,
  { conflict }: Applied,
): Promise<string> {
  const files = conflict?.files ?? [];
  // One git process compares each step's tree with the one before it.
  const trees = [await treeOf(place.repository, request.onto), ...steps.map(({ tree }) => tree)];
  const input = steps.map(({ tree }, index) => `${trees[index] ?? ""} ${tree}\n`).join("");
  const options = ["--stdin", "-r", "-z", "--name-only", "--no-renames"];
  const lists = (await git(place.repository, ["diff-tree", ...options], { input })).split(
    /[0-9a-f]{40,} [0-9a-f]{40,}\n?/,
  );
  const rivals = steps
    .filter((_, index) => splitEntries(lists[index + 1] ?? "").some((file) => files.includes(file)))
    .map((step) => step.change.label);
  const fallback = change.base === request.onto ? "the other changes" : (request.into ?? "the base");
  const where = files.length > 0 ? ` in ${nameSome(files)}` : "";
  const binary = conflict?.isBinary ? " A binary file cannot be merged." : "";
  return `It conflicts with ${nameSome(rivals) || fallback}${where}.${binary}`;
}

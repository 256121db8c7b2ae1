import type { Tx } from "@/server/platform/database";
import { findRun } from "@/server/runs/find-run";
import { callsOfAttempt } from "@/server/runs/read-run";
import { changesOf } from "@/server/runs/reuse/left-changes";
import { settingsOf } from "@/server/runs/run-settings";

/** One branch of a run. */
export interface RunChange {
  /** An isolated agent's, a named worktree's, or that of the run's own checkout. */
  kind: "agent" | "named" | "run";
  /** The agent's label, the worktree's name or the workflow's. */
  label: string;
  branch: string;
  /** What it changes is measured against this. An answer taken from an earlier run may have an older one. */
  baseCommit: string;
  /** Those who worked on it. In a named worktree, each one's own changes lie between two commits. */
  agents: { id: string; label: string; from?: string; to?: string }[];
  /** Branches that its agents made themselves. They are the user's to delete. */
  ownBranches: string[];
}

/** In the order in which the script first asked for them. It reads no repository, so a branch may be gone. */
export async function listRunChanges(db: Tx, runId: string): Promise<RunChange[]> {
  const run = await findRun(db, runId, { evenDeleted: true });
  const baseCommit = settingsOf(run).checkout?.commit;
  if (baseCommit === undefined) return [];
  const [calls, worktrees] = await Promise.all([
    db.agentCall.findMany({
      where: {
        ...callsOfAttempt(runId, run.attempt),
        OR: [{ branch: { not: null } }, { changesJson: { not: null } }],
      },
      select: { id: true, label: true, branch: true, changesJson: true },
      orderBy: { position: "asc" },
    }),
    db.runWorktree.findMany({ where: { runId }, orderBy: { name: "asc" } }),
  ]);
  const change = (kind: RunChange["kind"], label: string, branch: string, base = baseCommit): RunChange => {
    return { kind, label, branch, baseCommit: base, agents: [], ownBranches: [] };
  };
  const whole = run.branch === null ? undefined : change("run", run.workflow, run.branch);
  const named = new Map(worktrees.map(({ name, branch }) => [name, change("named", name, branch)]));

  const changes = new Set(whole ? [whole] : []);
  for (const { id, label, branch, changesJson } of calls) {
    const { worktree, base, ownBranches } = changesOf({ changesJson });
    const own = branch === null ? whole : change("agent", label, branch, base);
    const owner = worktree ? named.get(worktree.name) : own;
    if (!owner) continue;
    owner.agents.push({ id, label, ...(worktree && { from: worktree.before, to: worktree.after }) });
    owner.ownBranches.push(...ownBranches.filter((name) => !owner.ownBranches.includes(name)));
    changes.add(owner);
  }
  return [...new Set([...changes, ...named.values()])];
}

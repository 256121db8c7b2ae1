import { errorMessage } from "@/server/core/errors";
import { knownSecrets } from "@/server/models/known-secrets";
import { resolveCommit } from "@/server/platform/git";
import type { WorktreeMark } from "@/server/runs/branches/worktree-mark";
import type { Worktree } from "@/worker/agents/worktree";
import type { DriveState } from "./drive-state";
import { cutWorktree, repositoryOf, WorktreeFault } from "./isolation";
import { branchOfName, keyOfName, recordNamedBranch } from "./named-branches";
import { takeChanges } from "./take-changes";

/** So few are cheaper to keep open than to open again for each stage. */
const MIN_OPEN = 4;

interface Step {
  label: string;
  signal: AbortSignal;
}

interface Used<Result> {
  result: Result;
  /** Null outside a named worktree. */
  mark: WorktreeMark | null;
  branch: string | null;
  ownBranches: string[];
}

/**
 * A run's named worktrees. Each step's work is committed before its outcome is stored. Only about as many are open
 * as steps can work at once, so that a script with a name for each of its files reuses a few checkouts.
 */
export class NamedWorktrees {
  /** The one that was used longest ago comes first. */
  private readonly open = new Map<string, Worktree>();
  private readonly users = new Map<string, number>();
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(private readonly state: Omit<DriveState, "worktrees">) {}

  /** Gives `work` the folder of that name, or without one the run's. Steps of one name may work at the same time. */
  async use<Result>(
    name: string | undefined,
    { label, signal }: Step,
    work: (directory: string, start: WorktreeMark | null) => Promise<Result>,
  ): Promise<Used<Result>> {
    const { lease, directory, run } = this.state;
    lease.stayOnHost();
    if (name === undefined)
      return { result: await work(directory, null), mark: null, branch: null, ownBranches: [] };

    this.countUser(name, 1);
    try {
      await this.makeRoom();
      const worktree = await this.inTurn(name, () => this.enter(name, signal));
      const [base, tip] = [this.base, await worktree.tip()];
      const result = await work(worktree.directory, { name, base, before: tip, after: tip });
      return await this.inTurn(name, async () => {
        // A new holder may already be working in this worktree.
        await lease.confirm();
        const { branch, before, after, ownBranches } = await worktree.commit(`${run.workflow}: ${label}`);
        if (branch !== null && before !== after) await recordNamedBranch(this.state, name, branch);
        return { result, mark: { name, base, before, after }, branch, ownBranches };
      });
    } finally {
      this.countUser(name, -1);
    }
  }

  /** Brings in what a step of an earlier run changed. Gives the reason if the step has to be done again instead. */
  async take(name: string, mark: WorktreeMark, label: string): Promise<string | null> {
    const taken = await this.takeMarked({ ...mark, name }, label);
    return "whyRan" in taken ? taken.whyRan : null;
  }

  /** The same, and it gives the step's mark in this run. */
  takeMarked(
    mark: WorktreeMark,
    label: string,
  ): Promise<{ mark: WorktreeMark; branch: string | null } | { whyRan: string }> {
    const { state, base } = this;
    const { name } = mark;
    return this.inTurn(name, async () => {
      if (mark.before !== mark.after) {
        if (this.users.has(name)) return { whyRan: `Another step was at work in the worktree ${name}.` };
        await this.leave(name);
      }
      const [repository, branch] = await Promise.all([repositoryOf(state), this.branchOf(name)]);
      const tip = await resolveCommit(repository, `refs/heads/${branch}`);
      const message = `${state.run.workflow}: ${label}`;
      const taken = await takeChanges(repository, mark, { base, tip, branch, message });
      if ("whyRan" in taken) return taken;
      if (taken.before === taken.after) return { mark: taken, branch: null };
      state.lease.stayOnHost();
      await recordNamedBranch(state, name, branch);
      return { mark: taken, branch };
    });
  }

  /** Call it once no step is at work. What cannot be closed is left for the next drive's sweep. */
  async close(): Promise<void> {
    const { platform, lease } = this.state;
    for (const name of [...this.open.keys()]) {
      await this.inTurn(name, () => this.leave(name)).catch((error: unknown) => {
        if (!lease.lost.aborted)
          platform.log.warn({ err: error, job: lease.id }, "A worktree was not closed");
      });
    }
  }

  private get base(): string {
    return this.state.settings.checkout?.commit ?? "";
  }

  private async enter(name: string, signal: AbortSignal): Promise<Worktree> {
    const { platform, models, log } = this.state;
    const worktree =
      this.open.get(name) ??
      (await cutWorktree(this.state, {
        ...{ name: keyOfName(name), branch: await this.branchOf(name) },
        ...{ isLasting: true, signal },
      }).catch(async (error: unknown) => {
        throw new WorktreeFault(
          "unavailable",
          (await knownSecrets(platform, models)).text(errorMessage(error)),
        );
      }));
    for (const text of worktree.warnings) log.warnOnce(text);
    this.open.delete(name);
    this.open.set(name, worktree);
    return worktree;
  }

  private async leave(name: string): Promise<void> {
    const { lease, run, log } = this.state;
    const worktree = this.open.get(name);
    if (!worktree) return;
    this.open.delete(name);
    await lease.confirm();
    const tip = await worktree.tip();
    const { branch, warnings = [] } = await worktree.close(`${run.workflow}: ${name}`);
    for (const text of warnings) log.warnOnce(`${name}: ${text}`);
    if (branch === null) return;
    if ((await resolveCommit(await repositoryOf(this.state), `refs/heads/${branch}`)) !== tip)
      await recordNamedBranch(this.state, name, branch);
  }

  private async makeRoom(): Promise<void> {
    const wanted = new Set([...this.open.keys(), ...this.users.keys()]).size;
    const excess = wanted - Math.max(this.state.settings.concurrency, MIN_OPEN);
    const idle = [...this.open.keys()].filter((name) => !this.users.has(name) && !this.turns.has(name));
    const leaving = idle.slice(0, Math.min(Math.max(excess, 0), 2));
    await Promise.all(leaving.map((name) => this.inTurn(name, () => this.leave(name))));
  }

  private async branchOf(name: string): Promise<string> {
    const { platform, run } = this.state;
    const row = await platform.db.runWorktree.findUnique({ where: { runId_name: { runId: run.id, name } } });
    return row?.branch ?? branchOfName(run.id, name);
  }

  private countUser(name: string, change: 1 | -1): void {
    const users = (this.users.get(name) ?? 0) + change;
    if (users === 0) this.users.delete(name);
    else this.users.set(name, users);
  }

  /** Opening, committing and closing one worktree happen one at a time, in the order asked. */
  private async inTurn<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.turns.get(name) ?? Promise.resolve()).then(work);
    const turn = result.catch(() => undefined);
    this.turns.set(name, turn);
    try {
      return await result;
    } finally {
      if (this.turns.get(name) === turn) this.turns.delete(name);
    }
  }
}

import { isMusterError } from "@/server/core/errors";
import { ReplayKeys } from "@/server/core/runs/replay-key";
import type { Release, Script, WorkflowRef } from "@/server/core/runs/script-protocol";
import { storableText } from "@/server/core/text/text";
import { MAX_TIMER_MS } from "@/server/core/time";
import { findChild, type PinnedChild, readChild } from "@/server/runs/pinned-script";
import { readStoredScript } from "@/server/definitions/workflows/load-workflow";
import type { DriveState } from "./drive-state";
import type { Step } from "./journal";

const DRY_RUN_TIMER_MS = 1000;

/** The timers and child workflows that a script waits for. Both are journaled, like agents' answers. */
export class ScriptSteps {
  private readonly keys = new ReplayKeys();
  private readonly stored: Map<string, Step>;
  private readonly timers = new Map<number, NodeJS.Timeout>();
  private readonly clearedTimers = new Set<number>();
  private loading: Promise<void> = Promise.resolve();

  constructor(
    private readonly state: DriveState,
    stored: Step[],
    private readonly children: PinnedChild[],
  ) {
    this.stored = new Map(stored.map((step) => [step.key, step]));
  }

  setTimer(ticket: number, delayMs: number): void {
    const { journal, releases, run, fail } = this.state;
    const step = this.stepFor(["timer", delayMs]);
    if (releases.replay(ticket, { type: "timer" }, step)) return;
    // The due time is stored, so that a crash does not start a long wait again.
    const dueAt =
      step.dueAt ?? new Date(Date.now() + Math.min(delayMs, run.dryRun ? DRY_RUN_TIMER_MS : MAX_TIMER_MS));
    if (step.dueAt === null) journal.saveStep({ ...step, dueAt });
    const fire = (): void => {
      this.timers.delete(ticket);
      releases
        .settle(ticket, { type: "timer" }, (mark) => journal.saveStep({ ...step, dueAt, ...mark }))
        .catch(fail);
    };
    this.timers.set(ticket, setTimeout(fire, Math.max(0, dueAt.getTime() - Date.now())));
  }

  clearTimer(ticket: number): void {
    clearTimeout(this.timers.get(ticket));
    if (!this.timers.delete(ticket)) this.clearedTimers.add(ticket);
  }

  /** True for a timer that the script cleared after it had fired, but before its release. */
  isCleared(ticket: number): boolean {
    return this.clearedTimers.has(ticket);
  }

  loadChild(ticket: number, ref: WorkflowRef): void {
    const step = this.stepFor(["child", ref]);
    const script = findChild(this.children, ref);
    const known: Release | null =
      step.error !== null
        ? { type: "child-error", message: step.error }
        : script && { type: "child", script };
    if (known && this.state.releases.replay(ticket, known, step)) return;
    // One at a time, so that two calls of one workflow pin one text.
    this.loading = this.loading.then(() => this.settleChild(ticket, ref, step)).catch(this.state.fail);
  }

  async close(): Promise<void> {
    for (const timer of this.timers.values()) clearTimeout(timer);
    await this.loading;
  }

  private stepFor(content: unknown): Step {
    const key = this.keys.next(content);
    return this.stored.get(key) ?? { key, dueAt: null, releaseOrder: null, spentTokens: null, error: null };
  }

  private async settleChild(ticket: number, ref: WorkflowRef, step: Step): Promise<void> {
    const release = await this.pinChild(ref).then(
      (script): Release => ({ type: "child", script }),
      (error: unknown): Release => {
        if (!isMusterError(error)) throw error;
        return { type: "child-error", message: storableText(error.message) };
      },
    );
    const error = release.type === "child-error" ? release.message : null;
    await this.state.releases.settle(ticket, release, (mark) =>
      this.state.journal.saveStep({ ...step, error, ...mark }),
    );
  }

  private async pinChild(ref: WorkflowRef): Promise<Script> {
    const pinned = findChild(this.children, ref);
    if (pinned) return pinned;
    const child = await readChild(this.state.platform, this.state.definitions, ref);
    this.children.push(child);
    this.state.journal.addChild(child);
    return readStoredScript(child);
  }
}

import type { StepRequest } from "@/server/core/runs/steps";
import type { Rows } from "@/server/platform/database";
import { hasOwnCheckout, type RunSettings } from "@/server/runs/run-settings";
import type { ReuseScope } from "./answer-finder";
import { type Ancestor, readLineage } from "./lineage";

type Scope = Pick<ReuseScope, "platform" | "run" | "settings">;

/** Decides which steps take an earlier run's value. A run at work and its plan both ask here. */
export class EarlierSteps {
  private lineage?: Promise<Ancestor[]>;

  private constructor(private readonly scope: Scope) {}

  /** Null for a run that takes none. An incremental run carries out every step afresh. */
  static of(scope: Scope): EarlierSteps | null {
    const { from, incremental } = scope.settings;
    return scope.run.parentId === null && from !== undefined && !incremental ? new EarlierSteps(scope) : null;
  }

  async find(key: string, request: StepRequest): Promise<Rows.StepCall | null> {
    const { platform, settings } = this.scope;
    const lineage = await (this.lineage ??= readLineage(platform.db, settings.from));
    const stored = await platform.db.stepCall.findMany({
      where: { key, runId: { in: lineage.map(({ id }) => id) } },
    });
    const names = [request.phase, ...stored.flatMap(({ id, label }) => [id, label])];
    const isRedone = ({ redo }: RunSettings): boolean => names.some((name) => redo?.includes(name));
    if (isRedone(settings)) return null;
    for (const run of lineage) {
      const step = stored.find(({ runId }) => runId === run.id);
      if (step?.status === "done" && (!run.dryRun || step.originRunId !== null))
        return stillHolds(step, run.settings, settings) ? step : null;
      if (isRedone(run.settings)) return null;
    }
    return null;
  }
}

function stillHolds(step: Rows.StepCall, then: RunSettings, now: RunSettings): boolean {
  // A default is no person's answer.
  if (step.kind === "ask") return step.answererName !== null;
  const isInProjectFolder = (settings: RunSettings): boolean =>
    settings.host !== null && !hasOwnCheckout(settings);
  if (step.markJson !== null || (isInProjectFolder(then) && isInProjectFolder(now))) return true;
  // A new checkout lacks whatever a command did in the old one.
  return step.kind === "glob" && then.checkout?.commit === now.checkout?.commit;
}

import { MusterError } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import type { PinnedRef } from "@/server/core/runs/pinned-ref";
import type { RunOptions } from "@/server/core/runs/run-options";
import type { WorkflowSource } from "@/server/definitions/workflows/load-workflow";
import type { Tx } from "@/server/platform/database";
import { findRun } from "@/server/runs/find-run";
import { readPinnedScript } from "@/server/runs/pinned-script";
import { type RunSettings, settingsOf } from "@/server/runs/run-settings";

export interface RerunChanges {
  projectId: string;
  workflow?: WorkflowSource;
  args?: Json;
  /** Leaving out `args` means no input, and not the earlier run's. */
  hasOwnArgs?: boolean;
  options?: RunOptions;
}

/** Fills in what a proposal leaves out from the run that it takes answers from. Caps and limits start afresh. */
export async function completeFromRun(
  db: Tx,
  from: string,
  changes: RerunChanges,
): Promise<{
  workflow: WorkflowSource;
  args: Json | undefined;
  options: RunOptions;
  earlierRef?: PinnedRef;
}> {
  const earlier = await findRun(db, from);
  if (earlier.projectId !== changes.projectId) {
    throw new MusterError(
      "invalid-input",
      `The run ${from} belongs to another project, and answers are taken only within one. "muster runs" lists this project's runs.`,
    );
  }
  if (earlier.parentId !== null) {
    throw new MusterError(
      "invalid-input",
      `The run ${from} is a part of ${earlier.parentId}, and its answers are not reused. Name a run that "muster runs" lists.`,
    );
  }
  const settings = settingsOf(earlier);
  const { script, args } = (await readPinnedScript(db, from)).input;
  const { workflow = { script: script.source } } = changes;
  // A script's path decides its style, so mended text keeps it.
  const path = settings.scriptPath ?? undefined;
  return {
    workflow: "script" in workflow ? { ...workflow, path: workflow.path ?? path } : workflow,
    args: changes.args === undefined && !changes.hasOwnArgs ? args : changes.args,
    options: withEarlierChoices(settings, changes.options ?? {}),
    // The answers are about that very commit, wherever its branch is now.
    earlierRef: settings.ref,
  };
}

function withEarlierChoices(earlier: RunSettings, options: RunOptions): RunOptions {
  const { runtime = earlier.runtime, access = earlier.access } = options;
  // Another runtime has other models, and an outside one may put its own default in the place of Muster's.
  const isSameRuntime = runtime === earlier.runtime;
  const keepsModel = isSameRuntime && (runtime === "builtin" || !earlier.isModelDefault);
  return {
    ...options,
    runtime,
    access,
    inWorktree: options.inWorktree ?? earlier.inWorktree,
    model: options.model ?? (keepsModel ? (earlier.model ?? undefined) : undefined),
    phaseModels: { ...(isSameRuntime ? earlier.phaseModels : {}), ...options.phaseModels },
    tokenBudget: options.tokenBudget ?? earlier.tokenBudget ?? undefined,
  };
}

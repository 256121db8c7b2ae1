import { RUN_DEFAULTS, type RunOptions } from "@/server/core/runs/run-options";
import type { Project } from "@/server/projects/project";
import { type PinnedTask, taskScript } from "@/server/runs/pinned-task";
import type { RunDraft } from "@/server/runs/propose-run";
import { type RunSettings, runSettingsSchema, settingsOf, withOptions } from "@/server/runs/run-settings";
import type { MergeRow } from "./find-merge";

// The runs that a merge is made of.

export type MergeChoices = Pick<MergeRow, "settingsJson" | "maxCostUsd">;

/** The run's agents, with the project's worktree settings and grants as they are now. */
export function defaultChoices({ settings, host }: Project, run: RunSettings): MergeChoices {
  const { maxAgents, ...limits } = RUN_DEFAULTS;
  const { model, isModelDefault, runtime, access } = run;
  const own = runSettingsSchema.parse({
    ...{ ...limits, model, isModelDefault, runtime, access, host, phaseModels: {}, tokenBudget: null },
    ...{ scriptPath: null, directory: null, checkout: null, mcpServers: [] },
    ...{ grants: settings.grants, worktree: settings.worktree },
  });
  return { settingsJson: JSON.stringify(own), maxCostUsd: settings.maxCostUsd };
}

export function withChoices(before: MergeChoices, options: RunOptions): MergeChoices {
  const { model, runtime, access, maxCostUsd, deadlineMs } = options;
  const chosen = withOptions({ ...before, maxAgents: 1 }, { model, runtime, access, maxCostUsd, deadlineMs });
  return { settingsJson: chosen.settingsJson, maxCostUsd: chosen.maxCostUsd };
}

export function checkRun(project: Project, merge: MergeChoices, label: string, command: string): RunDraft {
  const task = { command, env: {}, acceptedStatuses: [], inputRunId: null, isConfined: true };
  return stepRun(project, merge, {
    label,
    phase: "Check",
    prompt: command,
    task: { kind: "shell", ...task },
  });
}

export function resolverRun(project: Project, merge: MergeChoices, label: string, prompt: string): RunDraft {
  // The instruction files in its worktree are as the run's agents, or the author of a ref, left them.
  const task = { kind: "agent", systemPrompt: null, omitsProjectInstructions: true } as const;
  return stepRun(project, merge, { label, phase: "Resolve", prompt, task });
}

/** A resolver that cannot edit is of no use. */
export function resolverAccess({ access }: RunSettings): RunSettings["access"] {
  return access === "read" ? "edit" : access;
}

function stepRun(
  project: Project,
  merge: MergeChoices,
  { prompt, task, ...options }: { label: string; phase: string; prompt: string; task: PinnedTask },
): RunDraft {
  const settings = settingsOf(merge);
  const settingsJson = JSON.stringify({ ...settings, access: resolverAccess(settings), task });
  return {
    ...{ project, script: taskScript(), children: [], args: { prompt, options } },
    ...{ dryRun: false, scriptPath: null },
    choices: { settingsJson, maxAgents: RUN_DEFAULTS.maxAgents, maxCostUsd: null },
  };
}

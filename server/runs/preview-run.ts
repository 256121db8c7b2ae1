import type { Json } from "@/server/core/json";
import { argsWarning } from "@/server/core/runs/args-warning";
import type { Script, ScriptProblem, WorkflowRef } from "@/server/core/runs/script-protocol";
import type { PlannedSteps } from "@/server/core/runs/step-view";
import type { ModelCatalog } from "@/server/models/catalog";
import { gitRoot } from "@/server/platform/git";
import type { Platform } from "@/server/platform/platform";
import { missingSubmodules, missingSubmoduleWarning } from "@/server/platform/submodules";
import type { Project } from "@/server/projects/project";
import { personalDirectory, projectDirectory } from "@/server/projects/project-directory";
import { type KnownAnswers, previewScript } from "@/server/definitions/scripts/preview";
import { readStoredScript } from "@/server/definitions/workflows/load-workflow";
import { type AgentProfile, findProfile } from "@/server/definitions/workflows/profiles";
import { readProjectInstructions } from "@/server/definitions/instructions/project-instructions";
import { sharingWarnings } from "@/server/projects/mcp-config";
import { profileWarnings } from "@/server/runtimes/profile-warnings";
import { describeStale } from "@/server/core/tuning/search-text";
import { isTuned } from "./adopted-models";
import { callModel } from "./call-model";
import { findChild, type PinnedChild, readChild } from "./pinned-script";
import type { EarlierSteps } from "./reuse/earlier-steps";
import { hasOwnCheckout, type RunSettings } from "./run-settings";
import { plannedStepOutcomes } from "./steps/planned-steps";

export interface PlannedPhase {
  title: string;
  detail: string | null;
  /** How many agents a dry run starts here. Real answers can make it more or fewer. */
  agents: number;
  /** What its agents would run on. Null stands for agents with no model. */
  models: (string | null)[];
  /** The approver's choice, which overrides the script's. */
  chosenModel: string | null;
  isIsolated: boolean;
}

export interface RunPreview {
  phases: PlannedPhase[];
  steps: PlannedSteps[];
  /** False when the dry run did not reach the script's end, so that the counts are a lower bound. */
  isComplete: boolean;
  error: ScriptProblem | null;
  warnings: string[];
}

export interface PreviewSubject {
  project: Project;
  script: Script;
  children: PinnedChild[];
  args: Json | undefined;
  settings: RunSettings;
  models: ModelCatalog;
  findKnown?: KnownAnswers;
  earlierSteps?: EarlierSteps | null;
}

/** Runs the script on placeholder answers, to learn its phases and the model that each would use. */
export async function previewRun(platform: Platform, subject: PreviewSubject): Promise<RunPreview> {
  const { script, args, settings, models } = subject;
  const directory = await projectDirectory(platform, subject.project);
  const loadChild = async (ref: WorkflowRef): Promise<Script> =>
    findChild(subject.children, ref) ?? readStoredScript(await readChild(platform, directory, ref));
  const preview = await previewScript({ script, args, tokenBudget: settings.tokenBudget }, loadChild, {
    answers: subject.findKnown,
    steps: plannedStepOutcomes(
      { platform, workspace: { directory, grants: settings.grants } },
      settings,
      subject.earlierSteps,
    ),
  });

  const warnings = new Set([argsWarning(args)].filter((warning) => warning !== null));
  if (settings.tuning?.stale && isTuned(settings)) warnings.add(describeStale(settings.tuning.stale));
  const profiles = new Map<string, AgentProfile | null>();
  for (const name of new Set(preview.groups.flatMap((group) => group.profiles))) {
    const profile = await findProfile(directory, personalDirectory(platform), name);
    for (const warning of profileWarnings(name, profile, settings.runtime)) warnings.add(warning);
    profiles.set(name, profile);
  }

  const titles = [
    ...script.meta.phases.map((phase) => phase.title),
    ...preview.groups.map((group) => group.phase),
  ];
  const phases = [...new Set(titles)].map((title): PlannedPhase => {
    const group = preview.groups.find((candidate) => candidate.phase === title);
    const profiled = group?.profiles.map((name) => profiles.get(name)?.model) ?? [];
    const unnamed = profiled.length > 0 ? profiled : [undefined];
    const names = [...(group?.models ?? []), ...(group?.someNameNoModel === false ? [] : unnamed)];
    const chosen = names.map((model) => callModel(models, settings, { phase: title, model }));
    for (const { warning } of chosen) if (warning) warnings.add(warning);
    return {
      title,
      detail: script.meta.phases.find((phase) => phase.title === title)?.detail ?? null,
      agents: group?.agents ?? 0,
      models: [...new Set(chosen.map(({ model }) => model))],
      chosenModel: Object.hasOwn(settings.phaseModels, title) ? (settings.phaseModels[title] ?? null) : null,
      isIsolated:
        group !== undefined &&
        (group.isolated || group.profiles.some((name) => profiles.get(name)?.isolation)),
    };
  });
  for (const warning of await projectWarnings(platform, directory, subject, phases)) warnings.add(warning);
  const { steps, isComplete, error } = preview;
  return { phases, steps, isComplete, error, warnings: [...warnings] };
}

/** What agents will not get of the project's own files as those were meant. */
async function projectWarnings(
  { env }: Platform,
  directory: string,
  { project, settings }: PreviewSubject,
  phases: PlannedPhase[],
): Promise<string[]> {
  const { runtime, mcpServers, mcpWarnings, checkout, worktree } = settings;
  const agents = phases.reduce((sum, phase) => sum + phase.agents, 0);
  const areIsolated = phases.some((phase) => phase.isIsolated);
  // An outside program reads instruction files by its own rules.
  const instructions =
    (runtime === "builtin" || settings.ref) && agents > 0
      ? await readProjectInstructions(env, directory)
      : null;
  // A set-up command may well check submodules out. A pinned commit that is gone is for the agents to report.
  const checksOut = (areIsolated || project.gitUrl !== null || hasOwnCheckout(settings)) && !worktree.command;
  const root = checksOut ? await gitRoot(directory) : null;
  const missing = root && checkout ? await missingSubmodules(root, checkout.commit).catch(() => []) : [];
  return [
    ...missing.map(missingSubmoduleWarning),
    ...mcpWarnings,
    ...sharingWarnings(mcpServers, {
      areSeveral: agents > 1,
      areIsolated,
      areOnRef: settings.ref !== undefined,
    }),
    ...(instructions?.warnings ?? []),
  ];
}

import { MusterError } from "@/server/core/errors";
import { loadModelCatalog } from "@/server/models/catalog";
import type { Context } from "@/server/platform/platform";
import type { Project } from "@/server/projects/project";
import { checkRuntime } from "@/server/runtimes/check-runtime";
import { callModel, NO_MODEL, runModel } from "./call-model";
import type { PinnedChild } from "./pinned-script";
import { previewRun } from "./preview-run";
import type { RunDraft } from "./propose-run";
import { settingsOf } from "./run-settings";

interface Candidate extends Pick<RunDraft, "script" | "args" | "choices"> {
  project: Project;
  children: PinnedChild[];
}

/** Refuses a run that could not call its models. */
export async function checkCanStart(ctx: Context, candidate: Candidate): Promise<void> {
  const settings = settingsOf(candidate.choices);
  const models = await loadModelCatalog(ctx);
  const { model } = runModel(models, settings);
  const { runtime } = settings;
  if (runtime !== "builtin") {
    const perPhase = Object.keys(settings.phaseModels).map(
      (phase) => callModel(models, settings, { phase }).model,
    );
    const { blocker } = await checkRuntime(ctx.env, models, {
      ...settings,
      runtime,
      models: [model, ...perPhase],
    });
    if (blocker) throw new MusterError("not-configured", blocker);
    return;
  }
  // Another worker may have keys that this process lacks. If it has none either, the run pauses and says so.
  const chosen = ctx.drivesOwnWork ? [model, ...Object.values(settings.phaseModels)] : [];
  for (const name of chosen) {
    const problem = name?.includes("/") ? models.problemWith(name) : null;
    if (problem) throw new MusterError("not-configured", problem);
  }
  if (model !== null) return;
  const { phases } = await previewRun(ctx, { ...candidate, settings, models });
  if (phases.some((phase) => phase.agents > 0 && phase.models.includes(null))) {
    throw new MusterError("not-configured", NO_MODEL);
  }
}

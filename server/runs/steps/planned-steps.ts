import { errorMessage } from "@/server/core/errors";
import { ReplayKeys } from "@/server/core/runs/replay-key";
import { stepIdentity } from "@/server/core/runs/steps";
import { opaqueFromStored } from "@/server/core/stored";
import type { KnownSteps } from "@/server/definitions/scripts/preview";
import { git, splitEntries } from "@/server/platform/git";
import { listProjectFiles, matchPaths } from "@/server/projects/files/glob-files";
import type { FileScope } from "@/server/projects/files/workspace-paths";
import type { EarlierSteps } from "@/server/runs/reuse/earlier-steps";
import { hasOwnCheckout, type RunSettings } from "@/server/runs/run-settings";
import { shellRefusal } from "./step-access";

/** What a plan can know of steps without running a command: refusals, earlier values and real listings. */
export function plannedStepOutcomes(
  scope: FileScope,
  settings: RunSettings,
  earlier?: EarlierSteps | null,
): KnownSteps {
  const keys = new ReplayKeys();
  let files: Promise<string[]> | undefined;
  return async (request) => {
    const error = request.kind === "shell" ? shellRefusal(settings) : null;
    if (error !== null) return { error };
    const found = await earlier?.find(keys.next(stepIdentity(request)), request);
    if (found) return { value: opaqueFromStored(found.valueJson ?? "null") };
    if (request.kind !== "glob") return null;
    try {
      return { value: matchPaths(await (files ??= plannedFiles(scope, settings)), request.patterns) };
    } catch (failure) {
      return { error: errorMessage(failure) };
    }
  };
}

/** The files that a run would find, without making it a checkout. */
export async function plannedFiles(scope: FileScope, settings: RunSettings): Promise<string[]> {
  if (!hasOwnCheckout(settings) || settings.checkout === null) return listProjectFiles(scope);
  const tree = await git(scope.workspace.directory, ["ls-tree", "-r", "-z", settings.checkout.commit]);
  return splitEntries(tree).flatMap((entry) => /^\d+ blob \w+\t(.*)$/s.exec(entry)?.[1] ?? []);
}

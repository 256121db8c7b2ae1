/** Measuring all of a project's workflows and skills under one approval and one cap. They run one after another. */
import path from "node:path";
import { isMusterError, MusterError } from "@/server/core/errors";
import { count } from "@/server/core/text/text";
import { listSavedWorkflows } from "@/server/definitions/workflows/saved-workflows";
import { filesIn } from "@/server/definitions/workflows/workflow-files";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { latestDirectory, personalDirectory } from "@/server/projects/project-directory";
import type { MeasurementDraft } from "./pinned-subject";
import { taskCallsModel } from "./trial-runs";
import { draftVariants } from "./variants";
import type { VariantOptions } from "@/server/core/measurements/measurement-options";

const MAX_MEASUREMENTS = 200;

type Drafts = [MeasurementDraft, ...MeasurementDraft[]];

/** One that cannot be measured is left out with a warning, so that it does not hold up the others. */
export async function draftLibrary(
  ctx: Context,
  { projectId, ...variants }: VariantOptions & { projectId: string },
  draftOf: (file: string) => Promise<MeasurementDraft>,
): Promise<Drafts> {
  const directory = await latestDirectory(ctx, await findProject(ctx.db, projectId));
  const scripts = (await listSavedWorkflows(directory, personalDirectory(ctx)))
    .filter(({ origin }) => origin === "project")
    .map((script) => path.relative(directory, script.path));
  const files = [...(await filesIn(directory)).map((file) => file.path), ...scripts];
  if (files.length > MAX_MEASUREMENTS) throw tooMany(files.length);

  const workflows: MeasurementDraft[] = [];
  const leftOut: string[] = [];
  for (const file of files) {
    // A script that a workflow.md runs is measured through that, with its criteria.
    if (
      workflows.some(
        ({ input }) =>
          input.script?.path && path.resolve(directory, input.script.path) === path.join(directory, file),
      )
    )
      continue;
    try {
      const draft = await draftOf(file);
      const namesake = workflows.find(({ text }) => text.name === draft.text.name);
      if (namesake)
        leftOut.push(`${file} is left out, because ${namesake.text.path ?? ""} has the same name.`);
      else workflows.push(draft);
    } catch (error) {
      if (!isMusterError(error)) throw error;
      leftOut.push(`${file} is left out. ${error.message}`);
    }
  }
  const [first, ...others] = workflows.flatMap((draft) => {
    const { skill } = draft.input;
    if (!skill && variants.skill === "without") return [];
    const own = { ...(taskCallsModel(draft) && variants), skill: skill ? variants.skill : undefined };
    return draftVariants({ ...draft, settings: { ...draft.settings, library: { leftOut } } }, own);
  });
  if (others.length >= MAX_MEASUREMENTS) throw tooMany(others.length + 1);
  if (first) return [first, ...others];
  const remedy = 'Add a workflow.md, or a skill with evals/evals.json. "muster example" adds a workflow.';
  throw new MusterError(
    "invalid-input",
    ["The project has nothing to measure.", ...leftOut.slice(0, 5), remedy].join(" "),
  );
}

function tooMany(total: number): MusterError {
  return new MusterError(
    "too-large",
    `That makes ${count(total, "measurement")}, and at most ${MAX_MEASUREMENTS} can run together. Measure them in smaller groups.`,
  );
}

import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import type { Context } from "@/server/platform/platform";
import { findRun } from "@/server/runs/find-run";
import { readPinnedScript } from "@/server/runs/pinned-script";
import { settingsOf } from "@/server/runs/run-settings";
import { defineTool, idInput, type ToolScope } from "@/server/workflow-tools/define-tool";
import { findWork } from "@/server/workflow-tools/work";
import { saveWorkflow } from "@/server/definitions/workflows/save-workflow";

const OUTCOMES = { created: "Saved", replaced: "Replaced", unchanged: "Nothing had to change in" } as const;

export const saveTool = defineTool({
  name: "workflow_save",
  title: "Save a workflow",
  effect: "changes",
  description:
    "Saves a workflow in the project as .openchamber/workflows/<meta.name>.js, ready to commit and to propose by name. Give either script or the id of a run whose script to save. An existing workflow with other text is left alone unless overwrite is true.",
  input: z.object({
    script: z.string().optional().describe("The script's whole text"),
    id: idInput.optional().describe("A run whose script to save, in place of script"),
    overwrite: z
      .boolean()
      .optional()
      .describe("Replace the saved workflow of this name. Only if the user wants that"),
  }),

  async run(ctx, scope, { overwrite, ...given }) {
    if (scope.access === "read") {
      throw new MusterError(
        "forbidden",
        "Saving changes the project's files, and this turn has read access. Ask the user to give the session edit access, or to save it from the run's page.",
      );
    }
    const original = await readOriginal(ctx, scope, given);
    const { name, path, outcome, warnings } = await saveWorkflow(ctx, {
      ...original,
      projectId: scope.projectId,
      overwrite,
    });
    return {
      text: [
        `${OUTCOMES[outcome]} ${path}. To run it, call workflow_propose with ${JSON.stringify({ name })}.`,
        ...warnings,
      ].join("\n"),
      data: { name, path, outcome },
    };
  },
});

async function readOriginal(
  ctx: Context,
  scope: ToolScope,
  { script, id }: { script?: string; id?: string },
): Promise<{ script: string; path?: string }> {
  if (script !== undefined && id === undefined) return { script };
  if (id === undefined || script !== undefined) {
    throw new MusterError("invalid-input", "Give either script or the id of a run, and not both.");
  }
  await findWork(ctx, scope, id);
  const [run, { input }] = await Promise.all([findRun(ctx.db, id), readPinnedScript(ctx.db, id)]);
  return { script: input.script.source, path: settingsOf(run).scriptPath ?? undefined };
}

import { z } from "zod";
import { byId, idSchema, procedure, router } from "@/server/api/trpc";
import { isMusterError } from "@/server/core/errors";
import { readScript } from "@/server/definitions/scripts/read-script";
import { deleteWorkflow } from "@/server/definitions/workflows/delete-workflow";
import { renameWarning } from "@/server/definitions/workflows/rename-warning";
import { diffTexts } from "@/server/runs/read-plan";
import { parseArgs } from "@/server/definitions/scripts/args";
import { MAX_SCRIPT_BYTES } from "@/server/definitions/scripts/limits";
import { checkWorkflow } from "@/server/runs/check-workflow";
import { listWorkflows } from "@/server/definitions/workflows/library";
import { filePathSchema } from "@/server/definitions/workflows/load-workflow";
import { readWorkflow } from "@/server/definitions/workflows/read-workflow";
import { saveWorkflow, updateWorkflow } from "@/server/definitions/workflows/save-workflow";
import { listVersions, readVersionText } from "@/server/definitions/workflows/versions";

const inProject = z.object({ projectId: idSchema });
const byName = inProject.extend({ name: z.string().min(1).max(500) });
const withScript = inProject.extend({ script: z.string(), path: filePathSchema.optional() });
const openedFile = { path: filePathSchema, baseHash: z.string().max(64) };
const comparedText = z.string().max(4 * MAX_SCRIPT_BYTES);

export const workflowsRouter = router({
  list: procedure.input(inProject).query(({ ctx, input }) => listWorkflows(ctx, input)),
  get: procedure
    .input(byName.extend({ path: filePathSchema.optional() }))
    .query(({ ctx, input }) => readWorkflow(ctx, input)),
  versions: procedure.input(byName).query(({ ctx, input }) => listVersions(ctx, input)),
  versionText: procedure.input(byId).query(({ ctx, input }) => readVersionText(ctx, input)),
  diff: procedure
    .input(z.object({ name: byName.shape.name, before: comparedText, after: comparedText }))
    .query(({ input }) => diffTexts(input.name, input.before, input.after)),

  /** Half-typed text is expected here, so a script that does not load is an answer and not a failed request. */
  check: procedure
    .input(withScript.extend({ argsText: z.string().optional() }))
    .query(async ({ ctx, input: { argsText, ...input } }) => {
      try {
        return { check: await checkWorkflow(ctx, { ...input, args: parseArgs(argsText) }), error: null };
      } catch (error) {
        if (!isMusterError(error) || !["invalid-script", "too-large"].includes(error.code)) throw error;
        return { check: null, error: { message: error.message, line: error.line ?? null } };
      }
    }),

  /** What saving `script` over the workflow `name` would leave behind. */
  renameWarning: procedure.input(withScript.extend(byName.shape)).query(({ ctx, input }) => {
    const { meta } = readScript(input.script, { path: input.path });
    return renameWarning(ctx, { projectId: input.projectId, from: input.name, to: meta.name });
  }),

  save: procedure
    .input(withScript.extend({ overwrite: z.boolean().optional() }))
    .mutation(({ ctx, input }) => saveWorkflow(ctx, input)),
  update: procedure
    .input(withScript.extend(openedFile))
    .mutation(({ ctx, input }) => updateWorkflow(ctx, input)),
  delete: procedure
    .input(inProject.extend(openedFile))
    .mutation(({ ctx, input }) => deleteWorkflow(ctx, input)),
});

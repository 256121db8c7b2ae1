import { z } from "zod";
import { byId, procedure, router } from "@/server/api/trpc";
import { MAX_NAME_LENGTH } from "@/server/core/team/account";
import { removeProject } from "@/server/kinds/remove-project";
import { projectSettingsSchema } from "@/server/core/project-settings";
import { addProject } from "@/server/projects/add-project";
import { listRefs } from "@/server/projects/list-refs";
import { listProjects } from "@/server/views/list-projects";
import { type ProjectChange, updateProject } from "@/server/projects/update-project";

const name = z.string().max(MAX_NAME_LENGTH).optional();
const location = z.string().trim().min(1, "Give a folder or a git URL.").max(4000);

export const projectsRouter = router({
  list: procedure.query(({ ctx }) => listProjects(ctx)),
  refs: procedure
    .input(byId.extend({ atOrigin: z.boolean().optional() }))
    .query(({ ctx, input }) => listRefs(ctx, input)),
  add: procedure.input(z.object({ location, name })).mutation(({ ctx, input }) => addProject(ctx, input)),
  update: procedure
    .input(
      byId.extend({
        name,
        path: location.optional(),
        // The service checks the values. Parsing them here would fill in defaults for those left out.
        settings: z.partialRecord(projectSettingsSchema.keyof(), z.unknown()).optional(),
      }),
    )
    .mutation(({ ctx, input }) => updateProject(ctx, input as ProjectChange)),
  remove: procedure.input(byId).mutation(({ ctx, input }) => removeProject(ctx, input)),
});

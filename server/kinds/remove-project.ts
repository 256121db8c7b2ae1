import { requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { count } from "@/server/core/text/text";
import type { Context } from "@/server/platform/platform";
import { recordAudit } from "@/server/team/audit";
import { KINDS, listWork } from "./kinds";
import { findProject } from "@/server/projects/project";

/** Removes the project with its work and sessions. Its folder is not touched. */
export async function removeProject(ctx: Context, input: { id: string }): Promise<void> {
  requirePerson(ctx.actor, "admin", "remove a project");
  await ctx.db.$transaction(async (tx) => {
    const { id, name } = await findProject(tx, input.id);
    const { length: live } = await listWork(tx, { projectId: id, status: { in: ["running", "stopping"] } });
    if (live > 0)
      throw new MusterError("conflict", `${name} has ${count(live, "live run")}. Stop them first.`);
    for (const work of Object.values(KINDS)) await work.table(tx).deleteMany({ where: { projectId: id } });
    await tx.session.deleteMany({ where: { projectId: id } });
    await tx.share.deleteMany({ where: { projectId: id } });
    await tx.schedule.deleteMany({ where: { projectId: id } });
    await tx.webhook.deleteMany({ where: { projectId: id } });
    await tx.budget.deleteMany({ where: { subjectId: id } });
    await tx.project.delete({ where: { id } });
    await recordAudit(tx, ctx.actor, { action: "project.remove", detail: `removed ${name}`, projectId: id });
  });
}

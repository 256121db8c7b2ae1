import { requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import { type Grants, type ProjectSettings, projectSettingsSchema } from "@/server/core/project-settings";
import { storableText } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import type { Context } from "@/server/platform/platform";
import { recordAudit } from "@/server/team/audit";
import { typedFolder } from "./add-project";
import { findProject, type Project, toProject } from "./project";

export interface ProjectChange {
  id: string;
  name?: string;
  /** The folder's new place on this machine, after it has moved. */
  path?: string;
  settings?: Partial<ProjectSettings>;
}

export async function updateProject(ctx: Context, change: ProjectChange): Promise<Project> {
  requirePerson(ctx.actor, "admin", "change a project");
  const place =
    change.path === undefined ? null : { path: await typedFolder(ctx, change.path), host: ctx.env.host };
  return ctx.db.$transaction(async (tx) => {
    const project = await findProject(tx, change.id);
    const other = place && (await tx.project.findFirst({ where: { ...place, id: { not: project.id } } }));
    if (other) throw new MusterError("conflict", `That folder is already the project ${other.name}.`);

    const settings = changedSettings(project.settings, change.settings);
    const name = storableText(change.name?.trim() || project.name, 100);
    const isRuleChanged = settings.requireSecondApprover !== project.settings.requireSecondApprover;
    const rule = `, and turned its second-approver rule ${settings.requireSecondApprover ? "on" : "off"}`;
    const { command } = settings.worktree;
    const setup =
      command === project.settings.worktree.command
        ? ""
        : `, and set its setup command to ${JSON.stringify(command)}`;
    const credentials = describeCredentials(settings.grants);
    const stores = credentials === describeCredentials(project.settings.grants) ? "" : `, and ${credentials}`;
    await recordAudit(tx, ctx.actor, {
      action: "project.update",
      detail: `changed the settings of ${name}${setup}${stores}${isRuleChanged ? rule : ""}`,
      projectId: project.id,
    });
    const data = { name, settingsJson: JSON.stringify(settings), ...place };
    return toProject(await tx.project.update({ where: { id: project.id }, data }));
  });
}

/** A program that sends the grants without knowing of credential stores must not uncover them. */
function changedSettings(before: ProjectSettings, change: Record<string, unknown> = {}): ProjectSettings {
  const { hideCredentials, allowedCredentials } = before.grants;
  const kept = isRecord(change.grants) && {
    grants: { hideCredentials, allowedCredentials, ...change.grants },
  };
  return validate(projectSettingsSchema, { ...before, ...change, ...kept });
}

function describeCredentials({ hideCredentials, allowedCredentials }: Grants): string {
  if (!hideCredentials) return "stopped hiding credential stores";
  return `hid credential stores${allowedCredentials.length > 0 ? ` but for ${allowedCredentials.join(", ")}` : ""}`;
}

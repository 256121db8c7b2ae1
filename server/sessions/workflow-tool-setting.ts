import { z } from "zod";
import { requirePerson } from "@/server/core/team/actor";
import type { Context } from "@/server/platform/platform";
import { defineSetting } from "@/server/platform/settings";
import { recordAudit } from "@/server/team/audit";

/** Whether sessions get the workflow tools. MCP, the CLI and the dashboard's own pages work either way. */
export const workflowToolSetting = defineSetting("workflow-tool", z.boolean(), false);

export async function setWorkflowTool({ db, actor }: Context, { isOn }: { isOn: boolean }): Promise<void> {
  requirePerson(actor, "admin", "change the Workflow tool setting");
  await db.$transaction(async (tx) => {
    await workflowToolSetting.write(tx, isOn);
    const detail = `turned the Workflow tool ${isOn ? "on" : "off"}`;
    await recordAudit(tx, actor, { action: "settings.workflow-tool", detail });
  });
}

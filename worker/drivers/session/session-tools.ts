import { z } from "zod";
import type { Access } from "@/server/core/agents/access";
import type { JsonSchema } from "@/server/core/json";
import type { RuntimeName } from "@/server/core/project-settings";
import type { Rows } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { workflowToolSetting } from "@/server/sessions/workflow-tool-setting";
import { workflowInstructions } from "@/server/workflow-tools/instructions";
import { callWorkflowTool, WORKFLOW_TOOLS } from "@/server/workflow-tools/workflow-tools";
import type { AgentJob, AgentTool } from "@/worker/agents/agent-job";

/** The workflow tools and how to use them, or neither while the setting is off. */
export async function sessionTools(
  ctx: Context,
  session: Rows.Session,
  access: Access,
  beforeCall: () => Promise<void>,
): Promise<Pick<AgentJob, "extraTools" | "instructions">> {
  if (!(await workflowToolSetting.read(ctx.db))) return { extraTools: [] };
  const scope = {
    projectId: session.projectId,
    sessionId: session.id,
    model: session.model ?? undefined,
    runtime: session.runtime as RuntimeName,
    access,
  };
  const extraTools = WORKFLOW_TOOLS.map(({ name, description, input }): AgentTool => {
    const { $schema, ...parameters } = z.toJSONSchema(input, { io: "input" });
    return {
      name,
      description,
      parameters: parameters as JsonSchema,
      async execute(given, { signal }) {
        await beforeCall();
        const { text, images, isError } = await callWorkflowTool(ctx, { ...scope, signal }, name, given);
        return { output: text, isError, ...(images && { images }) };
      },
    };
  });
  return { extraTools, instructions: await workflowInstructions(ctx, { audience: "session" }) };
}

import { isMusterError, MusterError } from "@/server/core/errors";
import { truncate } from "@/server/core/text/text";
import type { Context, Platform } from "@/server/platform/platform";
import type { ToolAnswer, ToolScope, WorkflowTool } from "./define-tool";
import { agentsTool } from "./tools/agents";
import { checkTool } from "./tools/check";
import { baselineTool, compareTool, leaderboardTool } from "./tools/compare";
import { failuresTool } from "./tools/failures";
import { findingsTool } from "./tools/findings";
import { statusTool, stopTool, waitTool } from "./tools/follow";
import { listTool } from "./tools/list";
import { measureTool } from "./tools/measure";
import { mergeTool } from "./tools/merge";
import { optimizeTool } from "./tools/optimize";
import { proposeTool } from "./tools/propose";
import { resultTool } from "./tools/result";
import { resumeTool } from "./tools/resume";
import { saveTool } from "./tools/save";

export type { ToolScope, WorkflowTool };

export interface ToolOutcome extends ToolAnswer {
  isError: boolean;
}

/** The same for Muster's own sessions and for outside agents over MCP. */
export const WORKFLOW_TOOLS: WorkflowTool[] = [
  checkTool,
  proposeTool,
  statusTool,
  waitTool,
  resultTool,
  agentsTool,
  findingsTool,
  stopTool,
  resumeTool,
  mergeTool,
  saveTool,
  listTool,
  measureTool,
  optimizeTool,
  failuresTool,
  baselineTool,
  compareTool,
  leaderboardTool,
];

/** Never throws: a refusal is an answer that the agent can act on. */
export async function callWorkflowTool(
  ctx: Context,
  scope: ToolScope,
  name: string,
  input: unknown,
): Promise<ToolOutcome> {
  try {
    return { ...(await findWorkflowTool(name).run(ctx, scope, input)), isError: false };
  } catch (error) {
    return toRefusal(ctx, error);
  }
}

function findWorkflowTool(name: string): WorkflowTool {
  const tool = WORKFLOW_TOOLS.find((candidate) => candidate.name === name);
  if (tool) return tool;
  const names = WORKFLOW_TOOLS.map((candidate) => candidate.name).join(", ");
  throw new MusterError("not-found", `There is no tool "${truncate(name, 100)}". These exist: ${names}.`);
}

export function toRefusal({ log }: Platform, error: unknown): ToolOutcome {
  if (!isMusterError(error)) log.error({ err: error }, "A workflow tool failed");
  const { code, message, line } = isMusterError(error)
    ? error
    : {
        code: "internal",
        message: "Something went wrong in Muster. Its log has the cause.",
        line: undefined,
      };
  return { text: message, data: { error: { code, message, line } }, isError: true };
}

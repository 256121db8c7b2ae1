import { type Access, ACCESS_DESCRIPTIONS, allows } from "@/server/core/agents/access";
import type { Platform } from "@/server/platform/platform";
import type { AgentTool, Workspace } from "@/worker/agents/agent-job";
import { listFilesTool, readFileTool, searchFilesTool } from "./read-files";
import { shellTool } from "./shell";
import { webFetchTool } from "./web-fetch";
import { editFileTool, writeFileTool } from "./write-files";

const TOOLS = [
  readFileTool,
  listFilesTool,
  searchFilesTool,
  webFetchTool,
  writeFileTool,
  editFileTool,
  shellTool,
];

/** The tools that the workspace's access level allows. */
export function builtinTools(platform: Pick<Platform, "env">, workspace: Workspace): AgentTool[] {
  const allowed = TOOLS.filter(({ needs }) => allows(workspace.access, needs));
  return allowed.map((tool) => tool.bind({ platform, workspace }));
}

/** Why a tool that Muster has was withheld from this agent. Null when it was not, or there is no such tool. */
export function refusalFor(toolName: string, access: Access): string | null {
  if (toolName.startsWith("workflow_")) {
    return `Refused: ${toolName} is not available here. An agent cannot start or approve a workflow.`;
  }
  const tool = TOOLS.find(({ name }) => name === toolName);
  if (!tool || allows(access, tool.needs)) return null;
  return `Refused: ${toolName} needs ${tool.needs} access, and only ${access} access was approved. ${ACCESS_DESCRIPTIONS[access]} Go on without it, and say what you could not do.`;
}

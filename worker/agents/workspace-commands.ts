import type { SandboxGrants } from "@/server/platform/command-sandbox";
import { agentVariables } from "@/server/platform/command-variables";
import type { Environment } from "@/server/platform/environment";
import type { Workspace } from "./agent-job";

/** The whole environment of a command that runs in a workspace. */
export function variablesIn(env: Environment, { grants, artifacts }: Workspace): Record<string, string> {
  return { ...agentVariables(env, grants), ...(artifacts && { MUSTER_ARTIFACTS: artifacts }) };
}

export function sandboxOf({ grants, artifacts }: Workspace): SandboxGrants {
  return { ...grants, artifacts };
}

import type { SandboxGrants } from "@/server/platform/command-sandbox";
import { agentVariables } from "@/server/platform/command-variables";
import type { Environment } from "@/server/platform/environment";
import type { Workspace } from "./agent-job";

type Place = Pick<Workspace, "grants" | "artifacts">;

/** The whole environment of a command that runs in a workspace. */
export function variablesIn(env: Environment, { grants, artifacts }: Place): Record<string, string> {
  return { ...agentVariables(env, grants), ...(artifacts && { MUSTER_ARTIFACTS: artifacts }) };
}

export function sandboxOf({ grants, artifacts }: Place): SandboxGrants {
  return { ...grants, artifacts };
}

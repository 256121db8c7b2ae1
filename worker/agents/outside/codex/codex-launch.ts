import { grantedPaths } from "@/server/platform/command-sandbox-mounts";
import type { Variables } from "@/server/platform/environment";
import { addedInstructions } from "@/worker/agents/instructions";
import type { ProgramAgent } from "@/worker/agents/outside/program-agent";
import type { ToolBridge } from "@/worker/agents/outside/tool-bridge";
import { variablesIn } from "@/worker/agents/workspace-commands";

/** Not "muster": Codex would merge it with a server of that name in the person's configuration. */
const OWN_NAME = "muster_host";
const KEY_VARIABLE = "AGENT_MODEL_KEY";
const TOOL_TIMEOUT_SECONDS = 86_400;

const FEATURES_OFF = [
  // More agents, or work that goes on after the turn.
  ...["multi_agent", "multi_agent_v2", "goals", "memories"],
  // Tools that no plan shows.
  ...["apps", "plugins", "browser_use", "computer_use", "image_generation"],
  // A snapshot of the person's shell would bring their keys back.
  "shell_snapshot",
  "unbounded_connection_retries",
];

export const CODEX_ARGUMENTS = [
  "app-server",
  ...FEATURES_OFF.flatMap((feature) => ["-c", `features.${feature}=false`]),
  ...["-c", "agents.enabled=false", "-c", "check_for_update_on_startup=false"],
];

export function codexVariables({ model }: ProgramAgent): Variables {
  return { [KEY_VARIABLE]: model?.provider?.key };
}

/** What starts, resumes or forks a thread. `ownServers` names the MCP servers of the person's configuration. */
export async function threadSettings(
  agent: ProgramAgent,
  bridge: ToolBridge | null,
  ownServers: string[],
): Promise<object> {
  const { job } = agent.host;
  const { directory, grants, artifacts } = job.workspace;
  const mayWrite = (["write_file", "edit_file", "shell"] as const).some((name) => agent.hasTool(name));
  const maySearch = agent.hasTool("web_fetch") && !job.withheldProgramTools?.includes("websearch");
  const effort = agent.model?.variant ?? job.effort;
  return {
    cwd: directory,
    model: agent.model?.id,
    modelProvider: agent.model?.provider ? OWN_NAME : undefined,
    developerInstructions: addedInstructions(job, ""),
    sandbox: mayWrite ? "workspace-write" : "read-only",
    approvalPolicy: agent.hasTool("shell") ? "on-request" : "never",
    approvalsReviewer: "user",
    config: {
      ...(effort && { model_reasoning_effort: effort === "max" ? "xhigh" : effort }),
      ...(!maySearch && { web_search: "disabled" }),
      ...providerSettings(agent),
      ...(job.distrustsFolder && withoutFolder(directory)),
      allow_login_shell: false,
      shell_environment_policy: { inherit: "none", set: variablesIn(agent.platform.env, job.workspace) },
      sandbox_workspace_write: {
        network_access: grants.network,
        writable_roots: [
          ...(await grantedPaths(agent.platform.env, directory, grants.writablePaths)),
          ...(artifacts ? [artifacts] : []),
        ],
      },
      mcp_servers: {
        ...Object.fromEntries(ownServers.map((name) => [name, { enabled: false }])),
        ...(bridge && { [OWN_NAME]: serverSettings(bridge) }),
      },
    },
  };
}

/** A worktree would have the trust that the person gave its repository. Skills are found whatever the trust. */
function withoutFolder(directory: string): object {
  return {
    projects: { [directory]: { trust_level: "untrusted" } },
    project_doc_max_bytes: 0,
    skills: { include_instructions: false },
  };
}

function providerSettings({ model }: ProgramAgent): object {
  if (!model?.provider) return {};
  const { name, url, key } = model.provider;
  const provider = { name, base_url: url, wire_api: "responses", ...(key && { env_key: KEY_VARIABLE }) };
  return { model_providers: { [OWN_NAME]: provider } };
}

function serverSettings({ url, headers }: ToolBridge): object {
  return {
    url,
    http_headers: headers,
    required: true,
    default_tools_approval_mode: "approve",
    omit_tools_from: ["deferred"],
    tool_timeout_sec: TOOL_TIMEOUT_SECONDS,
  };
}

import type { Variables } from "@/server/platform/environment";
import type { AgentJob } from "@/worker/agents/agent-job";
import { confinedShell, confinementVariables } from "@/worker/agents/outside/confined-shell";
import { credentialGlobs, hiddenGlobs } from "@/worker/agents/outside/hidden-globs";
import type { BuiltinToolName, ProgramAgent } from "@/worker/agents/outside/program-agent";
import type { ToolBridge } from "@/worker/agents/outside/tool-bridge";

export const SERVER_NAME = "muster";
const BRIDGE_TOKEN = "AGENT_TOOLS_AUTHORIZATION";

/**
 * A list of what to give, so that Workflow, subagents, schedules and whatever a later release adds stay out.
 * Tools without `isGranted` ask before they leave the project folder.
 */
const TOOLS: { names: string[]; like: BuiltinToolName; isGranted?: true }[] = [
  { names: ["Read"], like: "read_file" },
  { names: ["Skill"], like: "read_file", isGranted: true },
  { names: ["Glob"], like: "list_files" },
  { names: ["Grep"], like: "search_files" },
  { names: ["WebFetch", "WebSearch"], like: "web_fetch", isGranted: true },
  { names: ["Write"], like: "write_file" },
  { names: ["Edit", "NotebookEdit"], like: "edit_file" },
  { names: ["Bash"], like: "shell", isGranted: true },
];

/** The Agent SDK's own way to start the program: JSON lines both ways. */
const PROTOCOL = [
  ...["--print", "--verbose", "--include-partial-messages"],
  ...["--input-format=stream-json", "--output-format=stream-json", "--permission-prompt-tool=stdio"],
];

export function claudeArguments(
  agent: ProgramAgent,
  from: AgentJob["from"],
  bridge: ToolBridge | null,
): string[] {
  const { workspace, effort: jobEffort, withheldProgramTools } = agent.host.job;
  const isGiven = (name: string): boolean =>
    !withheldProgramTools?.some((tool) => tool === name.toLowerCase());
  const tools = TOOLS.filter(({ like }) => agent.hasTool(like)).map((tool) => ({
    ...tool,
    names: tool.names.filter(isGiven),
  }));
  const granted = tools.filter(({ isGranted }) => isGranted).flatMap(({ names }) => names);
  const effort = [agent.model?.variant, jobEffort].find((level) =>
    /^(low|medium|x?high|max)$/.test(level ?? ""),
  );
  // Arguments are public on a machine, so the token is named here and given in the environment.
  const server = {
    type: "http",
    url: bridge?.url,
    headers: { authorization: `\${${BRIDGE_TOKEN}}` },
    alwaysLoad: true,
  };
  // A rule for Read also covers Grep and Glob.
  const deny = [...hiddenGlobs(workspace), ...credentialGlobs(agent)]
    .map((glob) => (glob.startsWith("/") ? `/${glob}` : `./${glob}`))
    .flatMap((glob) => [`Read(${glob})`, `Edit(${glob})`]);
  const settings = {
    ...(workspace.access !== "shell" && { disableSkillShellExecution: true }),
    ...(deny.length > 0 && { permissions: { deny } }),
  };
  return [
    ...PROTOCOL,
    "--permission-mode=acceptEdits",
    `--tools=${tools.flatMap(({ names }) => names).join(",")}`,
    `--allowedTools=${[...granted, `mcp__${SERVER_NAME}`].join(",")}`,
    `--settings=${JSON.stringify(settings)}`,
    ...(workspace.artifacts ? [`--add-dir=${workspace.artifacts}`] : []),
    "--strict-mcp-config",
    ...(agent.host.job.distrustsFolder ? ["--setting-sources=user"] : []),
    ...(bridge ? [`--mcp-config=${JSON.stringify({ mcpServers: { [SERVER_NAME]: server } })}`] : []),
    ...(agent.model ? [`--model=${agent.model.id}`] : []),
    ...(effort ? [`--effort=${effort}`] : []),
    ...(from ? [`--resume=${from.ref}`] : []),
    ...(from?.fork ? ["--fork-session"] : []),
  ];
}

export async function claudeVariables(agent: ProgramAgent, bridge: ToolBridge | null): Promise<Variables> {
  return {
    ...(await confinementVariables(agent.platform.env, agent.host.job.workspace, ["-c"])),
    CLAUDE_CODE_SHELL_PREFIX: confinedShell(),
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
    DISABLE_AUTOUPDATER: "1",
    // Set when Muster itself was started from Claude Code, which would take this for a nested session.
    CLAUDECODE: undefined,
    [BRIDGE_TOKEN]: bridge?.headers.authorization,
    ...providerVariables(agent),
  };
}

function providerVariables({ model }: ProgramAgent): Variables {
  if (!model?.provider) return {};
  // With no key at all, the person's own sign-in would be sent to this server.
  const { url, kind, hasBearerKey, key = "none" } = model.provider;
  const isBearer = hasBearerKey || kind !== "anthropic";
  return {
    // Keeps a settings file, which may be the repository's, from sending the key elsewhere.
    CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1",
    ANTHROPIC_BASE_URL: url.replace(/\/v1$/, ""),
    ANTHROPIC_API_KEY: isBearer ? undefined : key,
    ANTHROPIC_AUTH_TOKEN: isBearer ? key : undefined,
    CLAUDE_CODE_OAUTH_TOKEN: undefined,
    CLAUDE_CODE_USE_BEDROCK: undefined,
    CLAUDE_CODE_USE_VERTEX: undefined,
    CLAUDE_CODE_USE_FOUNDRY: undefined,
  };
}

import type { Variables } from "@/server/platform/environment";
import { confinedShell, confinementVariables } from "@/worker/agents/outside/confined-shell";
import { credentialGlobs, hiddenGlobs } from "@/worker/agents/outside/hidden-globs";
import type { BuiltinToolName, ProgramAgent } from "@/worker/agents/outside/program-agent";
import type { RuntimeSetup } from "@/worker/agents/runtime";
import { readFileTool } from "@/worker/agents/tools/read-files";

const OWN_PROVIDER = "muster";

/** A list of what to allow, so that subagents, schedules and whatever a later release adds stay out. */
const ACTIONS: Record<BuiltinToolName, string[]> = {
  read_file: ["read", "skill"],
  list_files: ["glob"],
  search_files: ["grep"],
  web_fetch: ["webfetch"],
  write_file: ["edit"],
  edit_file: ["edit"],
  shell: ["shell"],
};

/** The last rule that matches decides, and a tool that is denied outright is not offered. */
export function permissionRules(agent: ProgramAgent, toolPrefix: string): object[] {
  const given = (Object.keys(ACTIONS) as BuiltinToolName[]).filter((name) => agent.hasTool(name));
  const allowed = new Set([...given.flatMap((name) => ACTIONS[name]), `${toolPrefix}*`]);
  for (const action of agent.host.job.withheldProgramTools ?? []) allowed.delete(action);
  if (agent.host.job.distrustsFolder) allowed.delete("read");
  const { artifacts } = agent.host.job.workspace;
  // Its star also crosses folders, but needs the slash that follows it.
  const stores = credentialGlobs(agent).map((glob) => glob.replace(/\*\*$/, "*"));
  const hidden = [...hiddenGlobs(agent.host.job.workspace), ...stores].flatMap((glob) => [
    ...new Set([glob, glob.replace(/^\*\*\//, "")].map((pattern) => pattern.replaceAll("**", "*"))),
  ]);
  // A narrower rule for a tool that is denied outright would have it offered again.
  const guarded = ["read", "edit"].filter((action) => allowed.has(action));
  return [
    { action: "*", resource: "*", effect: "deny" },
    { action: "external_directory", resource: "*", effect: "ask" },
    ...(artifacts ? [{ action: "external_directory", resource: `${artifacts}/*`, effect: "allow" }] : []),
    ...[...allowed].map((action) => ({ action, resource: "*", effect: "allow" })),
    ...hidden.flatMap((resource) => guarded.map((action) => ({ action, resource, effect: "deny" }))),
    ...stores.map((resource) => ({ action: "external_directory", resource, effect: "deny" })),
  ];
}

/** No setting keeps OpenCode's `read` from loading each AGENTS.md above the file, so Muster's stands in for it. */
export function withSafeReader(setup: RuntimeSetup): RuntimeSetup {
  const { distrustsFolder, toolNames, workspace } = setup.host.job;
  if (!distrustsFolder || toolNames?.includes(readFileTool.name) === false) return setup;
  return { ...setup, tools: [...setup.tools, readFileTool.bind({ platform: setup.platform, workspace })] };
}

export function modelReference({ model }: ProgramAgent): object | undefined {
  if (!model) return undefined;
  return {
    id: model.id,
    providerID: model.provider ? OWN_PROVIDER : model.providerName,
    variant: model.variant,
  };
}

/** Agents whose variables are the same can share a server. */
export async function serverVariables(agent: ProgramAgent): Promise<Variables> {
  const config = {
    shell: confinedShell(),
    // Muster has its own worktrees and diffs, and a formatter would run the project's code outside the sandbox.
    snapshots: false,
    formatter: false,
    lsp: false,
    warming: false,
    ...providerConfig(agent),
  };
  return {
    ...(await confinementVariables(agent.platform.env, agent.host.job.workspace)),
    // OpenCode fills in {env:…} and {file:…} before it parses, and a script can choose a model's name.
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config).replace(/\{(?=env:|file:)/g, "\\u007b"),
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    // It would send spans of its own to Muster's collector, with no promise of what they hold.
    OTEL_EXPORTER_OTLP_ENDPOINT: undefined,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: undefined,
    ...(agent.host.job.distrustsFolder && {
      OPENCODE_CONFIG_PROJECT_DISABLE: "1",
    }),
  };
}

function providerConfig({ model }: ProgramAgent): object {
  if (!model?.provider) return {};
  const { kind, url, key } = model.provider;
  const provider = {
    // Lends the limits and variants that OpenCode knows for that provider's models.
    canonical: kind === "compatible" ? undefined : kind,
    package: `@opencode/ai/providers/${kind === "compatible" ? "openai-compatible" : kind}`,
    settings: { baseURL: url, apiKey: key ?? "none", transport: "http" },
    models: { [model.id]: {} },
  };
  return { providers: { [OWN_PROVIDER]: provider } };
}

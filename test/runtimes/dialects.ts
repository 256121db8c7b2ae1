import fs from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { PROGRAMS } from "@/server/core/agents/runtimes";
import { MUSTER } from "@/test/support/cli";
import { callTool, type Respond, startModelServer } from "@/test/support/model-server";
import { setUpRuns } from "@/test/support/runs";
import { writeFiles } from "@/test/support/scratch";
import { CACHE, programFile } from "./install-programs";

export const KEY = "test-key-of-the-model";

const OFFLINE = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_TELEMETRY: "1",
  ...Object.fromEntries(
    ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "SHARE", "DEFAULT_PLUGINS"].map((it) => [
      `OPENCODE_DISABLE_${it}`,
      "1",
    ]),
  ),
};

export const CODEX_OFFLINE = `check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
features.apps = false
`;

const codexCommand = (cmd: string, more = {}) =>
  callTool("exec_command", { cmd, yield_time_ms: 30_000, ...more });

/** How a model asks each runtime for the same things. */
export const DIALECTS = {
  builtin: {
    model: "anthropic/claude-sonnet-4-6",
    read: (file: string) => callTool("read_file", { path: file }),
    write: (file: string, content: string) => callTool("write_file", { path: file, content }),
    shell: (command: string) => callTool("shell", { command }),
    ours: callTool,
  },
  claude: {
    model: "anthropic/claude-sonnet-4-6",
    read: (file: string) => callTool("Read", { file_path: file }),
    write: (file: string, content: string) => callTool("Write", { file_path: file, content }),
    writeOutside: (file: string, content: string) => callTool("Write", { file_path: file, content }),
    ownTool: "Glob",
    shell: (command: string) => callTool("Bash", { command }),
    ours: (name: string, input: unknown) => callTool(`mcp__muster__${name}`, input),
  },
  opencode: {
    model: "local/test-model",
    read: (file: string) => callTool("read", { path: file }),
    write: (file: string, content: string) => callTool("write", { path: file, content }),
    writeOutside: (file: string, content: string) => callTool("write", { path: file, content }),
    ownTool: "glob",
    shell: (command: string) => callTool("shell", { command }),
    ours: (name: string, input: unknown, request) =>
      callTool(request.toolNames.find((offered) => offered.endsWith(name)) ?? name, input),
  },
  codex: {
    model: "openai/gpt-5.2",
    read: (file: string) => codexCommand(`cat ${file}`),
    write: (file: string, content: string) => codexCommand(`printf %s '${content}' > ${file}`),
    writeOutside: (file: string, content: string) =>
      codexCommand(`printf %s '${content}' > ${file}`, {
        sandbox_permissions: "require_escalated",
        justification: "It is outside.",
      }),
    ownTool: "exec_command",
    shell: codexCommand,
    ours: (name: string, input: unknown) => ({ toolCalls: [{ name, input, namespace: "mcp__muster_host" }] }),
  },
};

/** Outside the temporary folder, which sandboxes replace or open, and in which Codex will not keep its helpers. */
export function cacheFolder(files: Record<string, string> = {}) {
  const folder = fs.mkdtempSync(path.join(CACHE, "scratch-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  writeFiles(folder, files);
  return folder;
}

/** A fresh home, the installed programs and their offline settings. No provider is set. */
export function programVariables(homeFiles: Record<string, string> = {}) {
  const files = Object.entries(PROGRAMS).map(([name, { setting }]) => [setting, programFile(name)]);
  return {
    ...OFFLINE,
    ...Object.fromEntries(files),
    HOME: cacheFolder({ ".codex/config.toml": CODEX_OFFLINE, ...homeFiles }),
  };
}

/** A project whose runs use `runtime`, with one loopback model behind every provider. */
export async function setUpRuntime(
  runtime: string,
  respond: Respond,
  { variables = {}, homeFiles = {}, setUp = setUpRuns, ...rest } = {},
) {
  const model = await startModelServer(respond);
  const providers = {
    ...model.variablesFor("anthropic", KEY),
    ...model.variablesFor("openai", KEY),
    ...model.variablesFor("google", KEY),
  };
  const local = { MUSTER_LOCAL_URL: model.url, MUSTER_LOCAL_KEY: KEY, MUSTER_MODEL: DIALECTS[runtime].model };
  const runs = await setUp({
    ...rest,
    variables: { ...programVariables(homeFiles), ...providers, ...local, ...variables },
  });
  return {
    ...runs,
    model,
    start: (body: string, options = {}) => runs.start(body, { runtime, ...options }),
    run: (body: string, options = {}) => runs.run(body, { runtime, ...options }),
  };
}

/** Adds `muster mcp` to the person's own configuration of a program, as Settings says to. `config` is more for OpenCode. */
export function connectToMuster(
  runtime: string,
  bench,
  { args: more = [], variables = {}, config = {} } = {},
) {
  const { HOME, MUSTER_HOME, MUSTER_MODEL, MUSTER_LOCAL_URL } = bench.variables;
  const env = { MUSTER_HOME, MUSTER_MODEL, MUSTER_LOCAL_URL, ...variables };
  const [command, ...args] = [process.execPath, MUSTER, "mcp", ...more];
  const toml = (entries: object) =>
    Object.entries(entries)
      .map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`)
      .join("");
  const files = {
    claude: { ".claude.json": JSON.stringify({ mcpServers: { muster: { command, args, env } } }) },
    opencode: {
      ".config/opencode/opencode.json": JSON.stringify({
        ...config,
        mcp: { servers: { muster: { type: "local", command: [command, ...args], environment: env } } },
      }),
    },
    codex: {
      ".codex/config.toml": `${CODEX_OFFLINE}[mcp_servers.muster]\n${toml({ command, args, required: true, startup_timeout_sec: 60, default_tools_approval_mode: "approve" })}[mcp_servers.muster.env]\n${toml(env)}`,
    },
  };
  writeFiles(HOME, files[runtime]);
}

/** Makes the scripted model OpenCode's own default. */
export const openCodeConfig = ({ model }) => ({
  model: "scripted/test-model",
  providers: {
    scripted: {
      package: "@opencode/ai/providers/openai-compatible",
      settings: { baseURL: model.url, apiKey: KEY },
      models: { "test-model": {} },
    },
  },
});

import type { RuntimeName } from "@/server/core/project-settings";
import type { ModelCatalog } from "@/server/models/catalog";
import type { Platform } from "@/server/platform/platform";
import type { AgentHost } from "./agent-host";
import type { AgentTool } from "./agent-job";

export interface RuntimeSetup {
  platform: Platform;
  models: ModelCatalog;
  /** Keeps the job, its conversation and its limits. A runtime reports all that it does here. */
  host: AgentHost;
  /** To offer beside the runtime's own: the job's extra tools, and `submit_answer` when there is a schema. */
  tools: AgentTool[];
}

/** One agent inside a runtime. The host judges its replies, so every runtime keeps the same rules. */
export interface RuntimeAgent {
  /**
   * Works on from the end of `host.conversation`, and gives the text of its final message, which must be whole.
   * Null once `host.signal` has aborted. A runtime that cannot go on calls `host.fail` or `host.end` first.
   */
  reply(): Promise<string | null>;
  /** Resolves when every command that the agent started has ended. */
  close?(): Promise<void>;
}

/** Null when the agent cannot start, after telling the host why. */
export type OpenAgent = (setup: RuntimeSetup) => Promise<RuntimeAgent | null>;

const RUNTIMES: Record<RuntimeName, () => Promise<OpenAgent>> = {
  builtin: async () => (await import("./builtin/builtin-agent")).openBuiltinAgent,
  claude: async () => (await import("./outside/claude/claude-session")).openClaudeAgent,
  codex: async () => (await import("./outside/codex/codex-session")).openCodexAgent,
  opencode: async () => (await import("./outside/opencode/opencode-session")).openOpenCodeAgent,
};

const loaded: Partial<Record<RuntimeName, Promise<OpenAgent>>> = {};

/** Loads a runtime's code at its first use. */
export function loadRuntime(name: RuntimeName): Promise<OpenAgent> {
  return (loaded[name] ??= RUNTIMES[name]());
}

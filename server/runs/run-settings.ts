import type { Access } from "@/server/core/agents/access";
import { fromStored } from "@/server/core/json";
import type { Grants, RuntimeName, WorktreeSetup } from "@/server/core/project-settings";
import type { RunOptions } from "@/server/core/runs/run-options";
import type { PinnedTask } from "./pinned-task";
import type { McpServerConfig } from "@/server/projects/mcp-config";

/** All that a run was approved with, besides its text, its args and its caps. Later settings change none of it. */
export interface RunSettings {
  model: string | null;
  /** Nobody chose `model`: it is Muster's default, which an outside runtime may replace with its own. */
  isModelDefault?: boolean;
  phaseModels: Record<string, string>;
  runtime: RuntimeName;
  access: Access;
  concurrency: number;
  idleTimeoutMs: number;
  deadlineMs: number;
  maxTurns: number;
  tokenBudget: number | null;
  /** Where the script was read from, which also decides its style. */
  scriptPath: string | null;
  /** That file held other text when the run was proposed, as it does for a run from the editor. */
  wasUnsaved?: boolean;
  /** The host that has its files, or null when any worker can get them. */
  host: string | null;
  /** Where agents work, when that is not the project's own folder. */
  directory: string | null;
  checkout: { commit: string; branch: string | null; hasUncommittedChanges: boolean } | null;
  grants: Grants;
  worktree: WorktreeSetup;
  mcpServers: McpServerConfig[];
  /** What could not be used of .mcp.json. */
  mcpWarnings?: string[];
  /** Nobody watches it, as with scheduled work, so permission requests are denied at once. */
  isUnattended?: boolean;
  /** Set when the run is one step of a workflow.md, and no script of the user's. */
  task?: PinnedTask;
  /** A cost cap on the sum of all runs that have one of these parents. */
  sharedCap?: { parentIds: string[]; maxCostUsd: number };
}

export function settingsOf(run: { settingsJson: string }): RunSettings {
  return fromStored<RunSettings>(run.settingsJson);
}

interface Choices {
  settingsJson: string;
  maxAgents: number;
  maxCostUsd: number | null;
}

/** The columns of a run after someone's choices. `phaseModels`, when given, replaces the whole map. */
export function withOptions(run: Choices, options: RunOptions): Choices {
  const { maxAgents = run.maxAgents, maxCostUsd = run.maxCostUsd, ...rest } = options;
  const chosen = Object.entries<unknown>(rest).filter(([, value]) => value !== undefined);
  if (options.model !== undefined) chosen.push(["isModelDefault", false]);
  return {
    settingsJson: JSON.stringify({ ...settingsOf(run), ...Object.fromEntries(chosen) }),
    maxAgents,
    maxCostUsd,
  };
}

import type { RuntimeName } from "@/server/core/project-settings";

/** A coding agent that is installed apart from Muster. */
export type OutsideRuntime = Exclude<RuntimeName, "builtin">;

interface Program {
  label: string;
  /** The setting that names the program's file, for one that is not on PATH. */
  setting: string;
  /** The oldest release whose protocol the contract suite has checked. */
  minVersion: string;
  npmPackage: string;
  signIn: string;
}

export const PROGRAMS: Record<OutsideRuntime, Program> = {
  claude: {
    label: "Claude Code",
    setting: "MUSTER_CLAUDE_PATH",
    minVersion: "2.1.358",
    npmPackage: "@anthropic-ai/claude-code",
    signIn: "claude auth login",
  },
  opencode: {
    label: "OpenCode",
    setting: "MUSTER_OPENCODE_PATH",
    minVersion: "2.2.5",
    npmPackage: "@opencode/cli",
    signIn: "opencode auth login",
  },
  codex: {
    label: "Codex",
    setting: "MUSTER_CODEX_PATH",
    minVersion: "0.177.3",
    npmPackage: "@openai/codex",
    signIn: "codex login",
  },
};

export const OUTSIDE_RUNTIMES = Object.keys(PROGRAMS) as OutsideRuntime[];

export function runtimeLabel(runtime: RuntimeName): string {
  return runtime === "builtin" ? "Built-in agent" : PROGRAMS[runtime].label;
}

/** How the reason of a wait begins while a permission request is open. */
export const PERMISSION_WAIT = "permission to use";

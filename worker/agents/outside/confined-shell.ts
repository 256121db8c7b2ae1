import { sandboxArguments } from "@/server/platform/command-sandbox";
import type { Environment } from "@/server/platform/environment";
import { packagePath } from "@/server/platform/package-root";
import { TAG_VARIABLE } from "@/server/platform/process-table.mjs";
import { SHELL } from "@/server/platform/process-tree";
import type { Workspace } from "@/worker/agents/agent-job";
import { sandboxOf, variablesIn } from "@/worker/agents/workspace-commands";

/** A program that is given this as its shell runs commands as the built-in agent does: sandboxed, without keys. */
export function confinedShell(): string {
  return packagePath("worker", "agents", "outside", "shell", "bash");
}

/** What that shell must find in its environment. `flags` go before the arguments that the program gives it. */
export async function confinementVariables(
  env: Environment,
  workspace: Workspace,
  flags: string[] = [],
): Promise<Record<string, string>> {
  const variables = Object.entries(variablesIn(env, workspace)).map((entry) => entry.join("="));
  const sandbox = await sandboxArguments(env, { ...workspace, grants: await sandboxOf(workspace) });
  // The program chooses each command's folder, which the sandbox would otherwise reset.
  const words = sandbox.map((word, index) => (sandbox[index - 1] === "--chdir" ? '"$PWD"' : quote(word)));
  const start = ["/usr/bin/env -i", `${TAG_VARIABLE}="$${TAG_VARIABLE}"`, ...variables.map(quote)];
  return { AGENT_CONFINEMENT: [...start, ...words, SHELL, ...flags].join(" ") };
}

function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

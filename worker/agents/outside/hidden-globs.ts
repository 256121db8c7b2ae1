import type { Workspace } from "@/worker/agents/agent-job";

/** What is hidden from an agent, as globs from its folder, for a program's own permission rules. */
export function hiddenGlobs({ hidden }: Workspace): string[] {
  return [...(hidden?.paths ?? []), ...(hidden?.globs ?? [])].flatMap((glob) => [glob, `${glob}/**`]);
}

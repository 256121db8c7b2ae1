import path from "node:path";
import { hiddenCredentials } from "@/server/platform/credential-stores";
import { isInside } from "@/server/platform/paths";
import type { Workspace } from "@/worker/agents/agent-job";
import type { ProgramAgent } from "./program-agent";

/** What is hidden from an agent, as globs from its folder, for a program's own permission rules. */
export function hiddenGlobs({ hidden }: Workspace): string[] {
  return [...(hidden?.paths ?? []), ...(hidden?.globs ?? [])].flatMap((glob) => [glob, `${glob}/**`]);
}

/** The same for credential stores, as full paths. One that lies in its folder is also named from there. */
export function credentialGlobs({ platform, host }: ProgramAgent): string[] {
  const { directory, grants } = host.job.workspace;
  return hiddenCredentials(platform.env, grants, directory)
    .flatMap((store) => [store, ...(isInside(directory, store) ? [path.relative(directory, store)] : [])])
    .flatMap((store) => [store, `${store}/**`]);
}

/** Where the folder MUSTER_ARTIFACTS is while a run works. */
import { realpathSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { DAY_MS } from "@/server/core/time";
import type { Environment } from "@/server/platform/environment";
import { entryAt, readFolder } from "@/server/platform/paths";
import type { Platform } from "@/server/platform/platform";

/** Longer than any timeout of a trial. */
const ABANDONED_AFTER_MS = 8 * DAY_MS;

/** `owner` is a trial, or else the id of a run that only looks at artifacts. */
export function artifactFolder(
  env: Environment,
  owner: { measurementId: string; index: number } | string,
): string {
  const name = typeof owner === "string" ? owner : `${owner.measurementId}-${owner.index}`;
  return path.join(parentFolder(env), name);
}

/** A command can leave what cannot be removed, and that must not fail its trial. */
export async function removeArtifactFolder(folder: string): Promise<void> {
  await fs.rm(folder, { recursive: true, force: true }).catch(() => undefined);
}

/** For the trials that a Stop cut short. */
export async function removeArtifactFoldersOf(env: Environment, measurementIds: string[]): Promise<void> {
  for (const name of await readFolder(parentFolder(env))) {
    if (measurementIds.some((id) => name.startsWith(`${id}-`)))
      await removeArtifactFolder(path.join(parentFolder(env), name));
  }
}

/** For what a crash left on a host that never had the job again. */
export async function sweepArtifactFolders({ env }: Platform): Promise<void> {
  for (const name of await readFolder(parentFolder(env))) {
    const folder = path.join(parentFolder(env), name);
    const entry = await entryAt(folder);
    if (entry && Date.now() - entry.mtimeMs > ABANDONED_AFTER_MS) await removeArtifactFolder(folder);
  }
}

/** Without symlinks, as the sandbox and the file tools compare paths. */
function parentFolder({ home }: Environment): string {
  return path.join(realpathSync(home), "artifacts");
}

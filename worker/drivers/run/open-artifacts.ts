import fs from "node:fs/promises";
import path from "node:path";
import { errorMessage, MusterError } from "@/server/core/errors";
import { inputCopyName } from "@/server/core/measurements/artifact-view";
import { readArtifact } from "@/server/measurements/artifacts";
import { entryAt, isInside } from "@/server/platform/paths";
import type { Platform } from "@/server/platform/platform";
import { artifactFolder, removeArtifactFolder } from "@/worker/drivers/shared/artifact-folders";
import type { DriveState } from "./drive-state";

type Owner = Pick<DriveState, "platform" | "run" | "settings">;

/** Undefined for a run that has no artifacts. */
export function artifactsFolderOf({ platform, run, settings: { artifacts } }: Owner): string | undefined {
  return artifacts && artifactFolder(platform.env, artifacts.keptBy ?? run.id);
}

/** A folder that this host does not have yet starts with what is stored. */
export async function openArtifacts(owner: Owner & { directory: string }): Promise<void> {
  const folder = artifactsFolderOf(owner);
  if (!folder || !owner.settings.artifacts || (await entryAt(folder))) return;
  const { keptBy, copies, inputs = [] } = owner.settings.artifacts;
  // It gets its name only when it is whole, so that a crash cannot leave half of it in use.
  const draft = `${folder}-draft`;
  await removeArtifactFolder(draft);
  await fs.mkdir(draft, { recursive: true });
  for (const input of inputs)
    await copyInput(owner.directory, input, path.join(draft, inputCopyName(input, inputs)));
  for (const copy of [...(keptBy ? [{ ...keptBy, folder: "" }] : []), ...copies])
    await restore(owner.platform, copy, path.join(draft, copy.folder));
  await fs.rename(draft, folder);
}

async function restore(
  { db }: Platform,
  { measurementId, index }: { measurementId: string; index: number },
  folder: string,
): Promise<void> {
  const where = { measurementId, trialIndex: index };
  for (const { name } of await db.artifact.findMany({ where, select: { name: true } })) {
    const file = path.join(folder, name);
    await fs.mkdir(path.dirname(file), { recursive: true });
    await fs.writeFile(file, (await readArtifact(db, { measurementId, index, name })) ?? "");
  }
}

async function copyInput(directory: string, input: string, copy: string): Promise<void> {
  try {
    const real = await fs.realpath(path.resolve(directory, input));
    if (!isInside(await fs.realpath(directory), real)) throw new Error("it lies outside the project");
    await fs.cp(real, copy, { recursive: true });
  } catch (error) {
    throw new MusterError("not-found", `The input file ${input} cannot be used: ${errorMessage(error)}`);
  }
}

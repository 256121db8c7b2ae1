import { randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { errorMessage, MusterError } from "@/server/core/errors";
import { entryAt } from "@/server/platform/paths";

export const SAVE_FOLDER = path.join(".openchamber", "workflows");

/** File systems allow 255 bytes, and a character takes up to four. */
const MAX_STEM_CHARACTERS = 60;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/i;

/** Where a workflow of this name is saved, from the project's root. Every system can check the file out. */
export function savePathFor(name: string): string {
  const safe = name.replace(/[\\/:*?"<>|\p{C}]+/gu, "-").replace(/^[-.\s]+/, "");
  const stem = Array.from(safe)
    .slice(0, MAX_STEM_CHARACTERS)
    .join("")
    .replace(/[-.\s]+$/, "");
  return path.join(SAVE_FOLDER, `${stem.replace(WINDOWS_DEVICE, "$1-workflow") || "workflow"}.js`);
}

/** A repository can hold links to anywhere, so nothing is saved through one. */
export async function refuseLinks(directory: string, file: string): Promise<void> {
  let walked = "";
  for (const part of file.split(path.sep)) {
    walked = path.join(walked, part);
    if (!(await entryAt(path.join(directory, walked)))?.isSymbolicLink()) continue;
    throw new MusterError(
      "invalid-input",
      `${walked} is a symbolic link, and a workflow is never saved through one. Replace it with a real folder or file.`,
    );
  }
}

/** A reader sees the old text or the new, never a part. The file keeps its mode. */
export async function writeWorkflowFile(directory: string, file: string, text: string): Promise<void> {
  const target = path.join(directory, file);
  const partial = path.join(path.dirname(target), `.${randomUUID()}.tmp`);
  try {
    await fs.mkdir(path.dirname(target), { recursive: true });
    await fs.writeFile(partial, text, { flag: "wx" });
    const before = await entryAt(target);
    if (before) await fs.chmod(partial, before.mode);
    await fs.rename(partial, target);
  } catch (error) {
    await fs.rm(partial, { force: true }).catch(() => undefined);
    throw new MusterError("unavailable", `${file} cannot be written: ${errorMessage(error)}`);
  }
}

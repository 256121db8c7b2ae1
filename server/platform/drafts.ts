import fs from "node:fs/promises";
import path from "node:path";
import type { Environment } from "./environment";
import { withLock } from "./file-lock";
import { newId } from "./ids";
import { readFolder, unlessMissing } from "./paths";

/**
 * Gives `write` a name for a draft beside `file`, and notes it until `write` has ended, so that a draft which a
 * kill leaves behind can be found. The caller holds the lock on `file`.
 */
export async function withDraft(
  env: Environment,
  file: string,
  write: (draftName: string) => Promise<void>,
): Promise<void> {
  const id = newId("draft");
  const note = path.join(noteFolder(env), id);
  await fs.mkdir(noteFolder(env), { recursive: true });
  // A link is made in one step, so no reader finds half a note.
  await fs.symlink(file, note);
  try {
    await write(`.${id}`);
  } finally {
    await fs.rm(note, { force: true });
  }
}

/** Removes the drafts of writers that were killed. One that is still being written is waited for. */
export async function removeLeftDrafts(env: Environment): Promise<void> {
  for (const id of await readFolder(noteFolder(env))) {
    const note = path.join(noteFolder(env), id);
    const file = id.startsWith("draft") ? await unlessMissing(fs.readlink(note)) : null;
    if (file === null) continue;
    await withLock(env, file, async () => {
      await fs.rm(path.join(path.dirname(file), `.${id}`), { force: true });
      await fs.rm(note, { force: true });
      // A draft that cannot be removed keeps its note, and must not fail another job.
    }).catch(() => undefined);
  }
}

function noteFolder(env: Environment): string {
  return path.join(env.home, "drafts");
}

import type { Stats } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { EDIT_FILE, MAX_FILE_BYTES, WRITE_FILE } from "@/server/core/agents/tool-declarations";
import { MusterError } from "@/server/core/errors";
import { count } from "@/server/core/text/text";
import { withDraft } from "@/server/platform/drafts";
import { withLock } from "@/server/platform/file-lock";
import { defineTool, type ToolScope } from "./define-tool";
import { editBytes, rewriteBytes } from "./file-encoding";
import {
  insideFolder,
  openFile,
  resolveWritablePath,
  type WorkspacePath,
} from "@/server/projects/files/workspace-paths";

interface ExistingFile {
  entry: Stats;
  /** Null when it is too large. */
  bytes: Buffer | null;
}

export const writeFileTool = defineTool({
  ...WRITE_FILE,
  run: ({ path: given, content }, scope) =>
    changeFile(scope, given, (existing) => {
      const { bytes, note } = rewriteBytes(existing?.bytes ?? Buffer.alloc(0), content, given);
      return { bytes, summary: `${existing ? "Replaced" : "Created"} ${given}.${note}` };
    }),
});

export const editFileTool = defineTool({
  ...EDIT_FILE,
  run: (
    { path: given, old_string: oldText, new_string: newText, replace_all: isEverywhere = false },
    scope,
  ) =>
    changeFile(scope, given, (existing) => {
      if (!existing)
        throw new MusterError("not-found", `${given} does not exist. Create it with write_file.`);
      if (!existing.bytes) throw new MusterError("too-large", `${given} cannot be edited: it is over 16 MB.`);
      const { bytes, places } = editBytes(existing.bytes, { oldText, newText, isEverywhere }, given);
      return { bytes, summary: `Edited ${given} in ${count(places, "place")}.` };
    }),
});

/** Reads and writes under one lock, so that two agents' edits of a file both arrive. */
async function changeFile(
  scope: ToolScope,
  given: string,
  change: (existing: ExistingFile | null) => { bytes: Buffer; summary: string },
): Promise<string> {
  const target = await resolveWritablePath(scope, given);
  return withLock(scope.platform.env, target.real, async () => {
    const existing = await readExisting(target);
    const { bytes, summary } = change(existing);
    await withDraft(scope.platform.env, target.real, (draftName) =>
      replaceFile(target.real, draftName, bytes, existing?.entry),
    );
    return summary;
  });
}

async function readExisting(target: WorkspacePath): Promise<ExistingFile | null> {
  const handle = await openFile(target);
  if (!handle) return null;
  try {
    const entry = await handle.stat();
    const bytes = entry.size <= MAX_FILE_BYTES ? await handle.readFile() : null;
    return { entry, bytes };
  } finally {
    await handle.close();
  }
}

/** Not write-file-atomic, which resolves the path anew and so would follow a symlink planted since the check. */
async function replaceFile(
  file: string,
  draftName: string,
  bytes: Buffer,
  previous: Stats | undefined,
): Promise<void> {
  await fs.mkdir(path.dirname(file), { recursive: true });
  await insideFolder(path.dirname(file), async (folder) => {
    const draft = path.join(folder, draftName);
    const handle = await fs.open(draft, "wx", previous?.mode);
    try {
      await handle.writeFile(bytes);
      if (previous) {
        // Only root may give a file away.
        await handle.chown(previous.uid, previous.gid).catch(() => undefined);
        await handle.chmod(previous.mode);
      }
      await handle.sync();
      await fs.rename(draft, path.join(folder, path.basename(file)));
    } finally {
      await handle.close();
      await fs.rm(draft, { force: true });
    }
  });
}

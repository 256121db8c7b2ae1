import { isUtf8 } from "node:buffer";
import type { Stats } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { EDIT_FILE, MAX_FILE_BYTES, WRITE_FILE } from "@/server/core/agents/tool-declarations";
import { MusterError } from "@/server/core/errors";
import { count } from "@/server/core/text/text";
import { withLock } from "@/server/platform/file-lock";
import { newId } from "@/server/platform/ids";
import { defineTool, type ToolScope } from "./define-tool";
import { applyEdit, inStyleOf } from "./text-edits";
import { insideFolder, openFile, resolveWritablePath, type WorkspacePath } from "./workspace-paths";

interface ExistingFile {
  entry: Stats;
  /** Null when it is too large, or is not UTF-8 and so would not survive being decoded. */
  text: string | null;
}

export const writeFileTool = defineTool({
  ...WRITE_FILE,
  run: ({ path: given, content }, scope) =>
    changeFile(scope, given, (existing) => ({
      text: inStyleOf(existing?.text ?? "", content),
      summary: `${existing ? "Replaced" : "Created"} ${given}.`,
    })),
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
      if (existing.text === null) {
        throw new MusterError(
          "invalid-input",
          `${given} cannot be edited: it is not UTF-8, or is over 16 MB.`,
        );
      }
      const { text, places } = applyEdit(existing.text, { oldText, newText, isEverywhere });
      return { text, summary: `Edited ${given} in ${count(places, "place")}.` };
    }),
});

/** Reads and writes under one lock, so that two agents' edits of a file both arrive. */
async function changeFile(
  scope: ToolScope,
  given: string,
  change: (existing: ExistingFile | null) => { text: string; summary: string },
): Promise<string> {
  const target = await resolveWritablePath(scope, given);
  return withLock(scope.platform.env, target.real, async () => {
    const existing = await readExisting(target);
    const { text, summary } = change(existing);
    await replaceFile(target.real, text, existing?.entry);
    return summary;
  });
}

async function readExisting(target: WorkspacePath): Promise<ExistingFile | null> {
  const handle = await openFile(target);
  if (!handle) return null;
  try {
    const entry = await handle.stat();
    const bytes = entry.size <= MAX_FILE_BYTES ? await handle.readFile() : null;
    return { entry, text: bytes && isUtf8(bytes) ? bytes.toString("utf8") : null };
  } finally {
    await handle.close();
  }
}

/** Not write-file-atomic, which resolves the path anew and so would follow a symlink planted since the check. */
async function replaceFile(file: string, text: string, previous: Stats | undefined): Promise<void> {
  await fs.mkdir(path.dirname(file), { recursive: true });
  await insideFolder(path.dirname(file), async (folder) => {
    const draft = path.join(folder, `.${newId("draft")}`);
    const handle = await fs.open(draft, "wx", previous?.mode);
    try {
      await handle.writeFile(text);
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

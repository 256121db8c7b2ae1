import { isUtf8 } from "node:buffer";
import type { Stats } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { count } from "@/server/core/text/text";
import { withLock } from "@/server/platform/file-lock";
import { newId } from "@/server/platform/ids";
import { defineTool, type ToolScope } from "./define-tool";
import { applyEdit, inStyleOf } from "./text-edits";
import {
  insideFolder,
  openFile,
  pathSchema,
  resolveWritablePath,
  type WorkspacePath,
} from "./workspace-paths";

const MAX_FILE_BYTES = 16 * 1024 * 1024;

const filePath = pathSchema.describe("The file, relative to the project folder.");
const fileText = z.string().refine((text) => text.length <= MAX_FILE_BYTES, "It can be at most 16 MB.");

interface ExistingFile {
  entry: Stats;
  /** Null when it is too large, or is not UTF-8 and so would not survive being decoded. */
  text: string | null;
}

export const writeFileTool = defineTool({
  name: "write_file",
  needs: "edit",
  description:
    "Create a file, or replace all of its content. Missing folders are created, and an existing file keeps its mode and line endings. To change part of a file use edit_file, which cannot undo another agent's edits.",
  input: z.object({ path: filePath, content: fileText.describe("The whole content of the file.") }),
  run: ({ path: given, content }, scope) =>
    changeFile(scope, given, (existing) => ({
      text: inStyleOf(existing?.text ?? "", content),
      summary: `${existing ? "Replaced" : "Created"} ${given}.`,
    })),
});

export const editFileTool = defineTool({
  name: "edit_file",
  needs: "edit",
  description:
    "Replace exact text in an existing file. Read the file first, and copy old_string with its indentation and without line numbers. It must occur exactly once, unless replace_all is set.",
  input: z.object({
    path: filePath,
    old_string: fileText
      .min(1, "It is empty. To create a file, use write_file.")
      .describe("The text to find."),
    new_string: fileText.describe("What takes its place. Empty deletes it."),
    replace_all: z.boolean().optional().describe("Replace every occurrence."),
  }),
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

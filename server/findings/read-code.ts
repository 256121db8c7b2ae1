import type { CodeLines, Reported } from "@/server/core/findings/finding";
import { contentHash } from "@/server/core/runs/replay-key";
import { normalizeFileText, truncate } from "@/server/core/text/text";
import { decodeText } from "@/server/platform/decode-text.mjs";
import { entryAt } from "@/server/platform/paths";
import type { SecretMask } from "@/server/platform/secret-mask";
import { type FileScope, openFile, resolvePath } from "@/server/projects/files/workspace-paths";

const MAX_FILE_BYTES = 4 * 1024 * 1024;
const LINES_AROUND = 3;
const MAX_LINES = 20;
const MAX_LINE_LENGTH = 240;

export interface CodeAt {
  anchor: string | null;
  code: CodeLines;
}

/** The code that each finding points at. A model names the paths, so they reach only what its file tools do. */
export async function readCode(
  scope: FileScope,
  findings: Reported[],
  mask: SecretMask,
): Promise<Map<Reported, CodeAt>> {
  const byFile = new Map<string, Reported[]>();
  for (const finding of findings.filter(({ line }) => line !== null)) {
    const ofFile = byFile.get(finding.file) ?? [];
    byFile.set(finding.file, ofFile);
    ofFile.push(finding);
  }
  const found = new Map<Reported, CodeAt>();
  for (const [file, ofFile] of byFile) {
    const text = await readText(scope, file).catch(() => null);
    const lines = text === null ? [] : mask.text(text).replace(/\n$/, "").split("\n");
    for (const finding of ofFile) {
      const line = finding.line ?? 0;
      const own = lines[line - 1]?.replace(/\s+/g, "");
      if (own === undefined) continue;
      const firstLine = Math.max(1, line - LINES_AROUND);
      const lastLine = Math.min((finding.endLine ?? line) + LINES_AROUND, firstLine + MAX_LINES - 1);
      const shown = lines.slice(firstLine - 1, lastLine).map((each) => truncate(each, MAX_LINE_LENGTH));
      // A blank line or a lone bracket says nothing about which code it is.
      const anchor = /[\p{L}\p{N}]/u.test(own) ? contentHash(own).slice(0, 12) : null;
      found.set(finding, { anchor, code: { firstLine, lines: shown } });
    }
  }
  return found;
}

export async function findGoneFiles(scope: FileScope, files: string[]): Promise<Set<string>> {
  const gone = new Set<string>();
  for (const file of new Set(files)) {
    const entry = resolvePath(scope, file).then(({ real }) => entryAt(real));
    if (!(await entry.catch(() => true))) gone.add(file);
  }
  return gone;
}

async function readText(scope: FileScope, file: string): Promise<string | null> {
  const handle = await openFile(await resolvePath(scope, file));
  if (!handle) return null;
  try {
    if ((await handle.stat()).size > MAX_FILE_BYTES) return null;
    const text = decodeText(await handle.readFile());
    return text.includes("\0") ? null : normalizeFileText(text);
  } finally {
    await handle.close();
  }
}

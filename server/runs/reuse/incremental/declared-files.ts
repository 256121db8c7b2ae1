import { createHash } from "node:crypto";
import picomatch from "picomatch";
import { contentHash } from "@/server/core/runs/replay-key";
import { entryAt } from "@/server/platform/paths";
import { allFiles } from "@/server/projects/files/find-files";
import { type FileScope, openFile, resolvePath } from "@/server/projects/files/workspace-paths";
import type { Declared } from "./seen";

const MAX_KEPT_FILES = 200;

/** The files that `cache.files` names, as they are now. It throws for one that a file tool would refuse. */
export async function readDeclared(
  scope: FileScope,
  globs: string[],
  signal: AbortSignal,
  onUnmatched?: (glob: string) => void,
): Promise<Declared> {
  const without = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const names = new Set<string>();
  for (const glob of globs.filter((each) => !each.startsWith("!"))) {
    const found = await filesOf(scope, glob, without, signal);
    if (found.length === 0) onUnmatched?.(glob);
    for (const name of found) names.add(name);
  }
  const files: [string, string][] = [];
  for (const name of [...names].sort()) files.push([name, await hashFile(scope, name, signal)]);
  return { globs, hash: contentHash(files), files: files.length > MAX_KEPT_FILES ? null : files };
}

/** A sentence on the first difference, or null when there is none. */
export function declaredChange(before: Declared, now: Declared): string | null {
  if (before.hash === now.hash) return null;
  if (!before.files || !now.files) return `One of the files in ${now.globs.join(", ")} changed.`;
  const hashes = new Map(before.files);
  const [changed] = now.files.find(([name, hash]) => hashes.get(name) !== hash) ?? [];
  if (changed !== undefined) return `${changed} ${hashes.has(changed) ? "changed" : "is new"}.`;
  for (const [name] of now.files) hashes.delete(name);
  return `${[...hashes.keys()][0] ?? "A file"} is gone.`;
}

async function filesOf(
  scope: FileScope,
  glob: string,
  without: string[],
  signal: AbortSignal,
): Promise<string[]> {
  const options = { keepsIgnored: true, without };
  // A real name such as app/(shop)/[id].tsx is no pattern.
  const entry = await entryAt((await resolvePath(scope, glob)).real);
  if (entry) return entry.isDirectory() ? allFiles(scope, { path: glob, ...options }, signal) : [glob];
  const { base, glob: rest, isGlob } = picomatch.scan(glob, { unescape: true });
  if (!isGlob) return [];
  // Without a slash, the pattern would match at any depth.
  return allFiles(scope, { path: base, glob: `./${rest}`, ...options }, signal);
}

async function hashFile(scope: FileScope, name: string, signal: AbortSignal): Promise<string> {
  const handle = await openFile(await resolvePath(scope, name));
  if (!handle) return "";
  try {
    const isExecutable = ((await handle.stat()).mode & 0o100) !== 0;
    const hash = createHash("sha256").update(isExecutable ? "x" : "-");
    for await (const bytes of handle.createReadStream({ autoClose: false, signal }))
      hash.update(bytes as Buffer);
    return hash.digest("base64url").slice(0, 27);
  } finally {
    await handle.close();
  }
}

import { once } from "node:events";
import type { z } from "zod";
import {
  type LIST_FILES,
  MAX_OUTPUT_LENGTH,
  type SEARCH_FILES,
} from "@/server/core/agents/tool-declarations";
import { errorMessage, MusterError, systemCode } from "@/server/core/errors";
import { count } from "@/server/core/text/text";
import { entryAt } from "@/server/platform/paths";
import { findCandidates } from "./find-candidates";
import type { HiddenFiles } from "./hidden-files";
import { keepThread, takeThread } from "./idle-threads";
import { type FileScope, missingFile, resolvePath } from "./workspace-paths";

const TIMEOUT_MS = 60_000;

export interface FindRequest {
  root: string;
  start: string;
  dataFolder: string;
  hidden: HiddenFiles | undefined;
  glob: string | undefined;
  /** Without one, the files themselves are the results. */
  search: RegExp | undefined;
  /** The only files worth searching, by their paths from `start`. */
  candidates?: string[] | null;
  offset: number;
  maxLength: number;
  /** Also finds what .gitignore names. */
  keepsIgnored?: boolean;
  /** Globs, from the root, of files to leave out. */
  without?: string[];
  /** Follows each path with a NUL and a stamp that differs after any write. */
  withStamps?: boolean;
}

export interface FindReply {
  lines: string[];
  hasMore: boolean;
  skippedFiles: number;
}

export function listFiles(
  scope: FileScope,
  { pattern, ...where }: z.output<typeof LIST_FILES.input>,
  signal: AbortSignal,
): Promise<string> {
  return find(scope, { ...where, glob: pattern }, signal);
}

export async function searchFiles(
  scope: FileScope,
  { pattern, ignore_case: ignoresCase = false, ...where }: z.output<typeof SEARCH_FILES.input>,
  signal: AbortSignal,
): Promise<string> {
  return find(scope, { ...where, search: compile(pattern, ignoresCase) }, signal);
}

/** A whole listing, for Muster's own use. It is empty when there is nothing at `path`. */
export async function allFiles(
  scope: FileScope,
  {
    path,
    glob,
    ...options
  }: { path: string; glob?: string } & Pick<FindRequest, "keepsIgnored" | "without" | "withStamps">,
  signal: AbortSignal,
): Promise<string[]> {
  const { root, real: start, dataFolder, hidden } = await resolvePath(scope, path);
  if (!(await entryAt(start))) return [];
  const whole = { search: undefined, offset: 0, maxLength: Infinity };
  return (await askThread({ root, start, dataFolder, hidden, glob, ...whole, ...options }, signal)).lines;
}

function compile(pattern: string, ignoresCase: boolean): RegExp {
  // Models know this prefix from ripgrep.
  const source = pattern.replace(/^\(\?i\)/, "");
  try {
    return new RegExp(source, ignoresCase || source !== pattern ? "i" : "");
  } catch (error) {
    const fix = "Put a backslash before ( ) [ ] { } . * + ? to find the character itself.";
    throw new MusterError("invalid-input", `${errorMessage(error)}. ${fix}`);
  }
}

async function find(
  scope: FileScope,
  query: { path?: string; offset?: number; glob?: string; search?: RegExp },
  signal: AbortSignal,
): Promise<string> {
  const { offset = 0, glob, search } = query;
  const target = await resolvePath(scope, query.path ?? ".");
  const entry = await entryAt(target.real);
  if (!entry) throw missingFile(target);
  const { root, real: start, dataFolder, hidden } = target;
  const request = { root, start, dataFolder, hidden, glob, search, offset, maxLength: MAX_OUTPUT_LENGTH };
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const candidates =
    search && entry.isDirectory()
      ? await findCandidates(start, search, AbortSignal.any([signal, timeout]))
      : null;
  if (candidates?.length === 0) return "No matches.";
  const { lines, hasMore, skippedFiles } = await askThread({ ...request, candidates }, signal, timeout);
  return [
    ...(lines.length > 0
      ? lines.map((line) => target.prefix + line)
      : [search ? "No matches." : "No files."]),
    ...(hasMore
      ? [`[There are more. Narrow the query, or go on with offset ${offset + lines.length}.]`]
      : []),
    ...(skippedFiles > 0 ? [`[Not searched: ${count(skippedFiles, "file")} over 16 MB.]`] : []),
  ].join("\n");
}

async function askThread(
  request: FindRequest,
  signal: AbortSignal,
  timeout = AbortSignal.timeout(TIMEOUT_MS),
): Promise<FindReply> {
  const thread = takeThread();
  try {
    const replied = once(thread, "message", { signal: AbortSignal.any([signal, timeout]) });
    thread.postMessage(request);
    const [reply] = (await replied) as [FindReply];
    keepThread(thread);
    return reply;
  } catch (error) {
    await thread.terminate();
    if (!timeout.aborted && systemCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new MusterError(
      "too-large",
      "The search took too long and was stopped. Narrow the path, or simplify the pattern: nested repeats such as (a+)+ are very slow.",
    );
  }
}

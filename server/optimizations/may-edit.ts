/** The globs to which a person confines a fixer. */
import path from "node:path";
import picomatch from "picomatch";
import { MusterError } from "@/server/core/errors";

/** Gives each glob from the project's root, as git names files. */
export function readMayEdit(directory: string, globs: string[]): string[] {
  const read = globs.map((given) => {
    const [, not = "", glob = ""] = /^(!?)(.*)$/s.exec(given.trim()) ?? [];
    const relative = path.relative(directory, path.resolve(directory, glob));
    if (glob !== "" && relative !== ".." && !relative.startsWith("../")) return not + (relative || "**");
    throw new MusterError(
      "invalid-input",
      `A fixer edits only the project's files, and ${JSON.stringify(given)} names none. Write a glob from the project's root, such as "prompts/**".`,
    );
  });
  return read.length > 0 && read.every(isExclusion) ? ["**", ...read] : read;
}

/** A folder stands for all that it holds, and a glob that starts with ! takes files away. No globs allow any file. */
export function mayEditMatcher(globs: readonly string[]): (file: string) => boolean {
  if (globs.length === 0) return () => true;
  const isIncluded = matcherOf(globs.filter((glob) => !isExclusion(glob)));
  const isExcluded = matcherOf(globs.filter(isExclusion).map((glob) => glob.slice(1)));
  return (file) => isIncluded(file) && !isExcluded(file);
}

/** Like `mayEditMatcher`, for the globs that name a file or a folder. `**` says nothing about any one file. */
export function namedMatcher(globs: readonly string[]): (file: string) => boolean {
  return matcherOf(globs.filter((glob) => !isExclusion(glob) && picomatch.scan(glob).base !== ""));
}

function matcherOf(globs: string[]): (file: string) => boolean {
  const isMatch = picomatch([...globs, ...globs.map((glob) => `${glob}/**`)], { dot: true });
  // A name such as app/[id] is not meant as a glob.
  return (file) => isMatch(file) || globs.some((glob) => file === glob || file.startsWith(`${glob}/`));
}

function isExclusion(glob: string): boolean {
  return glob.startsWith("!");
}

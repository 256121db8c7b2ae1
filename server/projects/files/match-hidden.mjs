import path from "node:path";
import picomatch from "picomatch";

/**
 * Tells whether a file is hidden, or lies in a folder that is.
 * @param {string} root
 * @param {import("./hidden-files").HiddenFiles | undefined} hidden Its paths are absolute, with no symlink in them.
 * @returns {(real: string) => boolean}
 */
export function hiddenMatcher(root, hidden) {
  if (!hidden) return () => false;
  const globs = hidden.globs.flatMap((glob) => [glob, `${glob}/**`]);
  const isMatch = picomatch(globs, { dot: true, nocase: true });
  return (real) =>
    hidden.paths.some((it) => real === it || real.startsWith(it + path.sep)) ||
    isMatch(path.relative(root, real));
}

import { execFile } from "node:child_process";
import { packagePath } from "@/server/platform/package-root";
import { widenPattern } from "./widen-pattern";

const OPTIONS = [
  ...["--no-config", "--no-messages", "--no-ignore-messages", "--files-with-matches", "--null"],
  // More threads take more CPU in all, and other agents want the cores.
  "--threads=1",
  // It must leave out nothing that the search thread would show, so it reads only the .gitignore files below.
  ...["--hidden", "--no-require-git", "--no-ignore-dot", "--no-ignore-exclude", "--no-ignore-global"],
  ...["--no-ignore-parent", "--glob=!.git", "--glob=!node_modules"],
];

/**
 * The files under a folder that may have a match, by their paths from there. ripgrep only spares the search thread
 * the others, and decides nothing. Null where it cannot help: it has no build for the system, or refuses the pattern.
 */
export async function findCandidates(
  folder: string,
  search: RegExp,
  signal: AbortSignal,
): Promise<string[] | null> {
  const pattern = widenPattern(search);
  if (pattern === null) return null;
  return new Promise<string[] | null>((resolve) => {
    const options = { cwd: folder, env: {} as NodeJS.ProcessEnv, maxBuffer: Infinity, signal };
    execFile(ripgrepFile(), [...OPTIONS, "--regexp", pattern, "."], options, (error, names, complaint) => {
      // It exits with 1 for no match, and with 2 but no complaint when some file was unreadable.
      const isWhole = complaint === "" && (!error || error.code === 1 || error.code === 2);
      const paths = names.split("\0").slice(0, -1);
      resolve(isWhole ? paths.map((name) => name.slice("./".length)) : null);
    });
  }).catch(() => null);
}

/** Resolved from the package's root, since this module runs inside bundles. */
function ripgrepFile(): string {
  const { createRequire } = process.getBuiltinModule("node:module");
  const wrapper = createRequire(packagePath("package.json")).resolve("@vscode/ripgrep");
  return createRequire(wrapper).resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`);
}

import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { removeUnusedChunks } from "./builds-in-use.mjs";
import { root } from "./prepare.mjs";

/**
 * These load files of their own, or must be the very copy that Next.js loads. Every other library is bundled,
 * which saves a command hundreds of file reads at start.
 */
const UNBUNDLED = ["next", "better-auth", "inngest", "@prisma/*", "@libsql/*", "pg", "quickjs-emscripten"];

/** Bundles the CLI and the worker. Dynamic imports become chunks, so a command loads only what it uses. */
export async function buildProgram() {
  removeUnusedChunks(path.join(root, "dist"));
  await build({
    absWorkingDir: root,
    entryPoints: [
      { in: "server/cli/main.ts", out: "cli" },
      ...threadEntries("server").map((file) => ({ in: file, out: path.basename(file, ".ts") })),
    ],
    outdir: "dist",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    external: UNBUNDLED,
    mainFields: ["module", "main"],
    // Bundled CommonJS libraries require Node's own modules.
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
    // They also read these two, which an ES module lacks.
    define: { __filename: "import.meta.filename", __dirname: "import.meta.dirname" },
    logLevel: "warning",
  });
}

/**
 * A file named `*-thread.ts` is the entry point of a worker thread, and gets a bundle of that name.
 * @param {string} folder
 */
function threadEntries(folder) {
  return fs
    .readdirSync(path.join(root, folder), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith("-thread.ts"))
    .map((file) => path.join(folder, file));
}

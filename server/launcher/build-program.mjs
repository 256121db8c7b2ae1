import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import writeFileAtomic from "write-file-atomic";
import { leanLibraries, queryCompiler } from "./build-plugins.mjs";
import { root } from "./prepare.mjs";

/** These load files of their own, or must be the very copy that Next.js loads. Every other library is bundled. */
const UNBUNDLED = ["next", "better-auth", "inngest", "@prisma/adapter-pg", "libsql"];

const dist = path.join(root, "dist");

/** @type {import("esbuild").BuildOptions} */
const SHARED = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node20",
  external: UNBUNDLED,
  mainFields: ["module", "main"],
  logLevel: "warning",
};

export async function buildProgram() {
  fs.mkdirSync(dist, { recursive: true });
  for (const name of fs.readdirSync(dist))
    if (name.includes(".cache")) fs.rmSync(path.join(dist, name), { force: true });
  await Promise.all([
    buildCli(),
    build({
      ...SHARED,
      entryPoints: threadEntries("server"),
      outdir: "dist",
      entryNames: "[name]",
      format: "esm",
    }),
  ]);
}

/**
 * The CLI and the worker are one CommonJS function, for run-program.mjs. V8 can keep the compiled code of that, and a
 * rebuild takes nothing away from a running command. What a dynamic import names is evaluated only when it is used.
 */
async function buildCli() {
  const { outputFiles } = await build({
    ...SHARED,
    entryPoints: ["server/cli/main.ts"],
    write: false,
    format: "cjs",
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "bundleUrl" },
    banner: {
      js: '(function (require, __filename, __dirname, keptByPrisma) { "use strict"; const bundleUrl = require("node:url").pathToFileURL(__filename).href;',
    },
    footer: { js: "})" },
    plugins: [queryCompiler(dist), leanLibraries],
  });
  // esbuild leaves patterns as they are, and one wide character would double the text's size in memory.
  const code = (outputFiles[0]?.text ?? "").replace(
    /[\u0080-\uffff]/g,
    (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  const hash = createHash("sha1").update(code).digest("hex");
  writeFileAtomic.sync(path.join(dist, "cli.cjs"), `${code}// ${hash}`);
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

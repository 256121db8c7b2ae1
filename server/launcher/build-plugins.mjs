// What the built program has in place of parts of its libraries, so that it starts sooner.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import writeFileAtomic from "write-file-atomic";

/** A WebAssembly module whose one export, `__wbindgen_start`, does nothing. Prisma insists on starting one. */
const IDLE_MODULE = Buffer.concat([
  Buffer.from("0061736d01000000" + "010401600000" + "03020100" + "07140110", "hex"),
  Buffer.from("__wbindgen_start"),
  Buffer.from("0000" + "0a040102000b", "hex"),
]);

/**
 * Puts lazy-query-compiler.mjs before Prisma's compiler, whose 4 MB of base64 become a file in `dist`.
 * @param {string} dist
 * @returns {import("esbuild").Plugin}
 */
export function queryCompiler(dist) {
  return {
    name: "query-compiler",
    setup(build) {
      build.onLoad({ filter: /\.wasm-base64\.mjs$/ }, async ({ path: file }) => {
        const { wasm } = await import(pathToFileURL(file).href);
        writeFileAtomic.sync(path.join(dist, path.basename(file, "-base64.mjs")), wasm, "base64");
        return { contents: `export const wasm = "${IDLE_MODULE.toString("base64")}";` };
      });
      build.onLoad({ filter: /query_compiler_fast_bg\.\w+\.mjs$/ }, ({ path: file, suffix }) => {
        if (suffix) return undefined;
        const contents = `
          import * as bindings from "./${path.basename(file)}?real";
          import { lazyQueryCompiler } from ${quotedPath("lazy-query-compiler.mjs")};
          export const QueryCompiler = lazyQueryCompiler(bindings, __dirname + "/${path.basename(file, ".mjs")}.wasm", keptByPrisma);
          export function __wbg_set_wasm() {}`;
        return { contents };
      });
    },
  };
}

/** @type {[file: RegExp, contents: string][]} */
const LEAN_FILES = [
  // Prisma's adapter imports this client for a method that sqlite-adapter.ts replaces.
  [/@libsql\/client\/lib-esm\/node\.js$/, "export const createClient = undefined;"],
  // The other languages are half of Zod.
  [/zod\/v4\/locales\/index\.js$/, 'export { default as en } from "./en.js";'],
  // Its index also loads WebSocket, caches, mocks and Node's own copy of itself.
  [
    /undici\/index\.js$/,
    `import Dispatcher from "./lib/dispatcher/dispatcher.js";
    import request from "./lib/api/api-request.js";
    import connect from "./lib/api/api-connect.js";
    Object.assign(Dispatcher.prototype, { request, connect });
    export { default as Agent } from "./lib/dispatcher/agent.js";
    export { default as Pool } from "./lib/dispatcher/pool.js";
    export { default as ProxyAgent } from "./lib/dispatcher/proxy-agent.js";
    export const fetch = (...args) => require("./lib/web/fetch/index.js").fetch(...args);`,
  ],
];

/** @type {[file: RegExp, before: string, after: string][]} */
const EDITED_FILES = [
  [
    /@prisma\/client\/runtime\/client\.js$/,
    "let n=Ba(t);return new e(n,r)",
    `return new e(require(${quotedPath("lazy-query-graph.mjs")}).lazyQueryGraph(t, Ba, keptByPrisma), r)`,
  ],
  [
    /undici\/lib\/dispatcher\/client-h1\.js$/,
    "new WebAssembly.Module(",
    `require(${quotedPath("../platform/compile-wasm.mjs")}).compileWasm(`,
  ],
];

/** @type {import("esbuild").Plugin} */
export const leanLibraries = {
  name: "lean-libraries",
  setup(build) {
    const unchanged = new Set([...LEAN_FILES, ...EDITED_FILES].map(([filter]) => filter));
    for (const [filter, contents] of LEAN_FILES)
      build.onLoad({ filter }, () => (unchanged.delete(filter), { contents }));
    for (const [filter, before, after] of EDITED_FILES) {
      build.onLoad({ filter }, ({ path: file }) => {
        const code = fs.readFileSync(file, "utf8");
        if (code.includes(before)) unchanged.delete(filter);
        return { contents: code.replaceAll(before, after) };
      });
    }
    build.onEnd(() => ({
      errors: [...unchanged].map((filter) => ({
        text: `A library has changed. Mend or remove the entry for ${String(filter)} in build-plugins.mjs.`,
      })),
    }));
  },
};

/** @param {string} fromHere */
function quotedPath(fromHere) {
  return JSON.stringify(path.join(import.meta.dirname, fromHere));
}

// Takes the place of Prisma's query compiler in the built program. Starting the real one and compiling a command's
// queries takes a third of a short command's time, so it starts only for a query that has no plan from earlier runs.
import fs from "node:fs";
import { deserialize, serialize } from "node:v8";
import { compileWasm } from "../platform/compile-wasm.mjs";

const MAX_PLANS = 400;
const MAX_QUERY_LENGTH = 6000;

/**
 * @typedef {Record<"compile" | "compileBatch", (query: string) => unknown> & { free(): void }} Compiler
 * @typedef {{ QueryCompiler: new (options: object) => Compiler, __wbg_set_wasm(exports: object): void }} Bindings
 */

/**
 * @param {Bindings} bindings
 * @param {string} wasmFile
 * @param {Map<string, Buffer>} plans Kept from one run of a command to the next.
 * @returns {new (options: { provider: string }) => Compiler}
 */
export function lazyQueryCompiler(bindings, wasmFile, plans) {
  let isLoaded = false;
  function load() {
    const imports = { "./query_compiler_fast_bg.js": /** @type {WebAssembly.ModuleImports} */ (bindings) };
    const { exports } = new WebAssembly.Instance(compileWasm(fs.readFileSync(wasmFile)), imports);
    bindings.__wbg_set_wasm(exports);
    /** @type {() => void} */ (exports.__wbindgen_start)();
    isLoaded = true;
  }

  return class {
    /** @type {Compiler | undefined} */
    #compiler;
    #options;
    #dialect;

    /** @param {{ provider: string, connectionInfo?: object }} options */
    constructor(options) {
      this.#options = options;
      this.#dialect = JSON.stringify([options.provider, options.connectionInfo]);
    }

    compile = (/** @type {string} */ query) => this.#plan("compile", query);
    compileBatch = (/** @type {string} */ query) => this.#plan("compileBatch", query);
    free = () => this.#compiler?.free();

    /**
     * @param {"compile" | "compileBatch"} method
     * @param {string} query
     */
    #plan(method, query) {
      const key = this.#dialect + query;
      const kept = plans.get(key);
      if (kept) return /** @type {unknown} */ (deserialize(kept));
      if (!isLoaded) load();
      const plan = (this.#compiler ??= new bindings.QueryCompiler(this.#options))[method](query);
      if (plans.size < MAX_PLANS && mayKeep(query)) plans.set(key, serialize(plan));
      return plan;
    }
  };
}

/**
 * Prisma has put numbered placeholders for a query's values, which leaves names and page sizes. It misses some
 * values, such as a very large number, and those queries are not kept.
 * @param {string} query
 */
function mayKeep(query) {
  return (
    query.length <= MAX_QUERY_LENGTH &&
    /^(?:"(?:%\d+|\$?[A-Za-z_]+)"|[^"])*$/.test(query) &&
    !/\d{6}/.test(query)
  );
}

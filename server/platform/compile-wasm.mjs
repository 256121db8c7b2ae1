// Plain JavaScript, because the launcher's lazy-query-compiler.mjs uses it too.
import { setFlagsFromString } from "node:v8";

const DEFAULT_BUDGET = 1_800_000;
const PATIENT_BUDGET = 200_000_000;

/**
 * Node 20 soon recompiles much of a WebAssembly module, which costs a short command more CPU than all its work, and
 * holds up its exit. With this budget it recompiles only what is really hot. Later releases wait longer by themselves.
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
export function compileWasm(bytes) {
  if (!process.versions.node.startsWith("20.")) return new WebAssembly.Module(bytes);
  setFlagsFromString(`--wasm-tiering-budget=${PATIENT_BUDGET}`);
  try {
    return new WebAssembly.Module(bytes);
  } finally {
    // While any flag differs from its default, V8 refuses all cached code, that of Node's own modules too.
    setFlagsFromString(`--wasm-tiering-budget=${DEFAULT_BUDGET}`);
  }
}

import fs from "node:fs";
import quickJsBuild from "@jitl/quickjs-wasmfile-release-sync";
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSContext } from "quickjs-emscripten-core";
import { compileWasm } from "@/server/platform/compile-wasm.mjs";
import { MIB, type SandboxLimits } from "./limits";

const PAGE_BYTES = 64 * 1024;
const INITIAL_BYTES = 16 * MIB;
const GUEST_STACK_BYTES = MIB;
/** Turning a result into JSON takes several copies of it, at up to two bytes a character. */
const RESULT_COPIES = 10;

export interface ScriptEngine {
  context: QuickJSContext;
  isOutOfMemory(): boolean;
  /** Lifts the cap once the script has returned, so that any result that fitted in memory can get out. */
  makeRoomForResult(): void;
}

/** QuickJS in memory of its own. Its `setMemoryLimit` does not count most allocations, so the cap is put here. */
export async function startEngine(limits: SandboxLimits): Promise<ScriptEngine> {
  const pages = (bytes: number): number => Math.ceil(bytes / PAGE_BYTES);
  const maximum = pages(Math.max(limits.memoryBytes, INITIAL_BYTES) + limits.resultBytes * RESULT_COPIES);
  const wasmMemory = new WebAssembly.Memory({ initial: pages(INITIAL_BYTES), maximum });
  const grow = wasmMemory.grow.bind(wasmMemory);
  let allowed = pages(limits.memoryBytes);
  let wasRefused = false;
  // The allocator asks for less after a refusal, so only its last try tells whether memory ran out.
  wasmMemory.grow = (delta) => {
    wasRefused = pages(wasmMemory.buffer.byteLength) + delta > allowed;
    if (wasRefused) throw new RangeError("Out of memory");
    return grow(delta);
  };

  const wasmFile = new URL(import.meta.resolve("@jitl/quickjs-wasmfile-release-sync/wasm"));
  const wasmModule = compileWasm(fs.readFileSync(wasmFile));
  const quickJs = await newQuickJSWASMModuleFromVariant(newVariant(quickJsBuild, { wasmMemory, wasmModule }));
  const runtime = quickJs.newRuntime();
  runtime.setMaxStackSize(GUEST_STACK_BYTES);
  return {
    context: runtime.newContext(),
    isOutOfMemory: () => wasRefused,
    makeRoomForResult: () => (allowed = maximum),
  };
}

import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    include: ["test/**/*.test.ts"],
    // Limits only catch hangs: no test measures speed, and CI machines are slow and shared.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
    // Most tests wait on processes and timers, so more workers than cores pays off.
    maxWorkers: 3,
    // The program sets this for itself, to spend less on recompiling WebAssembly.
    execArgv: ["--wasm-tiering-budget=200000000"],
  },
});

import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const LONG_FILES = /(crash|fleet|loop|model-search)\.test|\/e2e\//;

/** A long file that starts last would leave the other cores idle. */
class LongFilesFirst extends BaseSequencer {
  async sort(files) {
    const isLong = (file) => Number(LONG_FILES.test(file.moduleId));
    return (await super.sort(files)).toSorted((a, b) => isLong(b) - isLong(a));
  }
}

/** Those that drive Chromium, go through several features, or kill workers and run trials by the dozen. */
const SLOW_FILES = [
  "test/e2e/*.test.ts",
  "test/scenarios/*.test.ts",
  "test/server/optimizations/holdout.test.ts",
  "test/worker/drivers/crash.test.ts",
  "test/worker/inngest/fleet.test.ts",
];

const SUITES = {
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/runtimes/**", "test/model-servers/**", "test/browser-agents/**", ...SLOW_FILES],
  },
  slow: { include: SLOW_FILES },
  // It installs three large programs and keeps a core busy, so `npm test` leaves it out.
  runtimes: {
    include: ["test/runtimes/**/*.test.ts"],
    globalSetup: "test/runtimes/install-programs.ts",
    maxWorkers: 1,
  },
  // It installs llama.cpp and Ollama.
  servers: {
    include: ["test/model-servers/*.test.ts"],
    globalSetup: "test/model-servers/install-servers.ts",
  },
  // It installs the Playwright MCP server, and starts Chromium for every trial.
  "browser-agents": {
    include: ["test/browser-agents/*.test.ts"],
    globalSetup: "test/browser-agents/install-server.ts",
  },
  record: { include: ["test/upgrade/record.ts"] },
  bench: { include: ["test/bench/*.bench.ts"], maxWorkers: 1, testTimeout: 900_000 },
};

export default defineConfig(({ mode }) => ({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    // Limits only catch hangs: no test measures speed, and CI machines are slow and shared.
    testTimeout: 600_000,
    hookTimeout: 400_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
    // Most tests wait on processes and timers, so more workers than cores pays off.
    maxWorkers: 3,
    // Loading Prisma and the SDKs afresh for each file would take a third of the time.
    isolate: false,
    sequence: { sequencer: LongFilesFirst },
    // The program sets this for itself, to spend less on recompiling WebAssembly.
    execArgv: ["--wasm-tiering-budget=200000000"],
    ...SUITES[mode],
  },
}));

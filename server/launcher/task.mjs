// The package's development scripts. Each first installs and builds what it needs.
import { spawnSync } from "node:child_process";
import { prepare, root } from "./prepare.mjs";

/** @type {Record<string, { dashboard: boolean, command?: string[] }>} */
const TASKS = {
  compile: { dashboard: false },
  lint: { dashboard: false, command: ["node_modules/eslint/bin/eslint.js", "--max-warnings=0"] },
  "lint:unused": { dashboard: false, command: ["node_modules/knip/bin/knip.js", "--no-progress"] },
  typecheck: { dashboard: false, command: ["node_modules/typescript/bin/tsc"] },
  test: { dashboard: true, command: ["node_modules/vitest/vitest.mjs", "run"] },
  "test:slow": { dashboard: true, command: ["node_modules/vitest/vitest.mjs", "run", "--mode=slow"] },
  "test:runtimes": {
    dashboard: false,
    command: ["node_modules/vitest/vitest.mjs", "run", "--mode=runtimes"],
  },
  "test:servers": { dashboard: false, command: ["node_modules/vitest/vitest.mjs", "run", "--mode=servers"] },
  "test:browser-agents": {
    dashboard: false,
    command: ["node_modules/vitest/vitest.mjs", "run", "--mode=browser-agents"],
  },
  bench: { dashboard: true, command: ["node_modules/vitest/vitest.mjs", "run", "--mode=bench"] },
};

const [name = "", ...rest] = process.argv.slice(2);
const task = TASKS[name];
if (!task) throw new Error(`Unknown task "${name}". Choose one of ${Object.keys(TASKS).join(", ")}.`);

await prepare(task);
if (task.command) {
  const { status } = spawnSync(process.execPath, [...task.command, ...rest], { cwd: root, stdio: "inherit" });
  process.exitCode = status ?? 1;
}

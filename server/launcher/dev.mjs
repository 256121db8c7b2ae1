// Serves the dashboard with Next.js's reloading, beside a worker that starts again after each change.
// Its words go to `muster serve`, as in: npm run dev -- --port 4781
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { root } from "./prepare.mjs";

const SETTLE_MS = 200;

const env = {
  ...process.env,
  // Real data must not meet a migration that is still being written.
  MUSTER_HOME: process.env.MUSTER_HOME || path.join(root, ".muster-dev"),
  MUSTER_DEV: "1",
};

const programs = [
  // Next.js reloads what pages and routes import. These are loaded once, before it starts.
  keepRunning(["serve", "--no-worker", ...process.argv.slice(2)], /^(prisma|server\/(cli|platform|web))\//),
  keepRunning(["worker"], /^(prisma|server|worker)\//),
];

for (const folder of ["server", "worker", "prisma/schema", "prisma/migrations"]) {
  // A watcher for each folder, since on Linux a recursive one loses a file that an editor replaces.
  const entries = fs.readdirSync(path.join(root, folder), { recursive: true, withFileTypes: true });
  const inside = entries
    .filter((entry) => entry.isDirectory())
    .map((entry) => path.join(entry.parentPath, entry.name));
  for (const directory of [path.join(root, folder), ...inside])
    fs.watch(directory, () =>
      programs.forEach((program) => program.changed(`${path.relative(root, directory)}/`)),
    );
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
  process.on(
    signal,
    () => void Promise.all(programs.map((program) => program.end())).then(() => process.exit()),
  );

/**
 * The launcher builds what has changed. After an error in the source, the program waits for the next change.
 * @param {string[]} words
 * @param {RegExp} sources
 */
function keepRunning(words, sources) {
  const start = () => {
    const launcher = path.join(import.meta.dirname, "muster.mjs");
    // In a group of its own, so that Ctrl-C reaches it once and not twice.
    const child = spawn(process.execPath, [launcher, ...words], {
      env,
      stdio: ["ignore", 1, 2],
      detached: true,
    });
    const exited = once(child, "exit");
    return () => (child.kill(), exited);
  };
  let running = Promise.resolve(start());
  /** @type {NodeJS.Timeout | undefined} */
  let timer;
  const end = async () => {
    clearTimeout(timer);
    await (
      await running
    )();
  };
  const restart = () => {
    console.error(`Starting "muster ${words[0] ?? ""}" again…`);
    running = end().then(start);
  };
  /** @param {string} folder */
  const changed = (folder) => {
    if (!sources.test(folder)) return;
    clearTimeout(timer);
    timer = setTimeout(restart, SETTLE_MS);
  };
  return { end, changed };
}

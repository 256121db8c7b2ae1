// Installs and builds whatever is missing or older than its sources. All output goes to standard error.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

export const root = path.resolve(import.meta.dirname, "../..");

/** @typedef {{ stamp: string, sources: string[], doing?: string, run: () => Promise<void> | void }} Step */

/** @type {Step} */
const DATABASE_CLIENTS = {
  stamp: "prisma/generated/.stamp",
  sources: ["prisma/schema", "package.json"],
  doing: "Generating the database client",
  run: async () => (await import("./build-database-clients.mjs")).buildDatabaseClients(),
};

/** @type {Step} */
const PROGRAM = {
  stamp: "dist/.stamp",
  sources: ["server", "worker", ...DATABASE_CLIENTS.sources],
  run: async () => (await import("./build-program.mjs")).buildProgram(),
};

/** @type {Step} */
const DASHBOARD = {
  stamp: ".next/.stamp",
  sources: ["app", "server", "next.config.mjs", ...DATABASE_CLIENTS.sources],
  doing: "Building the dashboard (about a minute, once)",
  run: async () => (await import("./build-dashboard.mjs")).buildDashboard(),
};

/**
 * Gives the folder that holds the built program.
 * @param {{ dashboard: boolean }} wanted
 * @returns {Promise<string>}
 */
export async function prepare(wanted) {
  const builds = wanted.dashboard ? [PROGRAM, DASHBOARD] : [PROGRAM];
  const isPackage = root.split(path.sep).includes("node_modules");
  const steps = isPackage ? builds : [DATABASE_CLIENTS, ...builds];
  const lastSeen = path.join(root, `dist/.seen-${builds.length}`);
  const watched = new Set(steps.flatMap((step) => [...step.sources, step.stamp]));
  const times = fingerprint([...watched, "node_modules/.package-lock.json"], true);
  if (fs.existsSync(lastSeen) && fs.readFileSync(lastSeen, "utf8") === times) return root;

  if ((isPackage || isInstalled()) && steps.every(isFresh)) fs.writeFile(lastSeen, times, () => undefined);
  else if (!isPackage) await buildInPlace(steps);
  else {
    const { buildInCache } = await import("./build-in-cache.mjs");
    return buildInCache(fingerprint([...PROGRAM.sources, ...DASHBOARD.sources]), wanted);
  }
  return root;
}

/** @param {Step[]} steps */
async function buildInPlace(steps) {
  const { withBuildLock } = await import("./build-lock.mjs");
  await withBuildLock(root, async () => {
    if (!isInstalled()) install();
    for (const step of steps) {
      if (isFresh(step)) continue;
      if (step.doing) console.error(`${step.doing}…`);
      const sources = fingerprint(step.sources);
      await step.run();
      fs.writeFileSync(path.join(root, step.stamp), sources);
    }
  });
}

/**
 * Runs one of the package's tools, and exits with its status when it fails.
 * @param {string} script
 * @param {string[]} args
 * @param {Record<string, string>} [variables]
 */
export function runNode(script, args, variables = {}) {
  const env = { ...process.env, ...variables };
  const { status } = spawnSync(process.execPath, [script, ...args], {
    cwd: root,
    env,
    stdio: ["ignore", 2, 2],
  });
  if (status !== 0) process.exit(status ?? 1);
}

/** @param {string} file */
function readJson(file) {
  const location = path.join(root, file);
  return fs.existsSync(location) ? JSON.parse(fs.readFileSync(location, "utf8")) : undefined;
}

/** Every dependency is pinned, so comparing versions also notices a pull that changed one. */
function isInstalled() {
  const { dependencies, devDependencies } = readJson("package.json");
  return Object.entries({ ...dependencies, ...devDependencies }).every(
    ([name, version]) => readJson(`node_modules/${name}/package.json`)?.version === version,
  );
}

function install() {
  console.error("Installing dependencies…");
  // A published package has no lock file.
  const verb = fs.existsSync(path.join(root, "package-lock.json")) ? "ci" : "install";
  const { status } = spawnSync("npm", [verb, "--include=dev", "--ignore-scripts", "--loglevel=error"], {
    cwd: root,
    stdio: ["ignore", 2, 2],
    shell: process.platform === "win32",
  });
  if (status === 0) return;
  console.error(`Installing failed. Mend the cause above, or run "npm ${verb}" in ${root} yourself.`);
  process.exit(1);
}

/** @param {Step} step */
function isFresh(step) {
  const stamp = path.join(root, step.stamp);
  return fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === fingerprint(step.sources);
}

/**
 * Hashes content, not times, so that a copied or freshly checked-out tree keeps its build.
 * @param {string[]} sources
 * @param {boolean} [byTimes] Much quicker, and enough to tell that nothing has changed.
 */
function fingerprint(sources, byTimes = false) {
  const hash = createHash("sha1");
  /** @param {string} name */
  const add = (name) => {
    const location = `${root}/${name}`;
    const entry = fs.statSync(location, { throwIfNoEntry: false });
    if (entry?.isFile())
      hash.update(name).update(byTimes ? `${entry.size} ${entry.ctimeMs}` : fs.readFileSync(location));
    else if (entry) for (const child of fs.readdirSync(location).sort()) add(`${name}/${child}`);
  };
  sources.forEach(add);
  return hash.digest("hex");
}

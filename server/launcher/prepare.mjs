// Installs and builds whatever is missing or older than its sources. All output goes to standard error.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const root = path.resolve(import.meta.dirname, "../..");

/** @typedef {{ stamp: string, sources: string[], doing?: string, run: () => Promise<void> | void }} Step */

/** @type {Step} */
const DATABASE_CLIENTS = {
  stamp: "prisma/generated/.stamp",
  sources: ["prisma/schema", "package-lock.json"],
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
  run: () => runNode("node_modules/next/dist/bin/next", ["build"], { NEXT_TELEMETRY_DISABLED: "1" }),
};

/** @param {{ dashboard: boolean }} wanted */
export async function prepare({ dashboard }) {
  const steps = [DATABASE_CLIENTS, PROGRAM, ...(dashboard ? [DASHBOARD] : [])];
  if (isInstalled() && steps.every(isFresh)) return;
  await withBuildLock(async () => {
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
  const { status } = spawnSync("npm", ["ci", "--include=dev", "--ignore-scripts", "--loglevel=error"], {
    cwd: root,
    stdio: ["ignore", 2, 2],
    shell: process.platform === "win32",
  });
  if (status === 0) return;
  console.error(`Installing failed. Mend the cause above, or run "npm ci" in ${root} yourself.`);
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
 */
function fingerprint(sources) {
  const hash = createHash("sha1");
  /** @param {string} name */
  const add = (name) => {
    const location = path.join(root, name);
    const entry = fs.statSync(location, { throwIfNoEntry: false });
    if (entry?.isFile()) hash.update(name).update(fs.readFileSync(location));
    else if (entry) for (const child of fs.readdirSync(location).sort()) add(`${name}/${child}`);
  };
  sources.forEach(add);
  return hash.digest("hex");
}

/**
 * Several commands may start at once on a fresh clone. One builds and the others wait.
 * @param {() => Promise<void>} build
 */
async function withBuildLock(build) {
  const lock = path.join(root, ".build.lock");
  const release = () => fs.rmSync(lock, { force: true });
  while (!tryLock(lock)) {
    if (isAbandoned(lock)) release();
    else await sleep(250);
  }
  try {
    await build();
  } finally {
    release();
  }
}

/** @param {string} lock */
function tryLock(lock) {
  try {
    fs.writeFileSync(lock, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

/** @param {string} lock */
function isAbandoned(lock) {
  try {
    process.kill(Number(fs.readFileSync(lock, "utf8")), 0);
    return false;
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}

/** @param {unknown} error */
function errorCode(error) {
  return /** @type {NodeJS.ErrnoException} */ (error).code;
}

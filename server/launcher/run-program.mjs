import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { deserialize, getHeapStatistics, serialize, setFlagsFromString } from "node:v8";
import { Script } from "node:vm";

const LARGE_HEAP_BYTES = 100 * 1024 * 1024;

/** @typedef {{ code?: Buffer, keptByPrisma: Map<string, Buffer> }} Compiled */

/**
 * Runs the built program with what V8 and Prisma compiled when this command ran before, which halves a start.
 * @param {string} root
 * @param {string} command
 */
export function runProgram(root, command) {
  const dist = path.join(root, "dist");
  const filename = path.join(dist, "cli.cjs");
  const source = fs.readFileSync(filename, "latin1");
  // V8 checks only the source's length, so the cache is named after the hash that ends the source.
  const cacheFile = path.join(
    dist,
    `${/^[a-z]{1,20}$/.test(command) ? command : "muster"}-${source.slice(-16)}.cache`,
  );
  const { code, keptByPrisma } = readCache(cacheFile);
  const keptBefore = keptByPrisma.size;
  const script = new Script(source, { filename, cachedData: code });
  restrainLargeHeap();
  process.once("exit", (status) => {
    // A new query means that new code has run too.
    const isOutdated = !code || script.cachedDataRejected || keptByPrisma.size > keptBefore;
    if (isOutdated && status !== 2) keep(cacheFile, script, keptByPrisma);
  });
  script.runInThisContext()(createRequire(filename), filename, dist, keptByPrisma);
}

/**
 * With memory to spare, V8 lets a heap grow fourfold between full collections. The flag against that is set only while
 * the heap is large, because V8 refuses all cached code while any flag differs from its default.
 */
function restrainLargeHeap() {
  let isRestrained = false;
  const restrain = (/** @type {boolean} */ isWanted) => {
    if (isWanted !== isRestrained) setFlagsFromString(`--heap-growing-percent=${isWanted ? 30 : 0}`);
    isRestrained = isWanted;
  };
  setInterval(() => restrain(getHeapStatistics().used_heap_size > LARGE_HEAP_BYTES), 500).unref();
  process.once("exit", () => restrain(false));
}

/**
 * @param {string} cacheFile
 * @returns {Compiled}
 */
function readCache(cacheFile) {
  try {
    return deserialize(fs.readFileSync(cacheFile));
  } catch {
    // There is none yet, or a newer Node wrote it.
    return { keptByPrisma: new Map() };
  }
}

/**
 * @param {string} cacheFile
 * @param {Script} script
 * @param {Compiled["keptByPrisma"]} keptByPrisma
 */
function keep(cacheFile, script, keptByPrisma) {
  const partial = `${cacheFile}.${process.pid}`;
  try {
    fs.accessSync(path.dirname(cacheFile), fs.constants.W_OK);
    fs.writeFileSync(partial, serialize({ code: script.createCachedData(), keptByPrisma }), { flush: true });
    fs.renameSync(partial, cacheFile);
  } catch {
    // An installation that cannot be written only starts more slowly.
  }
}

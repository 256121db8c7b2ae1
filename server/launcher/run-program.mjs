import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";

/**
 * Runs the built program with the code that V8 compiled when this command last ran, which spares a third of a start.
 * @param {string} root
 * @param {string} command
 */
export function runProgram(root, command) {
  // Prisma and QuickJS are WebAssembly. By default V8 soon recompiles much of both, which costs a short command more
  // CPU than all its work. With this budget, only what is really hot is recompiled.
  setFlagsFromString("--wasm-tiering-budget=200000000");
  // Each SQLite statement lives until a full collection, and with memory to spare V8 lets the heap grow fourfold first.
  setFlagsFromString("--heap-growing-percent=50");

  const dist = path.join(root, "dist");
  const filename = path.join(dist, "cli.cjs");
  const source = fs.readFileSync(filename, "latin1");
  // V8 checks only the source's length, so the cache is named after the hash that ends the source.
  const cacheFile = path.join(
    dist,
    `${/^[a-z]{1,20}$/.test(command) ? command : "muster"}-${source.slice(-16)}.cache`,
  );
  const cachedData = fs.existsSync(cacheFile) ? fs.readFileSync(cacheFile) : undefined;
  const script = new Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected)
    process.once("exit", (status) => status !== 2 && keep(cacheFile, script));
  script.runInThisContext()(createRequire(filename), filename, dist);
}

/**
 * @param {string} cacheFile
 * @param {Script} script
 */
function keep(cacheFile, script) {
  const partial = `${cacheFile}.${process.pid}`;
  try {
    fs.accessSync(path.dirname(cacheFile), fs.constants.W_OK);
    fs.writeFileSync(partial, script.createCachedData());
    fs.renameSync(partial, cacheFile);
  } catch {
    // An installation that cannot be written only starts more slowly.
  }
}

import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * Several commands may start at once on a fresh clone. One builds and the others wait.
 * @param {string} folder
 * @param {() => Promise<void>} build
 */
export async function withBuildLock(folder, build) {
  const lock = path.join(folder, ".build.lock");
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

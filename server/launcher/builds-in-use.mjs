// A running command loads chunks of its build only when it needs them, so a rebuild must leave them in place.
import fs from "node:fs";
import path from "node:path";

const MARK = /^\.used-by-(\d+)$/;
const DAY_MS = 24 * 3_600_000;

/** @param {string} folder */
export function markInUse(folder) {
  const mark = path.join(folder, `.used-by-${process.pid}`);
  try {
    fs.writeFileSync(mark, "");
    process.once("exit", () => fs.rmSync(mark, { force: true }));
  } catch {
    // A build that cannot be written is not rebuilt either.
  }
}

/**
 * Recent files stay in any case, for a process that is just starting or that runs in another container.
 * @param {string} folder
 */
export function removeUnusedChunks(folder) {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  if (names.some((name) => isRunning(Number(MARK.exec(name)?.[1])))) return;
  for (const name of names) {
    const file = path.join(folder, name);
    const changedAt = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (changedAt < Date.now() - DAY_MS) fs.rmSync(file, { force: true });
  }
}

/** @param {number} pid */
function isRunning(pid) {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === "EPERM";
  }
}

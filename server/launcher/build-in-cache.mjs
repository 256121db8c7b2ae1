import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { root } from "./prepare.mjs";

const NOT_SOURCE = new Set(["node_modules", ".next", "dist"]);

/**
 * A package that was installed without its build, as from a git URL, is built in a copy of itself. Next.js cannot
 * build under node_modules, and an install script would break `npm install --global` from git.
 * @param {string} version
 * @param {{ dashboard: boolean }} wanted
 * @returns {Promise<string>}
 */
export async function buildInCache(version, wanted) {
  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache");
  const copy = path.join(cache, "muster", "builds", version.slice(0, 16));
  if (!fs.existsSync(copy)) copySource(copy);
  const launcher = await import(pathToFileURL(path.join(copy, "server/launcher/prepare.mjs")).href);
  return launcher.prepare(wanted);
}

/** @param {string} copy */
function copySource(copy) {
  console.error(`Setting Muster up in ${copy}. This takes a few minutes, once.`);
  fs.mkdirSync(path.dirname(copy), { recursive: true });
  const partial = fs.mkdtempSync(`${copy}-`);
  fs.cpSync(root, partial, {
    recursive: true,
    filter: (source) => !NOT_SOURCE.has(path.relative(root, source)),
  });
  try {
    fs.renameSync(partial, copy);
  } catch (error) {
    fs.rmSync(partial, { recursive: true });
    // Another command made the copy first.
    if (!fs.existsSync(copy)) throw error;
  }
}

// Lists and searches files on a thread of its own, where a slow pattern holds up nobody else.
import fs from "node:fs";
import path from "node:path";
import vm from "node:vm";
import { parentPort } from "node:worker_threads";
import ignore from "ignore";
import picomatch from "picomatch";
import { decodeText } from "../../platform/decode-text.mjs";
import { hiddenMatcher } from "./match-hidden.mjs";

const MAX_FILE_BYTES = 16 * 1024 * 1024;
const MAX_LINE_LENGTH = 400;
const FILE_TIMEOUT_MS = 3000;

/** @typedef {{ folder: string, rules: import("ignore").Ignore }} IgnoreFile */

// The thread answers one request at a time, and these belong to the current one.
/** @type {import("./find-files").FindRequest} */
let request;
/** @type {import("./find-files").FindReply} */
let reply;
/** @type {(file: string) => boolean} */
let isHidden;
/** @type {Map<string, Map<string, boolean>> | null} */
let candidateFolders;

const matchLines = new vm.Script("match()");
const context = vm.createContext();

/**
 * The folders that lead to these files, each with the names in it and whether they are folders.
 * @param {string[]} names
 */
function foldersOf(names) {
  /** @type {Map<string, Map<string, boolean>>} */
  const folders = new Map();
  for (const name of names) {
    const parts = name.split("/");
    let folder = request.start;
    for (const [depth, part] of parts.entries()) {
      folders.set(folder, (folders.get(folder) ?? new Map()).set(part, depth < parts.length - 1));
      folder = path.join(folder, part);
    }
  }
  return folders;
}

/**
 * @param {string} folder
 * @returns {[name: string, isFolder: boolean][]}
 */
function entriesOf(folder) {
  if (candidateFolders) return [...(candidateFolders.get(folder) ?? [])];
  const entries = attempt(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.map((entry) => [entry.name, entry.isDirectory()]);
}

/**
 * @param {string} folder
 * @returns {IgnoreFile[]}
 */
function ignoreFilesIn(folder) {
  if (request.keepsIgnored) return [];
  const text = [".git/info/exclude", ".gitignore"].map((name) => readText(path.join(folder, name)) ?? "");
  return text.some(Boolean) ? [{ folder, rules: ignore({ ignorecase: false }).add(text.join("\n")) }] : [];
}

/**
 * The innermost file that has a say decides.
 * @param {IgnoreFile[]} ignoreFiles
 * @param {string} file
 * @param {boolean} isFolder
 */
function isIgnored(ignoreFiles, file, isFolder) {
  for (const { folder, rules } of ignoreFiles) {
    const relative = path.relative(folder, file) + (isFolder ? "/" : "");
    if (!ignore.isPathValid(relative)) continue;
    const { ignored, unignored } = rules.test(relative);
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Asking for an ignored folder by name shows what is in it. */
function ignoreFilesAboveStart() {
  const { root, start } = request;
  /** @type {IgnoreFile[]} */
  const found = [];
  for (let folder = start; folder !== root;) {
    folder = path.dirname(folder);
    found.push(...ignoreFilesIn(folder));
  }
  return found.filter((ignoreFile) => !isIgnored([ignoreFile], start, true));
}

/**
 * Symlinks are listed, and never followed.
 * @param {string} folder
 * @param {IgnoreFile[]} outer
 * @returns {Generator<string>}
 */
function* walk(folder, outer) {
  const ignoreFiles = [...ignoreFilesIn(folder), ...outer];
  const entries = entriesOf(folder).sort(([first], [second]) => (first < second ? -1 : 1));
  const folders = [];
  for (const [name, isFolder] of entries) {
    const file = path.join(folder, name);
    if (name === ".git" || name === "node_modules" || file === request.dataFolder) continue;
    if (isHidden(file) || isIgnored(ignoreFiles, file, isFolder)) continue;
    if (isFolder) folders.push(file);
    else yield file;
  }
  for (const inner of folders) yield* walk(inner, ignoreFiles);
}

/** @returns {Generator<string>} */
function* files() {
  const { root, start, glob } = request;
  if (!fs.statSync(start).isDirectory()) return yield start;
  // As in .gitignore, a pattern without a slash goes by the name, at any depth.
  const isMatch = glob ? picomatch(glob, { dot: true, basename: !glob.includes("/") }) : () => true;
  for (const file of walk(start, ignoreFilesAboveStart())) {
    if (isMatch(path.relative(start, file)) || isMatch(path.relative(root, file))) yield file;
  }
}

/**
 * Null for what is binary, too large, unreadable, or reached through a symlink.
 * @param {string} file
 */
function readText(file) {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  const descriptor = attempt(() => fs.openSync(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  if (descriptor === null) return null;
  try {
    if (process.platform === "linux" && fs.readlinkSync(`/proc/self/fd/${descriptor}`) !== file) return null;
    const entry = fs.fstatSync(descriptor);
    if (entry.size > MAX_FILE_BYTES) reply.skippedFiles++;
    if (!entry.isFile() || entry.size > MAX_FILE_BYTES) return null;
    const text = decodeText(fs.readFileSync(descriptor));
    return text.includes("\0") ? null : text;
  } finally {
    fs.closeSync(descriptor);
  }
}

/**
 * @param {string} file
 * @param {RegExp} pattern
 * @returns {Generator<string>}
 */
function* matchesIn(file, pattern) {
  const lines = readText(file)?.split(/\r?\n/) ?? [];
  if (lines.at(-1) === "") lines.pop();
  context.match = () => lines.map((line) => line.search(pattern));
  /** @type {number[]} */
  const columns = matchLines.runInContext(context, { timeout: FILE_TIMEOUT_MS });
  for (const [index, column] of columns.entries()) {
    if (column >= 0)
      yield `${path.relative(request.root, file)}:${index + 1}:${around(lines[index] ?? "", column)}`;
  }
}

/**
 * @param {string} line
 * @param {number} column
 */
function around(line, column) {
  if (line.length <= MAX_LINE_LENGTH) return line;
  const from = Math.max(0, column - MAX_LINE_LENGTH / 4);
  return `${from > 0 ? "…" : ""}${line.slice(from, from + MAX_LINE_LENGTH)}…`;
}

/** @returns {Generator<string>} */
function* results() {
  const { root, search, without = [], withStamps } = request;
  const isLeftOut = picomatch(without, { dot: true });
  for (const file of files()) {
    const name = path.relative(root, file);
    if (isLeftOut(name)) continue;
    if (search) yield* matchesIn(file, search);
    else yield withStamps ? `${name}\0${stampOf(file)}` : name;
  }
}

/** @param {string} file */
function stampOf(file) {
  const entry = attempt(() => fs.lstatSync(file));
  return entry ? `${entry.size} ${entry.ctimeMs}` : "";
}

/**
 * Files come and go while other agents work.
 * @template Result
 * @param {() => Result} operation
 */
function attempt(operation) {
  try {
    return operation();
  } catch {
    return null;
  }
}

parentPort?.on("message", (/** @type {typeof request} */ given) => {
  request = given;
  reply = { lines: [], hasMore: false, skippedFiles: 0 };
  isHidden = hiddenMatcher(request.root, request.hidden);
  candidateFolders = request.candidates ? foldersOf(request.candidates) : null;
  let seen = 0;
  let length = 0;
  for (const line of results()) {
    if (seen++ < request.offset) continue;
    length += line.length + 1;
    reply.hasMore = length > request.maxLength;
    if (reply.hasMore) break;
    reply.lines.push(line);
  }
  parentPort?.postMessage(reply);
});

// Plain JavaScript, because process-reaper.mjs runs it unbundled after a worker has died.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Carries a tree's tag to every process in it. */
export const TAG_VARIABLE = "PROCESS_TREE_TAG";

const GRACE_MS = 2000;
/** A process of another user, or one stuck in the kernel, cannot be ended at all. */
const GIVE_UP_MS = 15_000;

const HAS_PROC = process.platform === "linux";

/** @typedef {{ pid: number, parent: number, group: number, name: string, startTick: number }} ProcessEntry */

/**
 * Ends every process that carries `tag`, with their groups and descendants: SIGTERM, then SIGKILL.
 * @param {string} tag
 * @param {number} [group] The tree's first process group.
 * @param {number} [sinceTick] When the first process started. Older ones need no look.
 */
export async function endTree(tag, group, sinceTick = 0) {
  let members = findMembers(tag, group, [], sinceTick);
  // The sandbox would take its processes with it at once, and so cut their grace short.
  for (const { pid, name } of members) if (name !== "bwrap") send(pid, "SIGTERM");
  // Pauses are added up, so that a busy worker does not use up the grace without reading the last output.
  for (let waitedMs = 0; members.length > 0 && waitedMs < GIVE_UP_MS;) {
    const pauseMs = Math.min(waitedMs + 2, 100);
    await sleep(pauseMs);
    waitedMs += pauseMs;
    members = findMembers(tag, group, members, sinceTick);
    if (waitedMs >= GRACE_MS) for (const { pid } of members) send(pid, "SIGKILL");
  }
}

/**
 * Whether anything is left of a tree, besides the relays of its output.
 * @param {string} tag
 * @param {number} [group]
 * @param {number} [sinceTick]
 */
export function hasSurvivors(tag, group, sinceTick) {
  return findMembers(tag, group, [], sinceTick).some(({ name }) => name !== "cat");
}

/**
 * Whether a process above this one was started with the variable.
 * @param {string} name
 */
export function ancestorHasVariable(name) {
  const parents = new Map(listProcesses().map(({ pid, parent }) => [pid, parent]));
  for (let pid = parents.get(process.pid); pid; pid = parents.get(pid)) {
    if (variablesOf(pid).some((entry) => entry.startsWith(`${name}=`))) return true;
  }
  return false;
}

/**
 * @param {string} tag
 * @param {number | undefined} group
 * @param {ProcessEntry[]} earlier Members of the last round, whose parents may have gone since.
 * @param {number} [sinceTick]
 */
function findMembers(tag, group, earlier, sinceTick = 0) {
  const known = new Set(earlier.map(({ pid }) => pid));
  // Group 0 holds the kernel's threads, which are most of a machine's processes.
  const others = listProcesses().filter((entry) => entry.pid !== process.pid && entry.group > 0);
  const tagged = taggedProcesses(
    others.filter(({ startTick }) => startTick >= sinceTick),
    tag,
  );
  const members = new Set(others.filter(({ pid }) => known.has(pid) || tagged.has(pid)));
  // Once a group is empty, its id can go to a stranger.
  const isReused = others.some(({ pid, startTick }) => pid === group && startTick !== sinceTick);
  if (!isReused) for (const entry of others) if (entry.group === group) members.add(entry);
  // A set's iterator also visits what is added on the way.
  for (const member of members) {
    for (const entry of others) {
      if (entry.parent === member.pid || (member.group > 1 && entry.group === member.group))
        members.add(entry);
    }
  }
  return [...members];
}

/**
 * On Linux the tag is also the limit on file locks, which the kernel passes on but does not enforce. That finds
 * daemons that have left their group and cleared or overwritten their environment.
 * @param {ProcessEntry[]} entries
 * @param {string} tag
 */
function taggedProcesses(entries, tag) {
  const variable = `${TAG_VARIABLE}=${tag}`;
  if (!HAS_PROC) {
    const lines = ps("-AEww", "-o", "pid=,command=").filter((line) => line.includes(variable));
    return new Set(lines.map((line) => Number.parseInt(line)));
  }
  const isTagged = (/** @type {number} */ pid) => {
    const limits = readProc(pid, "limits");
    // Where there are no limits to read, or no shell could set them, the variable has to do.
    return limits.includes(` ${tag} `) || readProc(pid, "environ").includes(variable);
  };
  return new Set(entries.map(({ pid }) => pid).filter(isTagged));
}

/** @returns {ProcessEntry[]} The living processes: a zombie has already ended. */
function listProcesses() {
  const lines = HAS_PROC
    ? fs.readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? readProc(Number(name), "stat") : []))
    : ps("-A", "-o", "pid=,state=,ppid=,pgid=");
  return lines.flatMap((line) => {
    const [, pid, name = "", state = "Z", parent, group] =
      /^\s*(\d+) +(?:\((.*)\) )?(\S+) +(\d+) +(\d+)/s.exec(line) ?? [];
    if (state.startsWith("Z")) return [];
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      name,
      startTick: startTickIn(line),
    };
  });
}

/**
 * When a process started, in clock ticks since boot. It is 0 where that is unknown.
 * @param {number} pid
 */
export function startTickOf(pid) {
  return startTickIn(readProc(pid, "stat"));
}

/** @param {string} stat */
function startTickIn(stat) {
  return Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ", 20)[19] ?? 0);
}

/** @param {number} pid */
function variablesOf(pid) {
  if (HAS_PROC) return readProc(pid, "environ").split("\0");
  return ps("-Eww", "-o", "command=", "-p", String(pid)).flatMap((line) => line.split(" "));
}

/**
 * Empty when the process has just ended, or belongs to another user.
 * @param {number} pid
 * @param {string} file
 */
function readProc(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** @param {string[]} args */
function ps(...args) {
  try {
    return execFileSync("/bin/ps", args, { encoding: "utf8", maxBuffer: Infinity }).split("\n");
  } catch {
    return [];
  }
}

/**
 * @param {number} pid
 * @param {NodeJS.Signals} signal
 */
function send(pid, signal) {
  try {
    process.kill(pid, signal);
  } catch {
    // It ended by itself, or is not ours to end. The next round shows which.
  }
}

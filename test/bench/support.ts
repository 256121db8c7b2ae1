import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { listenAsModel } from "@/test/support/model-wire/listen";
import type { Respond } from "@/test/support/model-wire/script";

const CLOCK_TICK_MS = 10;

/** From the root of a checkout. */
export const MUSTER_FILE = "server/launcher/muster.mjs";

/** Prints one line of results. A miss is reported, and fails nothing: machines differ. */
export function report(work: string, figure: number, limit: number, detail: string) {
  const shown = figure >= 20 ? figure.toFixed(0) : figure.toFixed(2);
  process.stdout.write(
    `${figure <= limit ? "met   " : "MISSED"} ${work}: ${shown} (at most ${limit}). ${detail}\n`,
  );
}

/** MUSTER_BENCH_SCALE=0.1 tries a benchmark at a tenth of its size. */
export function sized(full: number) {
  return Math.round(full * Number(process.env.MUSTER_BENCH_SCALE ?? 1));
}

function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function timed(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Runs the sides in turn, so that a slow spell of the machine falls on all, and gives each side's median. */
export async function alternate(rounds: number, ...sides: (() => Promise<number>)[]) {
  const figures = sides.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, side] of sides.entries()) figures[index].push(await side());
  }
  return figures.map(median);
}

/** A loopback model that notes the time from its first request to its last reply. */
export async function timedModel(respond: Respond, { refuses = true } = {}) {
  let first: number | undefined;
  let last = 0;
  let requests = 0;
  const server = await listenAsModel(
    async (request) => {
      first ??= performance.now();
      requests++;
      const reply = await respond(request);
      last = performance.now();
      return reply;
    },
    { record: false, refuses },
  );
  onTestFinished(() => server.close());
  return { ...server, spanMs: () => last - first, requestCount: () => requests };
}

/** Runs a program that must succeed, and gives its time, the CPU time of its tree and its own peak memory. */
export async function runToEnd([program, ...args]: string[], { cwd, env, input = "" }) {
  const [startMs, startCpuMs] = [performance.now(), endedChildrenCpuMs()];
  const child = spawn(program, args, { cwd, env });
  onTestFinished(() => void child.kill());
  child.stdin.end(input);
  let peakMb = 0;
  const watch = setInterval(() => {
    try {
      peakMb = peakRssMb(child.pid);
    } catch {
      // It has just ended.
    }
  }, 100);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]).finally(() => clearInterval(watch));
  expect(status, stderr + stdout).toBe(0);
  return { stdout, peakMb, ms: performance.now() - startMs, cpuMs: endedChildrenCpuMs() - startCpuMs };
}

function endedChildrenCpuMs() {
  const [user, system] = statFields(process.pid).slice(13, 15);
  return (Number(user) + Number(system)) * CLOCK_TICK_MS;
}

function statFields(pid: number) {
  return fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
}

export function peakRssMb(pid: number) {
  return Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}

/** The CPU time of a process and of all its descendants, living or ended. */
export function treeCpuMs(pid: number) {
  try {
    const fields = statFields(pid);
    const children = fs
      .readdirSync(`/proc/${pid}/task`)
      .flatMap((task) => fs.readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? []);
    const times = [
      ...fields.slice(11, 15).map((ticks) => Number(ticks) * CLOCK_TICK_MS),
      ...children.map((child) => treeCpuMs(Number(child))),
    ];
    return times.reduce((sum, ms) => sum + ms);
  } catch {
    // It ended just now, and its parent counts it from here on.
    return 0;
  }
}

import fs from "node:fs";
import { onTestFinished } from "vitest";
import { listenAsModel } from "@/test/support/model-wire/listen";
import type { Respond } from "@/test/support/model-wire/script";

const CLOCK_TICK_MS = 10;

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
export async function timedModel(respond: Respond) {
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
    { record: false },
  );
  onTestFinished(() => server.close());
  return { ...server, spanMs: () => last - first, requestCount: () => requests };
}

export function peakRssMb(pid: number) {
  return Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}

/** The CPU time of a process and of all its descendants, living or ended. */
export function treeCpuMs(pid: number) {
  try {
    const fields = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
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

import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { workflowMd } from "@/test/support/measurements";
import { scrubbedVariables } from "@/test/support/platform";
import { fanOut, script } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";
import { alternate, MUSTER_FILE, report, runToEnd, sized, timedModel } from "./support";

/** A built checkout of another version, to compare with. */
const OTHER = process.env.MUSTER_BENCH_OTHER;
const CHECKOUTS = [".", ...(OTHER ? [OTHER] : [])];

const FILES = {
  "workflow.md": workflowMd("true"),
  "one.js": script(fanOut(1)),
  "long.js": script(`const filler = "word ".repeat(40_000);
    return parallel(Array.from({ length: ${sized(1000)} }, (_, i) => () => agent(i + filler)));`),
};

/** The command line of a checkout, with a project and a database of its own. */
async function commandLineOf(checkout: string) {
  // An older version may offer tools that a local server would refuse.
  const model = await timedModel(() => "Done.", { refuses: false });
  const place = { cwd: scratchRepository(FILES), env: scrubbedVariables(model.variables) };
  const muster = (...args: string[]) =>
    runToEnd([process.execPath, path.resolve(checkout, MUSTER_FILE), ...args, "--json"], place);
  return { muster, home: place.env.MUSTER_HOME };
}

function reportBeside(work: string, [ours, other]: number[], limit: number) {
  if (OTHER)
    report(
      `${work}, times the other checkout`,
      ours / other,
      limit,
      `${ours | 0} ms against ${other | 0} ms.`,
    );
  else process.stdout.write(`       ${work}: ${ours | 0} ms. Set MUSTER_BENCH_OTHER to compare.\n`);
}

test.each([
  ["runs --json", ["runs"]],
  ["A run of one instant agent", ["run", "one.js", "--yes"]],
])("start-up: %s", async (work, args) => {
  const sides = await Promise.all(CHECKOUTS.map(commandLineOf));
  // The first start makes the database and the code cache.
  for (const { muster } of sides) await muster(...args);
  for (const figure of ["ms", "cpuMs"]) {
    const timings = sides.map(
      ({ muster }) =>
        async () =>
          (await muster(...args))[figure],
    );
    reportBeside(
      `${work}, ${figure === "ms" ? "time" : "CPU"}`,
      await alternate(sized(5) || 1, ...timings),
      0.5,
    );
  }
});

test("trials of the command true", async () => {
  /** What each trial adds to a measurement of two. */
  async function cpuPerTrial(checkout: string, trials: number) {
    const { muster } = await commandLineOf(checkout);
    const measure = (runs: number) => muster("measure", "post", "--runs", String(runs), "--yes");
    await measure(2);
    const [two, all] = [await measure(2), await measure(trials)];
    expect(JSON.parse(all.stdout)).toMatchObject({ passed: trials });
    return (all.cpuMs - two.cpuMs) / (trials - 2);
  }
  // With fewer, the noise of starting up would outweigh them.
  const few = Math.max(sized(100), 20);
  const many = 10 * few;
  const figures = await alternate(1, ...CHECKOUTS.map((checkout) => () => cpuPerTrial(checkout, few)));
  reportBeside("CPU per trial", figures, 0.2);
  const large = await cpuPerTrial(".", many);
  report(`CPU per trial among ${many}, times that among ${few}`, large / figures[0], 1.1, `${large | 0} ms.`);
});

test("prompts of 200 kB", async () => {
  const agents = sized(1000);
  const { muster, home } = await commandLineOf(".");
  const { stdout, peakMb } = await muster("run", "long.js", "--yes", "--max-agents", String(agents));
  expect(JSON.parse(stdout)).toMatchObject({ agents: { answered: agents } });
  const copies = fs.statSync(path.join(home, "muster.db")).size / (agents * 200_000);
  report(`${agents} prompts of 200 kB, peak MB`, peakMb, 600, "");
  report("Their database, times their size", copies, 1.1, "");
});

import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { DIALECTS, programVariables } from "@/test/runtimes/dialects";
import installPrograms from "@/test/runtimes/install-programs";
import { play } from "@/test/server/definitions/scripts/play-script";
import { startWorkerProcess } from "@/test/support/cli";
import { badRequest } from "@/test/support/model-server";
import { fanOut, setUpRuns } from "@/test/support/runs";
import { scratchFolder } from "@/test/support/scratch";
import { alternate, peakRssMb, report, timed, timedModel, treeCpuMs } from "./support";

const FILES = { "notes.txt": "A line of notes.\n".repeat(100) };

const after = (ms: number) => () => sleep(ms, "Done.");
const instantly = () => "Done.";
const threeTurns =
  (runtime: string) =>
  ({ turn }) =>
    turn < 3 ? DIALECTS[runtime].read("notes.txt") : "Done.";

/** A `muster worker` process with a database of its own. */
async function muster(respond, variablesOf = (model) => model.variables, options = {}) {
  const model = await timedModel(respond);
  const runs = await setUpRuns({ files: FILES, variables: variablesOf(model), worker: false });
  const { child, kill } = await startWorkerProcess(runs.variables);
  async function work(agents: number) {
    const id = await runs.start(fanOut(agents), { ...options, maxAgents: agents });
    // Polled slowly, to leave the cores to what is measured.
    while ((await runs.read(id)).status === "running") await sleep(500);
    expect(await runs.read(id)).toMatchObject({ status: "completed", agents: { answered: agents } });
  }
  return { model, pid: child.pid, work, end: kill };
}

async function baseline(kind: "fetch" | "sdk", respond) {
  const model = await timedModel(respond);
  const program = path.join(import.meta.dirname, "baseline.mjs");
  const child = spawn(process.execPath, [program, kind, model.url], { cwd: scratchFolder(FILES), env: {} });
  onTestFinished(() => void child.kill());
  async function work(agents: number) {
    child.stdin.write(`${agents}\n`);
    await once(child.stdout, "data");
  }
  return { model, pid: child.pid, work, end: () => child.kill() };
}

async function measure(starting, agents: number) {
  const { model, pid, work, end } = await starting;
  await work(agents);
  expect(model.requestCount()).toBe(agents);
  const figures = { ms: model.spanMs(), rssMb: peakRssMb(pid) };
  await end();
  return figures;
}

async function cpuPerAgent(starting, agents: number) {
  const { model, pid, work, end } = await starting;
  await work(8);
  const before = treeCpuMs(pid);
  await work(agents);
  expect(model.requestCount()).toBe((8 + agents) * 3);
  const cpuMs = treeCpuMs(pid) - before;
  await end();
  return cpuMs / agents;
}

test("400 agents of 200 ms", async () => {
  let rssMb = 0;
  const [bare, ours] = await alternate(
    3,
    async () => (await measure(baseline("fetch", after(200)), 400)).ms,
    async () => {
      const figures = await measure(muster(after(200)), 400);
      rssMb = Math.max(rssMb, figures.rssMb);
      return figures.ms;
    },
  );
  report("400 agents, times a fetch pool", ours / bare, 1.08, `${ours | 0} ms against ${bare | 0} ms.`);
  report("A worker with 8 agents at work, peak MB", rssMb, 300, "");
});

test("10,000 instant agents", async () => {
  const small = await measure(muster(instantly), 1000);
  const large = await measure(muster(instantly), 10_000);
  const detail = `${large.ms | 0} ms against ${small.ms | 0} ms.`;
  report("10,000 agents, times 1,000", large.ms / small.ms, 11, detail);
  report("10,000 agents, peak MB", large.rssMb, 600, "");
});

test("CPU per three-turn agent", async () => {
  const [bare, ours] = await alternate(
    3,
    () => cpuPerAgent(baseline("sdk", threeTurns("builtin")), 400),
    () => cpuPerAgent(muster(threeTurns("builtin")), 400),
  );
  report("CPU, times an AI SDK loop", ours / bare, 2, `${ours.toFixed(1)} ms against ${bare.toFixed(1)} ms.`);

  installPrograms();
  const variablesOf = (model) => ({ ...programVariables(), ...model.variablesFor("anthropic") });
  const options = { runtime: "claude", model: DIALECTS.claude.model };
  const claude = await cpuPerAgent(muster(threeTurns("claude"), variablesOf, options), 16);
  report("CPU, times the claude runtime", ours / claude, 0.25, `Against ${claude | 0} ms.`);
});

test("resuming 5,000 stored answers", async () => {
  const body = `const answers = await (async () => { ${fanOut(5000)} })(); return agent("last of " + answers.length);`;
  let reachEnd = () => {};
  const respond = ({ prompt }) => (prompt.startsWith("last") ? (reachEnd(), badRequest()) : "Done.");
  const runs = await setUpRuns({ respond, worker: false });
  await startWorkerProcess(runs.variables);
  const { id } = await runs.run(body, { maxAgents: 6000 });

  const [alone, ours] = await alternate(
    5,
    () => timed(() => play(body, { answer: instantly })),
    async () => {
      const reached = new Promise<void>((resolve) => (reachEnd = resolve));
      const resumed = runs.resume(id);
      const ms = await timed(() => reached);
      expect((await resumed).agents).toMatchObject({ reused: 5000, failed: 1 });
      return ms;
    },
  );
  report("Resume, times the script alone", ours / alone, 3, `${ours | 0} ms against ${alone | 0} ms.`);
});

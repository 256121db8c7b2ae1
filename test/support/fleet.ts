import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished } from "vitest";
import { apiRouter } from "@/server/api/router";
import { startWorkerProcess } from "./cli";
import { createLatch, startModelServer } from "./model-server";
import { fixerWriting, isFixer, MENDED, postProject } from "./optimizations";
import { scrubbedVariables, testContext } from "./platform";
import { startPostgres } from "./postgres";
import { script } from "./runs";
import { git, scratchRepository } from "./scratch";

const RUNS = 50;
const AGENTS = 100;
const TRIALS = 4;
const HOSTS = ["one", "two", "three"];
/** Only a hang takes this long. */
export const FLEET_LIMIT_MS = 15 * 60_000;

const FAN_OUT = `return parallel(Array.from({ length: ${AGENTS} }, (_, i) => () => agent(args + " task " + i)));`;
const TRIAL = `const name = await agent("name"); if (await agent(name) !== "re: " + name) throw new Error("wrong")`;

/** Three worker processes, each a host with its own data folder, on a PostgreSQL server of their own. */
export async function startFleet(inngestVariables: object) {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const watch = { asked: new Set<string>(), committed: new Set<string>(), askedAgain: [] as string[] };
  let gate = { afterRequests: Infinity, reached: createLatch(), passed: createLatch() };
  const model = await startModelServer(async (request) => {
    const { prompt } = request;
    if (isFixer(request)) return fixerWriting({ "task.sh": MENDED })(request);
    if (prompt === "name") return `trial ${model.requests.length}`;
    if (watch.committed.has(prompt)) watch.askedAgain.push(prompt);
    watch.asked.add(prompt);
    // Holding later replies puts each fault in the middle of the work, however fast this machine is.
    if (watch.asked.size >= gate.afterRequests) {
      gate.reached.open();
      await gate.passed.opened;
    }
    return `re: ${prompt}`;
  });

  const shared = { ...(await postgres.databaseVariables()), ...model.variables, ...inngestVariables };
  const ctx = await testContext({ ...shared, MUSTER_HOST_NAME: "dashboard", MUSTER_LOG_LEVEL: "silent" });
  const api = apiRouter.createCaller(ctx);
  const origin = scratchRepository(postProject());
  const { id: projectId } = await api.projects.add({ location: `file://${origin}` });
  const settings = HOSTS.map((host) => scrubbedVariables({ ...shared, MUSTER_HOST_NAME: host }));
  const startWorker = async (index: number) => {
    const worker = await startWorkerProcess(settings[index], ["--port", "0"]);
    await expect.poll(() => worker.output.stderr).toContain("The worker registered with Inngest");
    return worker;
  };
  const workers = await Promise.all(HOSTS.map((_host, index) => startWorker(index)));

  const unfinished = () => ctx.db.job.count({ where: { state: { not: "idle" } } });
  const allDone = () => expect.poll(unfinished, { timeout: FLEET_LIMIT_MS, interval: 500 }).toBe(0);
  const noteCommitted = async () => {
    const where = { status: "answered" };
    for (const { label } of await ctx.db.agentCall.findMany({ where, select: { label: true } }))
      watch.committed.add(label);
  };
  const holdRepliesFrom = (afterRequests: number) => {
    const { passed } = gate;
    gate = { afterRequests, reached: createLatch(), passed: createLatch() };
    passed.open();
  };
  const kill = async (index: number) => {
    await workers[index].kill();
    await noteCommitted();
    workers[index] = await startWorker(index);
  };
  const restartDatabase = async () => {
    await noteCommitted();
    await postgres.stop();
    // The replies that were held arrive while their answers cannot be stored.
    gate.passed.open();
    await sleep(1000);
    await postgres.start();
  };

  /**
   * 50 runs of 100 agents and a measurement, through kills and a crash of the database. A fault makes every
   * live run start over, so they come in waves, which costs less, unless `allAtOnce` is set.
   */
  async function survivesFaults({ kills = 3, allAtOnce = false } = {}) {
    const victims = fc.sample(fc.nat(HOSTS.length - 1), { seed: 4780, numRuns: kills, unbiased: true });
    const faults = victims.map((victim) => () => kill(victim));
    faults.splice(Math.ceil(kills / 2), 0, restartDatabase);
    const pointOf = (index: number) => ((index + 1) * RUNS * AGENTS) / (faults.length + 1);
    holdRepliesFrom(pointOf(0));

    const proposal = { projectId, approve: true };
    const trials = { workflow: { script: script(TRIAL) }, runs: TRIALS };
    const measurement = await api.measurements.propose({ ...proposal, ...trials });
    const ids: string[] = [];
    const startRunsUpTo = async (total: number) => {
      while (ids.length < total) {
        const work = { workflow: { script: script(FAN_OUT) }, argsText: `run ${ids.length}` };
        ids.push((await api.runs.propose({ ...proposal, ...work, options: { concurrency: 50 } })).id);
      }
    };
    for (const [index, fault] of faults.entries()) {
      await startRunsUpTo(allAtOnce ? RUNS : pointOf(index) / AGENTS + HOSTS.length);
      await gate.reached.opened;
      await fault();
      holdRepliesFrom(index + 1 < faults.length ? pointOf(index + 1) : Infinity);
    }
    await startRunsUpTo(RUNS);
    await allDone();

    for (const [index, id] of ids.entries()) {
      const result = Array.from({ length: AGENTS }, (_, task) => `re: run ${index} task ${task}`);
      const agents = { total: AGENTS, answered: AGENTS };
      expect(await api.runs.get({ id })).toMatchObject({ status: "completed", attempt: 1, agents, result });
    }
    expect(await api.measurements.get(measurement)).toMatchObject({ status: "completed", passed: TRIALS });
    expect(watch.askedAgain).toEqual([]);
    expect([...watch.committed].filter((label) => watch.asked.has(label)).length).toBeGreaterThan(AGENTS);
    // Calls in flight are asked again, which shows that the faults hit something.
    expect(model.requests.length).toBeGreaterThan(watch.asked.size + TRIALS);
    for (const { child } of workers) expect(child.exitCode).toBeNull();
  }

  /** A chat turn, an optimization, and a schedule that only the cron can fire. */
  async function doesOtherWork(nextCron: () => Promise<unknown>) {
    const workflow = { name: "post" };
    const { sessionId } = await api.sessions.send({ to: { projectId }, text: "hello" });
    const optimization = await api.optimizations.propose({
      projectId,
      workflow,
      runs: 2,
      quick: true,
      approve: true,
    });
    const schedule = await api.schedules.add({ projectId, workflow, runs: 1, cron: "0 0 29 2 *" });
    await ctx.db.schedule.update({ where: { id: schedule.id }, data: { nextAt: new Date(0) } });
    await nextCron();
    await expect.poll(() => ctx.db.occurrence.count(), { timeout: FLEET_LIMIT_MS, interval: 500 }).toBe(1);
    await allDone();

    const { entries } = await api.sessions.changes({ id: sessionId });
    expect(entries.at(-1).message).toMatchObject({ role: "assistant", text: "re: hello" });
    const { branch, status } = await api.optimizations.get(optimization);
    expect(status).toBe("completed");
    expect(git(origin, "show", `${branch}:task.sh`)).toBe(MENDED.trim());
    expect(await ctx.db.measurement.findMany({ where: { scheduleId: schedule.id } })).toMatchObject([
      { status: "completed" },
    ]);
  }

  async function drains() {
    const exits = await Promise.all(workers.map((worker) => worker.kill("SIGTERM")));
    expect(exits.map(({ status }) => status)).toEqual([0, 0, 0]);
    expect(await ctx.db.worker.count({ where: { state: "left" } })).toBe(HOSTS.length);
  }

  return { ctx, survivesFaults, doesOtherWork, drains };
}

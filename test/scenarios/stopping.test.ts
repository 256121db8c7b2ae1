import { expect, test } from "vitest";
import { runWork } from "@/server/runs/run-work";
import { stopWork } from "@/server/work/stop";
import { commandLine, startMuster, startWorkerProcess } from "@/test/support/cli";
import { callTool, silence } from "@/test/support/model-server";
import { markedSleep } from "@/test/support/processes";
import { fanOut, script, setUpRuns } from "@/test/support/runs";

const SHORT_LEASE = { MUSTER_LEASE_MS: "2000" };

/** Answers the first six tasks, and the others only once `answerAll` has been called. */
function sixOfTen() {
  let answersAll = false;
  const respond = ({ prompt }) => (answersAll || /[0-5]$/.test(prompt) ? `re: ${prompt}` : silence());
  return { respond, answerAll: () => (answersAll = true) };
}

test("a run reads stopped only once its whole process tree has ended", async () => {
  const sleep = markedSleep();
  const command = `trap '' TERM; setsid ${sleep.command} & ${sleep.command} & wait`;
  const { ctx, start, finish } = await setUpRuns({ respond: () => callTool("shell", { command }) });
  const id = await start(`return agent("build")`);
  await expect.poll(sleep.running).toBe(2);

  expect((await stopWork(ctx, runWork, { id })).status).toBe("stopping");
  expect(await finish(id)).toMatchObject({ status: "stopped", reason: "Stopped by Test admin" });
  expect(sleep.running()).toBe(0);
});

test("Stop does not wait for a script that never yields", async () => {
  const { ctx, start, finish, read } = await setUpRuns();
  const id = await start(`await agent("a"); while (true) {}`);
  await expect.poll(async () => (await read(id)).agents.answered).toBe(1);
  await stopWork(ctx, runWork, { id });
  expect(await finish(id)).toMatchObject({ status: "stopped", error: null });
});

test("a run outlives the terminal that started it, and its answers are not asked again", async () => {
  const { respond, answerAll } = sixOfTen();
  const files = { "demo.js": script(fanOut(10)) };
  const runs = await setUpRuns({ respond, files, variables: SHORT_LEASE, worker: false });
  const { ctx, directory, variables, timesAsked } = runs;
  const terminal = startMuster(["run", "demo.js", "--yes"], { cwd: directory, variables });
  await expect.poll(async () => (await ctx.db.run.findFirst())?.agentsAnswered).toBe(6);
  await terminal.kill();

  answerAll();
  const { id } = await ctx.db.run.findFirstOrThrow();
  const { status, json } = await commandLine(directory, variables)("resume", id);
  expect(status).toBe(0);
  expect(json).toMatchObject({ status: "completed", attempt: 1, agents: { answered: 10, reused: 6 } });
  expect([0, 1, 2, 3, 4, 5].map((task) => timesAsked(`task ${task}`))).toEqual([1, 1, 1, 1, 1, 1]);
});

test("with its only worker killed, a run says so, its commands end, and Stop can be repeated", async () => {
  const sleep = markedSleep();
  const { ctx, variables, start, read, calls } = await setUpRuns({
    respond: () => callTool("shell", { command: sleep.command }),
    variables: SHORT_LEASE,
    worker: false,
  });
  const worker = await startWorkerProcess(variables);
  const id = await start(`return agent("build")`);
  await expect.poll(sleep.running).toBe(1);
  await expect.poll(async () => (await calls(id)).length).toBe(1);
  await worker.kill();
  await expect.poll(sleep.running).toBe(0);
  await expect.poll(async () => (await read(id)).missingWorker).toContain("No worker is attached");

  await Promise.all([stopWork(ctx, runWork, { id }), stopWork(ctx, runWork, { id })]);
  const { status, history } = await read(id);
  expect(status).toBe("stopped");
  expect(history.filter((event) => event.status === "stopped")).toHaveLength(1);
  expect(await calls(id)).toMatchObject([{ status: "cancelled" }]);
});

test("Ctrl-C stops the run, and Resume says how many answers it reuses", async () => {
  const { respond, answerAll } = sixOfTen();
  const files = { "demo.js": script(fanOut(10)) };
  const { ctx, directory, variables } = await setUpRuns({ respond, files, worker: false });
  const terminal = startMuster(["run", "demo.js", "--yes", "--json"], { cwd: directory, variables });
  await expect.poll(async () => (await ctx.db.run.findFirst())?.agentsAnswered).toBe(6);
  const { status, stdout } = await terminal.kill("SIGINT");
  expect([status, JSON.parse(stdout).status]).toEqual([3, "stopped"]);

  answerAll();
  const resumed = await commandLine(directory, variables)("resume", JSON.parse(stdout).id);
  expect(resumed.stderr).toContain("reuses 6 answers, runs 4 agents");
  expect(resumed.json).toMatchObject({ status: "completed", attempt: 2, agents: { total: 10, reused: 6 } });
});

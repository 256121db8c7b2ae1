import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { resumeRun } from "@/server/runs/resume-run";
import { runWork } from "@/server/runs/run-work";
import { stopWork } from "@/server/work/stop";
import { answerQuestion } from "@/server/runs/steps/answer-question";
import { listQuestions } from "@/server/runs/steps/questions";
import { badRequest } from "@/test/support/model-server";
import { script, setUpRuns } from "@/test/support/runs";
import { driveJob } from "@/worker/drivers/drive-job";

/**
 * Every prompt spells out all that the script has seen so far, in order, with the budget's reading. A replay that
 * differed from the first pass in any way would therefore ask for a prompt that has no stored answer.
 */
const PRELUDE = `
  const seen = [];
  const note = (value) => { seen.push(String(value)); log(seen.length + " " + value); return value; };
  const soFar = (kind) => [kind, budget.spent(), ...seen].join(" ");
  const prompt = (kind) => agent(soFar(kind)).then(note);
  const run = () => shell(["sh", "-c", "printf p$$$(date +%N)", soFar("run")]).then(({ stdout }) => note(stdout));
  const list = () => glob(["*", soFar("list")]).then((files) => note("g" + files.length));
  const question = () => ask(soFar("question")).then(note);
  const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms)).then(() => note("t" + ms));`;

const CHILD = script(`return Promise.all([agent("ok child " + args), agent("ok child " + args)])`, {
  name: "child",
});

function programs(mayFail: boolean) {
  const leaf = fc.oneof(
    { weight: 4, arbitrary: fc.constant(`prompt("ok")`) },
    { weight: mayFail ? 2 : 0, arbitrary: fc.constant(`prompt("fail")`) },
    { weight: 2, arbitrary: fc.constantFrom("run()", "list()", "question()") },
    fc.nat(30).map((ms) => `wait(${ms})`),
    fc.constant(`workflow("child", seen.join()).then(note)`),
  );
  const combine = (part: fc.Arbitrary<string>) =>
    fc.tuple(fc.nat(2), fc.array(part, { minLength: 2, maxLength: 3 })).map(([kind, parts]) => {
      const tasks = parts.map((code) => `() => ${code}`).join();
      if (kind === 0) return `parallel([${tasks}])`;
      if (kind === 1) return `pipeline([1, 2], ${tasks})`;
      return `(async (all) => { note("won " + await Promise.race(all)); await Promise.all(all); return 1 })([${parts}])`;
    });
  return combine(fc.oneof(leaf, combine(leaf))).map((code) => `${PRELUDE}\nawait ${code};\nreturn seen;`);
}

const delays = fc.array(fc.nat(15), { minLength: 7, maxLength: 7 });
const interruptions = fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1, maxLength: 3 });

async function setUp() {
  const world = { delaysMs: [0], answers: 0, onRequest: () => {} };
  const runs = await setUpRuns({
    async respond({ prompt }) {
      const number = ++world.answers;
      world.onRequest();
      await sleep(world.delaysMs[number % world.delaysMs.length]);
      return prompt.startsWith("fail")
        ? badRequest()
        : { text: `a${number}`, usage: { output: (number % 7) + 1 } };
    },
    files: { ".claude/workflows/child.js": CHILD },
    worker: false,
  });

  /** One drive, cut short after `requests` model calls. A person then answers whatever is open. */
  async function drive(id: string, requests = Infinity) {
    const halt = new AbortController();
    world.onRequest = () => void (--requests === 0 && halt.abort());
    await driveJob(runs.ctx, id, {
      durationMs: null,
      drain: halt.signal,
      halt: halt.signal,
      isForeground: true,
    });
    for (const question of await listQuestions(runs.ctx, { id }))
      await answerQuestion(runs.ctx, { id, questionId: question.id, text: `q${++world.answers}` });
  }

  async function expectOneHistory(id: string) {
    while ((await runs.read(id)).status === "running") await drive(id);
    const { result, agents } = await runs.read(id);
    const notes = (await runs.log(id)).filter((line) => /^\d/.test(line));
    expect(notes).toEqual(result.map((value, index) => `${index + 1} ${value}`));
    const settled = await runs.ctx.db.agentCall.count({
      where: { runId: id, status: { in: ["answered", "failed"] } },
    });
    expect([agents.total, agents.answered + agents.failed]).toEqual([settled, settled]);
    // A step that a replay had asked for in other words would have left a second outcome.
    const outcomes = await runs.ctx.db.stepCall.count({ where: { runId: id, status: "done" } });
    expect(result.filter((value) => /^[pgq]\d/.test(value))).toHaveLength(outcomes);
  }

  return { ...runs, world, drive, expectOneHistory };
}

test("a replay sees what the first pass saw, failures included, whatever the finishing order", async () => {
  const { world, start, drive, expectOneHistory } = await setUp();
  await fc.assert(
    fc.asyncProperty(programs(true), delays, interruptions, async (body, delaysMs, cuts) => {
      world.delaysMs = delaysMs;
      const id = await start(body, { concurrency: 3 });
      for (const requests of cuts) await drive(id, requests);
      await drive(id);
      await expectOneHistory(id);
    }),
    { seed: 1, numRuns: 15, endOnFailure: true },
  );
});

test("Stop and Resume keep every answer, whatever the finishing order", async () => {
  const { ctx, world, start, read, drive, expectOneHistory } = await setUp();
  await fc.assert(
    fc.asyncProperty(programs(false), delays, interruptions, async (body, delaysMs, cuts) => {
      world.delaysMs = delaysMs;
      const id = await start(body, { concurrency: 3 });
      let kept = 0;
      for (const requests of cuts) {
        await drive(id, requests);
        if ((await stopWork(ctx, runWork, { id })).status !== "stopped") break;
        kept = (await resumeRun(ctx, { id })).agents.reused;
      }
      await drive(id);
      await expectOneHistory(id);
      expect((await read(id)).agents.reused).toBe(kept);
    }),
    { seed: 2, numRuns: 10, endOnFailure: true },
  );
});

import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { readPlan } from "@/server/runs/read-plan";
import { startWorkerProcess } from "@/test/support/cli";
import { setUpRuns } from "@/test/support/runs";
import { writeFiles } from "@/test/support/scratch";
import { report, timed, timedModel } from "./support";

const fileOf = (index: number) => `src/file-${index}.ts`;
const SOURCE = "export const line = 1;\n".repeat(100);

/** Each agent reads the shared rules and its own file, and then answers with the file's length. */
function review({ turn, prompt, toolResults }) {
  if (turn > 1) return `${toolResults[1].output.length} characters`;
  return { toolCalls: ["rules.md", prompt].map((path) => ({ name: "read_file", input: { path } })) };
}

async function audit(agents: number) {
  const names = Array.from({ length: agents }, (_, index) => fileOf(index));
  const files = {
    "rules.md": "A rule.\n".repeat(100),
    ...Object.fromEntries(names.map((name) => [name, SOURCE])),
  };
  const model = await timedModel(review);
  const runs = await setUpRuns({ files, variables: model.variables, worker: false });
  await startWorkerProcess(runs.variables);
  const body = `return pipeline(${JSON.stringify(names)}, (file) => agent(file));`;
  const propose = (more: object) => runs.propose(body, { options: { maxAgents: agents }, ...more });

  async function run(incremental: boolean) {
    const before = model.requestCount();
    const { id } = await propose({ incremental, approve: true });
    const row = () => runs.ctx.db.run.findUniqueOrThrow({ where: { id } });
    // Polled slowly, to leave the cores to what is measured.
    while ((await row()).status === "running") await sleep(500);
    const { status, startedAt, endedAt, agentsStarted } = await row();
    expect(status).toBe("completed");
    const { result } = await runs.read(id);
    return { result, agentsStarted, ms: endedAt - startedAt, modelCalls: model.requestCount() - before };
  }
  return { ...runs, run, propose };
}

test("3 changed files of 300", async () => {
  const { run, directory } = await audit(300);
  const fresh = await run(false);
  const changed = [7, 150, 299];
  writeFiles(directory, Object.fromEntries(changed.map((index) => [fileOf(index), "changed\n"])));
  const { result, agentsStarted, modelCalls } = await run(true);
  expect(result).toEqual(
    fresh.result.map((answer, index) => (changed.includes(index) ? "8 characters" : answer)),
  );
  report(
    "3 changed files of 300, agents asked",
    agentsStarted,
    3,
    `${modelCalls} model calls against ${fresh.modelCalls}.`,
  );
});

test("1,000 unchanged agents", async () => {
  const { run, propose, ctx } = await audit(1000);
  const fresh = await run(false);
  const { result, modelCalls, ms } = await run(true);
  expect(result).toEqual(fresh.result);
  const proposed = await propose({ incremental: true });
  const planMs = await timed(async () => expect((await readPlan(ctx, proposed)).reuse.answers).toBe(1000));
  const detail = `${ms} ms against ${fresh.ms} ms for a fresh run. Its plan takes ${planMs | 0} ms.`;
  report("1,000 unchanged agents, model calls", modelCalls, 0, detail);
});

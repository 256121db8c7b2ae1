import { expect, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import { setPrice } from "@/server/models/model-settings";
import { badRequest } from "@/test/support/model-server";
import { fanOut, setUpRuns } from "@/test/support/runs";
import { growRuns } from "./grow";

const RUNS = 100_000;

test("usage and the reliability of real runs, with 100,000 runs in the period", async () => {
  const { ctx, project, run } = await setUpRuns({
    respond: ({ prompt }) => (prompt === "task 1" ? badRequest() : "ok"),
  });
  await setPrice(ctx, { model: "local/test-model", input: 1, output: 1 });
  await growRuns(ctx.db, (await run(fanOut(1))).id, RUNS * 0.9 - 1);
  await growRuns(ctx.db, (await run(fanOut(2))).id, RUNS * 0.1 - 1);
  const { usage } = apiRouter.createCaller(ctx);
  await usage.setBudget({ scope: "project", holder: project.id, monthlyUsd: 1000 });
  const projectId = project.id;
  // Each read asks for another period, since a large sum is kept for a minute.
  let days = 90;
  const reads = {
    "Real runs of all 20 workflows": () => usage.realRuns({ projectId, days: days++ }),
    "Real runs of one workflow": () => usage.realRuns({ projectId, workflow: "demo1", days: days++ }),
    "Usage by person": () => usage.report({ by: ["person"] }),
    "A budget": () => usage.budgets(),
  };
  expect((await reads["Real runs of all 20 workflows"]()).reduce((sum, { runs }) => sum + runs, 0)).toBe(
    RUNS,
  );
  expect((await reads["Usage by person"]()).total.calls).toBe(RUNS);
  for (const [name, read] of Object.entries(reads)) {
    const cpuMs: number[] = [];
    for (let turn = 0; turn < 5; turn++) {
      const before = process.cpuUsage();
      await read();
      const { user, system } = process.cpuUsage(before);
      cpuMs.push((user + system) / 1000);
    }
    process.stdout.write(`${name}: ${Math.round(cpuMs.sort((a, b) => a - b)[2])} ms of CPU\n`);
  }
});

import { expect, test } from "vitest";
import type { Release, ScriptExecution } from "@/server/core/runs/script-protocol";
import { openSandbox } from "@/server/definitions/scripts/sandbox";
import { taskScript } from "@/server/runs/pinned-task";
import { openExecution } from "@/worker/drivers/run/open-execution";

async function stepsOf(execution: ScriptExecution, release: Release) {
  const steps = [await execution.start(), await execution.release(1, release, 0)];
  await execution.close();
  return steps.map(({ effects, ending }) => JSON.stringify({ effects, ending }));
}

test.each<[string, Release]>([
  ["true", { type: "answer", answerJson: JSON.stringify("é\n\0\ud800") }],
  ["false", { type: "no-answer" }],
  [" ", { type: "no-answer" }],
])("the task %j goes the same with and without the sandbox", async (prompt, release) => {
  const args = { prompt, options: { label: "Trial 1", phase: "Task" } };
  const input = { script: taskScript(), args, tokenBudget: null };

  expect(await stepsOf(openExecution(input), release)).toEqual(await stepsOf(openSandbox(input), release));
});

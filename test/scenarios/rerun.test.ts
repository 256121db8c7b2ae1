import { expect, test } from "vitest";
import { readAgent } from "@/server/runs/read-agent";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { fanOut, setUpRuns } from "@/test/support/runs";

async function setUp(options?: Parameters<typeof setUpRuns>[0]) {
  const runs = await setUpRuns(options);
  const rerun = async (from: string, body: string, proposal: object = {}) =>
    runs.finish((await runs.propose(body, { from, approve: true, ...proposal })).id);
  return { ...runs, rerun };
}

describeOnEachDatabase("a rerun", (databaseVariables) => {
  test("pays only for the calls that differ, and takes the rest with their conversations past the agent cap", async () => {
    const { ctx, run, rerun, model, calls } = await setUp({ variables: await databaseVariables() });
    const first = await run(`await agent("old start"); await (async () => { ${fanOut(5)} })(); return typo;`);
    expect(first.status).toBe("failed");

    const second = await rerun(first.id, `await agent("new start"); ${fanOut(5)}`, {
      options: { maxAgents: 1 },
    });

    expect(second).toMatchObject({
      status: "completed",
      result: [0, 1, 2, 3, 4].map((index) => `re: task ${index}`),
      agents: { total: 6, answered: 6, failed: 0, reused: 5 },
    });
    expect(model.requests).toHaveLength(7);
    const { messages } = await readAgent(ctx, { callId: (await calls(second.id))[3].id, fromMessage: 0 });
    expect(messages).toMatchObject([{ text: "task 2" }, { text: "re: task 2" }]);
  });
});

import { execFileSync, spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { describeFullDisk } from "@/server/core/errors";
import { startWorkerProcess } from "@/test/support/cli";
import { createLatch } from "@/test/support/model-server";
import { fanOut, setUpRuns } from "@/test/support/runs";

const hasPrlimit = spawnSync("prlimit", ["--version"]).status === 0;

test.skipIf(!hasPrlimit)(
  "a worker whose writes fail shows the script nothing unsaved, and goes on once they work (needs util-linux)",
  async () => {
    const secondHalf = createLatch();
    const runs = await setUpRuns({
      worker: false,
      variables: { MUSTER_LEASE_MS: "2000" },
      respond: async ({ prompt }) => {
        if (/task [4-7]/.test(prompt)) await secondHalf.opened;
        return `re: ${prompt}`;
      },
    });
    const worker = await startWorkerProcess(runs.variables);
    const limitFileSize = (bytes: string) =>
      execFileSync("prlimit", [`--pid=${worker.child.pid}`, `--fsize=${bytes}:`]);
    const id = await runs.start(`await (async () => { ${fanOut(8)} })(); return agent("sum up");`);
    await expect.poll(async () => (await runs.read(id)).agents.answered).toBe(4);
    const askedOfFirstHalf = () => [0, 1, 2, 3].map((task) => runs.timesAsked(`task ${task}`));
    const askedBefore = askedOfFirstHalf();

    limitFileSize("0");
    secondHalf.open();
    await expect.poll(() => worker.output.stderr).toContain("The worker could not reach the database");
    expect(await runs.read(id)).toMatchObject({ status: "running", agents: { answered: 4 } });
    expect(runs.timesAsked("sum up")).toBe(0);

    limitFileSize("unlimited");
    expect(await runs.finish(id)).toMatchObject({ status: "completed", result: "re: sum up" });
    expect(askedOfFirstHalf()).toEqual(askedBefore);
  },
);

test("a full database refuses a new run in words that name the fix, and keeps the old ones", async () => {
  const { ctx, propose, read } = await setUpRuns({ worker: false });
  const kept = await propose("return 1;");
  await ctx.db.$queryRawUnsafe("PRAGMA max_page_count = 1");
  const refusal = await propose(`return "${"x".repeat(200_000)}";`).catch(describeFullDisk);
  expect(refusal).toMatch(/^The disk is full.*Free some space/);
  expect(await read(kept.id)).toMatchObject({ status: "awaiting-approval" });
  expect(await ctx.db.run.count()).toBe(1);
});

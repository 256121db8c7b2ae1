import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";

describe("the leaderboard", () => {
  test("drops a workflow whose file is deleted, and keeps one that has moved", async () => {
    const files = { "a/workflow.md": workflowMd("true") };
    const { api, measure, projectId, directory } = await setUpMeasuring({ files });
    const { id } = await measure({ name: "post" }, { runs: 1 });
    fs.renameSync(path.join(directory, "a"), path.join(directory, "b"));
    expect(await api.leaderboard({ projectId })).toMatchObject([{ id }]);

    fs.rmSync(path.join(directory, "b"), { recursive: true });
    expect(await api.leaderboard({ projectId })).toEqual([]);
    expect(await api.leaderboard({})).toEqual([]);
    expect(await api.leaderboard({ projectId, workflow: "post" })).toMatchObject([
      { id, trend: [{ passed: 1, failed: 0, unverified: 0 }] },
    ]);
  });
});

describe("a settled comparison", () => {
  test("leads with the settled verdict, in its exports too", async () => {
    const { api, measure, finish, projectId } = await setUpMeasuring();
    const before = await measure(workflowMd("false"), { runs: 1 });
    await api.saveBaseline({ id: before.id });
    const after = await measure(workflowMd("true"), { runs: 1 });
    const pair = { beforeId: before.id, afterId: after.id };
    expect(await api.compare(pair)).toMatchObject({ verdict: "inconclusive", unsettled: null });

    const settlement = await finish((await api.settle({ ...pair, parallel: 4, approve: true })).id);
    const settled = {
      verdict: "improved",
      summary: expect.stringContaining(settlement.reason),
      unsettled: { verdict: "inconclusive" },
      after: { id: after.id },
    };
    expect(await api.compare(pair)).toMatchObject(settled);
    expect(await api.compare({ projectId, workflow: "post" })).toMatchObject(settled);
    expect(await api.exportComparison({ ...pair, format: "markdown" })).toMatch(
      /^### post: improved\n\nImproved/,
    );
    expect(await api.exportComparison({ ...pair, format: "csv" })).toContain("\nverdict,,improved,\n");
    expect(await api.leaderboard({ projectId })).toMatchObject([{ id: settlement.id }]);
  });
});

describe("importing a baseline", () => {
  test.each(['{"name": "muster"}', "[1, 2]"])("says that %s is no baseline", async (text) => {
    const { api, projectId } = await setUpMeasuring({ worker: false });
    await expect(api.importBaseline({ projectId, workflow: "post", text })).rejects.toThrow(
      "It is JSON, but not a baseline.",
    );
  });
});

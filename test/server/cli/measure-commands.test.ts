import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { commandLine } from "@/test/support/cli";
import { workflowMd } from "@/test/support/measurements";
import { scrubbedVariables } from "@/test/support/platform";
import { scratchFolder, scratchRepository, writeFiles } from "@/test/support/scratch";

test("the commands lead from a missed gate to a comparison, with no model", async () => {
  const directory = scratchRepository({
    "jobs/workflow.md": workflowMd("sh post.sh"),
    "post.sh": '[ $MUSTER_TRIAL -gt 2 ] || { echo "Element is not visible"; exit 1; }',
  });
  const muster = commandLine(directory, scrubbedVariables());
  const stored = (name: string) =>
    JSON.parse(fs.readFileSync(path.join(directory, ".workflow-optimizer/workflows/post", name), "utf8"));

  const before = await muster("measure", "jobs/workflow.md", "--min-rate", "0.8", "--yes");
  expect(before.status).toBe(1);
  expect(before.json).toMatchObject({
    ...{ workflow: "post", status: "completed", reason: null, runs: 5, passed: 3, failed: 2, unverified: 0 },
    ...{ successRate: 0.6, interval: [expect.closeTo(0.2307, 4), expect.closeTo(0.8824, 4)] },
    ...{ avgTurns: null, avgCostUsd: null, efficiency: null, categories: { TIMING: 2 } },
  });
  expect(stored("results.json")).toEqual(before.json);
  expect((await muster("baseline", "save", "jobs")).status).toBe(0);
  expect(stored("baseline.json")).toMatchObject({ id: before.json.id, passed: 3 });

  writeFiles(directory, { "post.sh": "true" });
  expect(await muster("measure", "post", "--dry-run")).toMatchObject({ status: 0, json: { mostTrials: 5 } });
  const after = await muster("measure", "post", "--yes");
  expect(after).toMatchObject({ status: 0, json: { passed: 5 } });
  expect((await muster("compare", "post")).json).toMatchObject({
    verdict: "inconclusive",
    successRate: { before: 0.6, after: 1, delta: 0.4 },
    avgCostUsd: { before: null, after: null, delta: null },
  });
  expect((await muster("leaderboard")).json).toMatchObject([{ id: after.json.id }]);

  const unapproved = await muster("measure", "post");
  expect(unapproved).toMatchObject({ status: 3, stderr: expect.stringContaining("Side effects repeat") });
  expect((await muster("resume", after.json.id)).json.error.message).toContain("muster wait");
  const listed = (await muster("measurements")).json;
  expect(listed.map(({ status }) => status)).toEqual(["awaiting-approval", "completed", "completed"]);
});

test("categorize answers each line of its input, and check names the line of a bad criterion", async () => {
  const directory = scratchFolder({
    "workflow.md": workflowMd("true", { "Success Criteria": "- Looks right" }),
  });
  const input = '{"message": "401 Unauthorized"}\r\n\r\n{"message": "ENOSPC"}';
  const muster = commandLine(directory, scrubbedVariables(), { input });
  expect((await muster("categorize")).json).toMatchObject([{ category: "AUTH" }, { category: "UNKNOWN" }]);
  expect(await muster("check", "workflow.md")).toMatchObject({ status: 2, json: { error: { line: 9 } } });
});

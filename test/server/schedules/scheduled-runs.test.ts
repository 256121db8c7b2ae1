import { expect, it } from "vitest";
import { noticesOf } from "@/app/_schedules/schedule-notices";
import { apiRouter } from "@/server/api/router";
import { scheduleText } from "@/server/cli/schedule-text";
import { listAlertedProjects } from "@/server/schedules/read-schedules";
import { workflowMd } from "@/test/support/measurements";
import { badRequest, callTool } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { script } from "@/test/support/runs";
import { POST, setUpSchedules } from "@/test/support/schedules";
import { writeFiles } from "@/test/support/scratch";
import { listenForWebhooks } from "@/test/support/webhooks";

const AUDIT = ".claude/workflows/audit.js";
const BODY = `
  const files = ["a.js", "b.js"];
  const answers = await parallel(files.map((file) => () => agent(file)));
  return files.flatMap((file, at) => (answers[at] === "bad" ? { file, line: 1, title: "Uses eval" } : []));`;

function auditor({ prompt, turn, toolResults }) {
  if (turn === 1) return callTool("read_file", { path: prompt });
  const text = JSON.stringify(toolResults);
  return text.includes("garbled") ? badRequest() : text.includes("eval") ? "bad" : "fine";
}

async function setUpNightly(variables = {}) {
  const files = {
    [AUDIT]: script(BODY, { name: "audit" }),
    "a.js": "1",
    "b.js": "2",
    [POST]: workflowMd("true"),
  };
  const setUp = await setUpSchedules({ files, respond: auditor, variables });
  const { ctx, add, fire, schedules } = setUp;
  const runs = apiRouter.createCaller(ctx).runs;
  const { settled } = await listenForWebhooks(ctx);
  const { id } = await add({
    workflow: { name: "audit" },
    kind: "run",
    incremental: true,
    options: { maxCostUsd: 2 },
  });
  const finish = async (run) => {
    await expect.poll(async () => (await runs.get(run)).status).not.toBe("running");
    const news = (await settled()).splice(0);
    const notices = noticesOf(await schedules.get({ id })).map(({ title }) => title);
    expect(await listAlertedProjects(ctx)).toHaveLength(notices.length);
    return { ...(await runs.get(run)), news, types: news.map(({ type }) => type), notices };
  };
  const night = async (changes = {}) => {
    writeFiles(setUp.directory, changes);
    return finish((await fire(id)).run);
  };
  return { ...setUp, id, runs, finish, night };
}

describeOnEachDatabase("a schedule that runs a workflow", (databaseVariables) => {
  it("pays for changed files only, and speaks only of new findings, failures and recovery", async () => {
    const { night, schedules, id } = await setUpNightly(await databaseVariables());
    expect(await night()).toMatchObject({
      status: "completed",
      caps: { maxCostUsd: 2 },
      types: [],
      notices: [],
    });

    const found = await night({ "b.js": "eval(text)" });
    expect(found).toMatchObject({
      agents: { reused: 1 },
      types: ["schedule.findings"],
      notices: ["New findings"],
    });
    expect(found.news[0].data).toMatchObject({ runId: found.id, url: found.url, findings: { new: 1 } });
    expect(scheduleText(await schedules.get({ id }))).toContain("completed: 1 finding: 1 new, 0 fixed");
    expect(await night()).toMatchObject({ agents: { reused: 2 }, types: [], notices: [] });

    const failing = { status: "partial", types: ["schedule.failed"], notices: ["Failing"] };
    expect(await night({ "a.js": "garbled" })).toMatchObject(failing);
    expect(await night()).toMatchObject(failing);
    expect(await night({ "a.js": "1" })).toMatchObject({ types: ["schedule.recovered"], notices: [] });
  });
});

it("asks before a schedule runs a changed script, and then runs that version unasked", async () => {
  const { ctx, id, add, fire, runs, schedules, directory, finish, night } = await setUpNightly();
  writeFiles(directory, { [AUDIT]: script("return 2;", { name: "audit" }) });
  const { outcome, run } = await fire(id);
  expect([outcome, run.status]).toEqual(["asked", "awaiting-approval"]);
  expect((await fire(id)).outcome).toBe("skipped");
  await expect(schedules.runNow({ id })).rejects.toThrow(`Its last run, ${run.id}, awaits approval.`);

  await runs.approve(run);
  expect((await finish(run)).types).toEqual(["run.approval_needed", "schedule.failed", "schedule.recovered"]);
  const next = await night();
  expect(next).toMatchObject({ result: 2, types: [] });
  expect((await ctx.db.run.findUnique({ where: { id: next.id } })).settingsJson).toContain(
    '"isUnattended":true',
  );

  await expect(add({ kind: "run" })).rejects.toThrow("can run only a script");
  await expect(add({ incremental: true })).rejects.toThrow("Trials never reuse");
});

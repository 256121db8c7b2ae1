// Records what this checkout stores and answers, for later releases to be tested against.
// Usage, at a release that has a new migration: npx vitest run --mode=record
import fs from "node:fs";
import { expect, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import { projectForFolder } from "@/server/projects/add-project";
import { workflowMd } from "@/test/support/measurements";
import { badRequest, silence, startModelServer } from "@/test/support/model-server";
import { script } from "@/test/support/runs";
import { git, scratchRepository } from "@/test/support/scratch";
import { bearer, testApi } from "@/test/support/team";
import { listenForWebhooks } from "@/test/support/webhooks";
import { startWorker } from "@/worker/start-worker";
import { EVERY_KIND_OF_CALL, FILES, respond, SETTINGS, STORED_KEY } from "./story";

test("records this release", async () => {
  const model = await startModelServer((request) => {
    if (request.prompt === "refused") return badRequest();
    const isCutOff = request.prompt === "read the notes, slowly" && request.turn === 2;
    return isCutOff ? silence() : respond(request);
  });
  const team = await testApi({ ...model.variables, ...SETTINGS, MUSTER_URL: "http://127.0.0.1:4780" });
  const { ctx } = team;
  const { db } = ctx;
  const owner = await team.createOwner();
  const call = async (procedure: string, input?: object) => {
    const { data, error } = await team.call(owner, procedure, input);
    expect(error, procedure).toBeUndefined();
    return data;
  };
  const quiet = () => expect.poll(() => db.job.count({ where: { state: { not: "idle" } } })).toBe(0);
  const ended = async (procedure: string, input: object) => {
    const { id } = await call(procedure, { projectId, approve: true, ...input });
    await quiet();
    return id;
  };

  const directory = scratchRepository(FILES);
  const projectId = (await projectForFolder(ctx, directory, true)).id;
  const worker = await startWorker(ctx);
  const member = await team.addMember(owner, "member");
  const { token } = await call("tokens.create", { role: "member", name: "Nightly job" });
  const invitation = (await call("team.invite", { role: "viewer" })).url;
  const webhook = await listenForWebhooks(ctx);
  await call("models.saveServer", { provider: "lab", url: "http://127.0.0.1:9/v1", key: STORED_KEY });
  await call("models.setAlias", { name: "cheap", model: "local/small" });
  for (const name of ["local/test-model", "local/small"])
    await call("models.setPrice", { model: name, input: 1000, output: 2000 });
  await call("sessions.setWorkflowTool", { isOn: true });

  const run = (body: string, more: object = {}) =>
    ended("runs.propose", { workflow: { script: script(body) }, ...more });
  const measure = (markdown: string, more: object = {}) =>
    ended("measurements.propose", { workflow: { markdown }, runs: 2, ...more });
  const optimize = (more: object = {}) =>
    ended("optimizations.propose", { workflow: { name: "post" }, quick: true, runs: 1, ...more });
  const spending = `echo '{"type":"usage","turns":2,"costUsd":0.25}' >> "$MUSTER_EVENTS"`;
  const runs: Record<string, string> = {
    completed: await run(EVERY_KIND_OF_CALL),
    paused: await run(EVERY_KIND_OF_CALL, { options: { maxAgents: 6 } }),
    planned: await run(EVERY_KIND_OF_CALL, { approve: false }),
    partial: await run(`return [await agent("fine"), await agent("refused")];`),
    failed: await run(`await agent("fine");\nthrow new Error("A typo");`),
  };
  const measurements = {
    completed: await measure(workflowMd(spending, {}, "spend")),
    unverified: await measure(workflowMd("true", { "Verify Command": "test -f ready || exit 7" }, "check")),
    planned: await measure(workflowMd("true", {}, "later"), { approve: false }),
  };
  await call("measurements.saveBaseline", { id: measurements.completed });
  const optimizations = { completed: await optimize(), planned: await optimize({ approve: false }) };
  const schedule = await call("schedules.add", {
    projectId,
    workflow: { name: "post" },
    cron: "0 0 29 2 *",
    runs: 1,
    approve: true,
  });
  await quiet();
  await call("schedules.runNow", { id: schedule.id });
  await quiet();
  const { sessionId } = await call("sessions.send", { to: { projectId }, text: "Run a workflow" });
  await quiet();
  runs.fromChat = (await db.run.findFirstOrThrow({ where: { sessionId } })).id;
  await call("runs.approve", { id: runs.fromChat });
  await quiet();
  const shares = {
    run: (await call("shares.create", { subjectId: runs.completed, details: true })).url,
    measurement: (await call("shares.create", { subjectId: measurements.completed })).url,
  };
  await webhook.settled();

  const answers = [];
  const ask = async (procedure: string, id: string) =>
    answers.push({ procedure, id, data: (await team.call(bearer(token), procedure, { id })).data });
  for (const id of Object.values(runs)) await ask("runs.get", id);
  for (const id of Object.values(measurements)) await ask("measurements.get", id);
  for (const id of Object.values(optimizations)) await ask("optimizations.get", id);

  const workflow = { script: script(`return [await agent("fine"), await agent("read the notes, slowly")];`) };
  runs.cutOff = (await apiRouter.createCaller(ctx).runs.propose({ projectId, workflow, approve: true })).id;
  await expect.poll(() => model.requests.at(-1).toolResults.length).toBe(1);
  await expect
    .poll(() => db.agentMessage.count({ where: { call: { runId: runs.cutOff } } }))
    .toBeGreaterThan(4);
  await addFleetingRows(db, runs.cutOff, member.id);

  const tables = await readTables(db);
  // A plan's snapshot is on no branch, and would be left out of the export.
  for (const { id, snapshot } of tables.Measurement)
    if (snapshot) git(directory, "update-ref", `refs/snapshots/${id}`, snapshot);
  const recording = {
    recordedAt: new Date().toISOString(),
    ...{ projectId, sessionId, scheduleId: schedule.id, runs, measurements, optimizations },
    ...{ cookie: owner.cookie, token, invitation, shares, memberEmail: member.email, answers },
    repository: `${git(directory, "fast-export", "--all")}\n`,
    tables,
  };
  const text = JSON.stringify(recording)
    .replaceAll(directory, "<project>")
    .replaceAll(ctx.env.variables.HOME, "<home>");
  // A row on each line.
  fs.writeFileSync(
    `test/upgrade/fixtures/${tables._Migration.at(-1).name}.json`,
    `${text.replaceAll('},{"', '},\n{"')}\n`,
  );
  await call("runs.stop", { id: runs.cutOff });
  await worker.drain();
});

/** Rows that last only seconds in real use. */
async function addFleetingRows(db, jobId: string, personId: string) {
  const now = new Date();
  await db.providerTicket.create({ data: { provider: "lab", number: 1, leaseUntil: now } });
  await db.signInVerification.create({
    data: { id: "verification", identifier: "a", value: "b", expiresAt: now },
  });
  const request = { id: "permission_1", jobId, epoch: 0, agent: "notes", action: "shell", detail: "ls" };
  await db.permissionRequest.create({ data: { ...request, status: "expired", deadline: now } });
  await db.outsideReport.create({
    data: { id: "report", personId, ref: "ses_1", textJson: '"Done"', wakes: true },
  });
}

async function readTables(db) {
  const names = await db.$queryRaw`SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid`;
  const tables = {};
  for (const { name } of names) {
    const columns = await db.$queryRawUnsafe(`SELECT name FROM pragma_table_info('${name}')`);
    // SQLite writes the JSON, so that values are as they are stored and not as Prisma reads them.
    const pairs = columns.map((column) => `'${column.name}', "${column.name}"`);
    const rows = await db.$queryRawUnsafe(
      `SELECT json_object(${pairs}) AS row FROM "${name}" ORDER BY rowid`,
    );
    tables[name] = rows.map(({ row }) => JSON.parse(row));
    expect(tables[name], `${name} needs a row`).not.toEqual([]);
  }
  return tables;
}

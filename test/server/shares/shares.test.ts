import { expect, it } from "vitest";
import { removeProject } from "@/server/kinds/remove-project";
import { commandLine } from "@/test/support/cli";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { createLatch } from "@/test/support/model-server";
import { person } from "@/test/support/platform";
import { fanOut, setUpRuns } from "@/test/support/runs";
import { sharing } from "@/test/support/shares";
import { removeMember } from "@/server/team/members";

const HOUR_MS = 3_600_000;

it("follows a run as it works, and sends nothing while nothing changes", async () => {
  const latch = createLatch();
  const { ctx, start, finish } = await setUpRuns({ respond: () => latch.opened.then(() => "done") });
  const { shares, open } = sharing(ctx);
  const id = await start(`await agent("a"); throw new Error("Private cause");`);
  const link = await shares.create({ subjectId: id });
  await expect.poll(async () => (await open(link)).content.calls[0]?.status).toBe("running");
  const { revision } = await open(link);

  latch.open();
  await finish(id);
  const ended = await open(link, `?seen=${revision}`);
  expect(ended.content).toMatchObject({ status: "failed", reason: "The run ended with an error" });
  expect(ended.text).not.toContain("Private cause");
  expect(await open(link, `?seen=${ended.revision}`)).toMatchObject({ status: 204, text: "" });
  expect((await shares.preview({ subjectId: id, details: true })).details.error).toContain("Private cause");
});

it("pages the details of many agents, and cuts long texts", async () => {
  const { ctx, propose, finish } = await setUpRuns();
  const { shares, open } = sharing(ctx);
  const body = `await agent("word ".repeat(10000)); ${fanOut(59)}`;
  const { id } = await finish((await propose(body, { dryRun: true })).id);
  const link = await shares.create({ subjectId: id, details: true });
  const pageAt = async (item: string) => (await open(link, `?item=${item}`)).content.details.page;

  const first = await pageAt("nonsense");
  expect(first).toHaveLength(50);
  expect(first[0].texts[0].text.fullLength).toBe(50_000);
  expect(first[0].texts[0].text.value.length).toBeLessThanOrEqual(20_000);
  const second = await pageAt("57");
  expect(second.map(({ number }) => number)).toEqual([51, 52, 53, 54, 55, 56, 57, 58, 59, 60]);
  expect(second[9].texts[0].text.value).toBe("task 58");
  expect(await pageAt("999")).toEqual([]);
});

it("shares a measurement and a comparison, until their project is removed", async () => {
  const { ctx, measure, projectId } = await setUpMeasuring();
  const { shares, open } = sharing(ctx);
  const failing = workflowMd("echo Private output API_TOKEN=abc123def; exit 1");
  const before = await measure(failing, { runs: 2 });
  const after = await measure(workflowMd("echo fine"), { runs: 2 });
  const pair = { subjectId: after.id, baseId: before.id };
  const links = await Promise.all(
    [{ subjectId: before.id }, pair].flatMap((subject) =>
      [false, true].map((details) => shares.create({ ...subject, details })),
    ),
  );
  const [summary, detailed, comparison, diffed] = await Promise.all(links.map((link) => open(link)));

  expect(summary.content).toMatchObject({ kind: "measurement", failed: 2, interval: before.interval });
  expect(summary.content.trials.map(({ outcome }) => outcome)).toEqual(["failed", "failed"]);
  expect(comparison.content).toMatchObject({ verdict: "inconclusive", successRate: { delta: 1 } });
  expect(summary.text + comparison.text).not.toMatch(/Private|measurement_|run_|Test admin/);
  expect(detailed.text).toContain("Private output API_TOKEN=[secret]");
  expect(diffed.content.details.diff).toContain("+echo fine");
  expect(detailed.text + diffed.text).not.toContain("abc123def");

  await removeProject(ctx, { id: projectId });
  for (const link of links) expect((await open(link)).status).toBe(404);
  expect(await shares.list()).toEqual([]);
});

it("lets only members share and revoke, records both, and stores no link in the clear", async () => {
  const { ctx, propose } = await setUpRuns({ worker: false });
  const subjectId = (await propose("return 1;")).id;
  const as = (actor: object) => sharing({ ...ctx, actor }).shares;
  const link = await as(person("member")).create({ subjectId });
  expect(JSON.stringify(await ctx.db.share.findMany())).not.toContain(link.url.split("/").at(-1));

  for (const actor of [person("viewer"), { ...person(), kind: "agent" }]) {
    await expect(as(actor).create({ subjectId })).rejects.toMatchObject({ code: "FORBIDDEN" });
    await expect(as(actor).revoke(link)).rejects.toMatchObject({ code: "FORBIDDEN" });
  }
  expect(await as(person("viewer")).list()).toMatchObject([{ id: link.id, url: null }]);
  expect(await as(person("member")).revoke({ id: `${link.url}?item=2` })).toEqual({ id: link.id });
  await expect(as(person()).revoke(link)).rejects.toThrow("no such share link");
  expect(await ctx.db.auditEntry.count({ where: { action: { startsWith: "share." } } })).toBe(2);
});

it("reads an expiry as people type it, and names the fix for a bad one", async () => {
  const { ctx, propose } = await setUpRuns({ worker: false });
  const { shares } = sharing(ctx);
  const subjectId = (await propose("return 1;")).id;
  for (const [expires, hours] of [
    [undefined, 168],
    ["12H", 12],
    [" 1 day ", 24],
    ["1d 12h", 36],
    ["1y", 8766],
  ] as const) {
    const link = await shares.create({ subjectId, expires });
    expect(Math.round((Date.parse(link.expiresAt) - Date.parse(link.createdAt)) / HOUR_MS)).toBe(hours);
  }
  for (const expires of ["7", "0s", "-1d", "2y", "never", ""])
    await expect(shares.create({ subjectId, expires })).rejects.toThrow("such as 30m, 12h or 7d");
  await expect(shares.create({ subjectId: "review" })).rejects.toThrow("neither a run nor a measurement");
  await expect(shares.create({ subjectId: "run_gone" })).rejects.toThrow("There is no run");
});

it("shares, lists and revokes from the command line", async () => {
  const { ctx, directory, variables, propose } = await setUpRuns({ worker: false });
  const muster = commandLine(directory, variables);
  const { id } = await propose("return 1;");
  const { status, json: link } = await muster("share", id, "--details", "--expires", "1h");
  expect(status).toBe(0);
  expect(link).toMatchObject({ hasDetails: true, url: expect.stringMatching(/\/s\/\w{48}$/) });
  expect((await muster("share", "list")).json).toEqual([link]);
  expect(await muster("share", "revoke", link.id)).toMatchObject({ status: 0, json: { revoked: true } });
  expect((await sharing(ctx).open(link)).status).toBe(404);
});

it("ends a removed member's links, and keeps those of a namesake", async () => {
  const { ctx, propose } = await setUpRuns({ worker: false });
  const subjectId = (await propose(fanOut(1))).id;
  const links = [];
  for (const id of ["leaves", "stays"]) {
    const actor = { ...person("admin", "Sam"), id };
    await ctx.db.user.create({ data: { id, name: "Sam", role: "admin", email: `${id}@example.invalid` } });
    links.push(await sharing({ ...ctx, actor }).shares.create({ subjectId }));
  }

  await removeMember(ctx, { id: "leaves" });

  const visits = await Promise.all(links.map((link) => sharing(ctx).open(link)));
  expect(visits.map(({ status }) => status)).toEqual([404, 200]);
});

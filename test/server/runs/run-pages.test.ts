import { expect, it, onTestFinished } from "vitest";
import { apiRouter } from "@/server/api/router";
import { unpackCall } from "@/server/core/runs/call-packing";
import { badRequest, createLatch } from "@/test/support/model-server";
import { person } from "@/test/support/platform";
import { fanOut, script, setUpRuns } from "@/test/support/runs";

it("continues a stream from the last event's number, and starts over for a new attempt", async () => {
  const latch = createLatch();
  const { ctx, start, finish, resume, calls } = await setUpRuns({
    respond: ({ prompt }) => (prompt === "task 0" ? "done" : latch.opened.then(() => badRequest())),
  });
  const abort = new AbortController();
  onTestFinished(() => abort.abort());
  const { runs } = apiRouter.createCaller(ctx, { signal: abort.signal });
  const id = await start(`await agent("task 0"); return agent("task 1");`);
  const firstEvent = async (lastEventId?: string) => {
    for await (const [eventId, feed] of await runs.watch({ id, lastEventId })) return { eventId, ...feed };
  };
  await expect
    .poll(async () => (await calls(id)).map(({ status }) => status))
    .toEqual(["answered", "running"]);

  const snapshot = await firstEvent();
  expect(snapshot).toMatchObject({ isWhole: true, calls: [{ label: "task 0" }, { label: "task 1" }] });
  const increment = await firstEvent(snapshot.eventId);
  expect(increment.isWhole).toBe(false);
  expect(increment.calls.map(({ label }) => label)).not.toContain("task 0");

  latch.open();
  await finish(id);
  await resume(id);
  const next = await firstEvent(snapshot.eventId);
  expect(next).toMatchObject({ isWhole: true, calls: [{ isReused: true }, { status: "failed" }] });
  expect(next.calls.map(unpackCall)).toEqual(await calls(id));
});

it("gives each viewer of a large run all of its calls, whenever they arrive", async () => {
  const latch = createLatch();
  const { ctx, start, finish, read, calls } = await setUpRuns({
    respond: ({ prompt }) => (prompt === "task 0" ? "done" : latch.opened.then(() => "done")),
  });
  const { runs } = apiRouter.createCaller(ctx);
  const id = await start(fanOut(500), { maxAgents: 3 });
  const view = async () => {
    const known = new Map();
    for await (const [, feed] of await runs.watch({ id })) {
      for (const call of feed.calls) known.set(call.id, unpackCall(call));
      if (feed.run.status === "paused") return [...known.values()];
    }
  };
  await expect.poll(async () => (await read(id)).agents.answered).toBe(1);
  const first = await runs.feed({ id });
  const views = [view(), view()];
  latch.open();
  views.push(view());
  await finish(id);

  expect(first.calls).toHaveLength(500);
  expect(await Promise.all(views)).toEqual(Array(3).fill(await calls(id)));
});

it("filters, pages and refreshes the list of runs", async () => {
  const { ctx, project } = await setUpRuns({ worker: false });
  const { runs } = apiRouter.createCaller(ctx);
  const projectId = project.id;
  const propose = async (name: string, actor: object, ageHours: number) => {
    const workflow = { script: script(fanOut(1), { name }) };
    const { id } = await apiRouter.createCaller({ ...ctx, actor }).runs.propose({ projectId, workflow });
    await ctx.db.run.update({
      where: { id },
      data: { createdAt: new Date(Date.now() - ageHours * 3_600_000) },
    });
    return id;
  };
  const old = await propose("audit", person("member"), 48);
  const declined = await propose("review", person(), 3);
  const deleted = await propose("review", person(), 2);
  const newest = await propose("review", person(), 1);
  await runs.decline({ id: declined });
  await runs.decline({ id: deleted });
  await runs.delete({ id: deleted });
  const found = async (filter: object) =>
    (await runs.list({ projectId, ...filter })).runs.map(({ id }) => id);

  expect(await found({ status: "declined" })).toEqual([declined]);
  expect(await found({ workflow: "audit" })).toEqual([old]);
  expect(await found({ starter: "Test member" })).toEqual([old]);
  expect(await found({ search: "AUD" })).toEqual([old]);
  expect(await found({ search: "\0" })).toEqual([]);
  expect(await found({ withinHours: 24 })).toEqual([newest, declined]);
  expect(await found({ deleted: true })).toEqual([deleted]);
  const page = await runs.list({ projectId, limit: 2 });
  expect(await found({ cursor: page.nextCursor })).toEqual([old]);

  const refreshed = await runs.refresh({ projectId, ids: [declined], newestAt: page.runs[1].createdAt });
  expect(refreshed).toMatchObject({ newRuns: 1, runs: [{ status: "declined" }] });
  expect(await runs.adjacent({ id: declined })).toEqual({ newerId: newest, olderId: old });
  expect(await runs.adjacent({ id: deleted })).toEqual({ newerId: newest, olderId: declined });
  expect((await runs.inbox({ projectId })).plans.map(({ id }) => id)).toEqual([old, newest]);
});

it("gives each failed agent a category, by the project's rules too, and finds runs by it", async () => {
  const { ctx, project, run, calls } = await setUpRuns({
    respond: ({ prompt }) =>
      prompt === "empty" ? "" : prompt === "odd" ? badRequest("Gizmo 7 jammed") : "fine",
    files: { ".workflow-optimizer/rules.md": "| Category | Pattern |\n|---|---|\n| TIMING | jammed |\n" },
  });
  const failing = await run(`await agent("empty"); await agent("odd"); await agent("good");`);
  await run(`await agent("good");`);
  expect((await calls(failing.id)).map(({ category }) => category)).toEqual(["CONTENT", "TIMING", null]);
  const found = async (category: string) =>
    (await apiRouter.createCaller(ctx).runs.list({ projectId: project.id, category })).runs;
  expect(await found("TIMING")).toMatchObject([{ id: failing.id }]);
  expect(await found("AUTH")).toEqual([]);
});

it("dry-runs a plan's own text and args, and leaves the plan waiting", async () => {
  const { ctx, model, propose, finish, read } = await setUpRuns();
  const plan = await propose(`await agent("x"); return args;`, { args: { depth: 2 } });
  const dryRun = await apiRouter.createCaller(ctx).runs.dryRun({ id: plan.id });
  expect(await finish(dryRun.id)).toMatchObject({ dryRun: true, result: { depth: 2 } });
  expect((await read(plan.id)).status).toBe("awaiting-approval");
  expect(model.requests).toEqual([]);
});

import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { MAX_MESSAGE_LENGTH } from "@/server/core/sessions/session-view";
import { deleteSession } from "@/server/kinds/delete-session";
import { removeProject } from "@/server/kinds/remove-project";
import { setPrice } from "@/server/models/model-settings";
import { readSpentToday } from "@/server/spend/read-spend";
import { updateProject } from "@/server/projects/update-project";
import { retryTurn, stopTurn } from "@/server/sessions/control-turn";
import { listSessions } from "@/server/views/list-sessions";
import { changeSession } from "@/server/sessions/manage-session";
import { sendMessage, withdrawMessage } from "@/server/sessions/send-message";
import { startSavedWorkflow } from "@/server/runs/start-workflow";
import { watchSession } from "@/server/sessions/watch-session";
import { setWorkflowTool } from "@/server/sessions/workflow-tool-setting";
import { callTool, createLatch, silence } from "@/test/support/model-server";
import { person } from "@/test/support/platform";
import { setUpSessions } from "@/test/support/sessions";
import { keepWithinOneDay } from "@/test/support/utc-day";
import { driveJob } from "@/worker/drivers/drive-job";
import { startWorker } from "@/worker/start-worker";

const ENDLESS = { text: "word ".repeat(5000), wordDelayMs: 20 };
const reply = ({ lastUserText }) => `re: ${lastUserText}`;

describe("a turn", () => {
  it("answers from the whole conversation, under a title made from the first message", async () => {
    const { open, send, settle, transcript, view, model } = await setUpSessions({ respond: reply });
    const first = "Explain\n  how the parser of this project deals with input that is not valid";
    const id = await open(first);
    await settle(id);
    await send(id, "a\0b");

    expect((await transcript(id)).slice(2)).toEqual(["prompt: a\0b", "assistant: re: a\0b"]);
    expect(model.requests[1].messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
    expect((await view(id)).session).toMatchObject({
      title: "Explain how the parser of this project deals with input…",
      access: "read",
      runtime: "builtin",
      usage: { inputTokens: 20, outputTokens: 10 },
    });
  });

  it("streams its draft to a watcher, who can go on from any revision", async () => {
    const respond = () => ({ text: "one two three four five six seven eight", wordDelayMs: 60 });
    const { ctx, open } = await setUpSessions({ respond });
    const id = await open("Count");
    const signal = new AbortController().signal;
    let afterRevision;
    for await (const { session } of watchSession(ctx, { id }, signal)) {
      afterRevision = session.revision;
      if (session.draft.startsWith("one")) break;
      expect(session.status).toBe("working");
    }

    const later = [];
    for await (const { session, entries } of watchSession(ctx, { id, afterRevision }, signal)) {
      later.push(...entries);
      if (session.status === "idle") break;
    }
    expect(later).toMatchObject([{ message: { text: respond().text } }]);
  });

  it("queues messages that come while it works, except one that is taken back", async () => {
    const latch = createLatch();
    const respond = (request) => latch.opened.then(() => reply(request));
    const { ctx, open, send, view, transcript } = await setUpSessions({ respond });
    const id = await open("first");
    for (const text of ["second", "a mistake", "third"]) await send(id, text);
    await withdrawMessage(ctx, { id, entryId: (await view(id)).queued[1].id });
    latch.open();

    expect(await transcript(id)).toEqual([
      "prompt: first",
      "assistant: re: first",
      "prompt: second",
      "prompt: third",
      "assistant: re: second\n\nthird",
    ]);
  });

  it("keeps what was said when it is stopped, and hangs up on the model", async () => {
    const { ctx, open, view, settle, model } = await setUpSessions({ respond: () => ENDLESS });
    const id = await open("Go on and on");
    await expect.poll(async () => (await view(id)).session.draft).toContain("word");
    await stopTurn(ctx, { id });

    const { session, entries } = await settle(id);
    expect(session.draft).toBe("");
    expect(entries.slice(1)).toMatchObject([
      { message: { text: expect.stringContaining("word"), incomplete: true } },
      { type: "stopped", by: "Test admin" },
    ]);
    await expect.poll(() => model.requests[0].closed.aborted).toBe(true);
  });

  it("says that no worker is attached, and stops without one", async () => {
    const { ctx, open, view, transcript } = await setUpSessions({ worker: false });
    const id = await open("Anyone?");
    await ctx.db.job.update({ where: { id }, data: { leaseUntil: new Date(0) } });
    expect((await view(id)).missingWorker).toContain("No worker is attached");
    await stopTurn(ctx, { id });
    expect(await transcript(id)).toEqual(["prompt: Anyone?", "stopped"]);
  });

  it("goes on in the next slice without repeating a model call", async () => {
    const respond = ({ turn }) => (turn === 1 ? callTool("list_files") : "Listed.");
    const { ctx, open, transcript, model } = await setUpSessions({ respond, worker: false });
    const id = await open("List the files");
    const never = new AbortController().signal;
    const slice = { durationMs: 0, drain: never, halt: never, isForeground: false };

    expect([await driveJob(ctx, id, slice), await driveJob(ctx, id, slice)]).toEqual(["more", "done"]);
    expect((await transcript(id)).at(-1)).toBe("assistant: Listed.");
    expect(model.requests).toHaveLength(2);
  });

  it("changes files only once the session has edit access", async () => {
    const respond = ({ messages }) =>
      messages.at(-1).role === "user" ? callTool("write_file", { path: "new.txt", content: "x" }) : "Done.";
    const { ctx, open, send, settle, directory } = await setUpSessions({ respond });
    const id = await open("Write it");
    await settle(id);
    expect(fs.existsSync(path.join(directory, "new.txt"))).toBe(false);

    await changeSession(ctx, { id, access: "edit" });
    await send(id, "Now you may");
    await settle(id);
    expect(fs.readFileSync(path.join(directory, "new.txt"), "utf8")).toBe("x");
  });

  it("reads the Workflow tool setting anew each time", async () => {
    const { ctx, open, send, settle, model } = await setUpSessions();
    const id = await open("With");
    await settle(id);
    await setWorkflowTool(ctx, { isOn: false });
    await send(id, "Without");
    await settle(id);

    const [on, off] = model.requests;
    expect(on.toolNames).toContain("workflow_propose");
    expect(on.system).toContain("workflow_check");
    expect(JSON.stringify(off.body)).not.toMatch(/workflow/i);
  });
});

describe("a turn that cannot go on", () => {
  it("says that no model is set, and is tried again with the one that is chosen", async () => {
    const { ctx, open, settle, transcript, model } = await setUpSessions({ variables: { MUSTER_MODEL: "" } });
    const id = await open("Hello");
    expect((await settle(id)).entries[1]).toMatchObject({
      text: expect.stringContaining("No model is set"),
      remedy: "models",
    });

    await changeSession(ctx, { id, model: "local/chosen" });
    await retryTurn(ctx, { id });
    expect((await transcript(id)).at(-1)).toBe("assistant: re: Hello");
    expect(model.requests.map((request) => request.model)).toEqual(["chosen"]);
  });

  it("says that the key was rejected", async () => {
    const respond = () => ({ status: 401, body: { error: { message: "Incorrect API key" } } });
    const { open, transcript } = await setUpSessions({ respond });
    expect((await transcript(await open("Hello"))).at(-1)).toMatch(/^problem: local rejected the key/);
  });

  it("counts toward the project's daily spend, and stops at its cap", async () => {
    await keepWithinOneDay();
    const respond = () => ({ text: "Dear.", usage: { input: 1_000_000, output: 0 } });
    const { ctx, project, open, send, settle, transcript, model } = await setUpSessions({ respond });
    await setPrice(ctx, { model: "local/dear", input: 2, output: 0 });
    await updateProject(ctx, { id: project.id, settings: { dailyCostUsd: 2 } });
    const id = await open("Once", { model: "local/dear" });
    expect((await settle(id)).session.usage.costUsd).toBe(2);
    await send(id, "Twice");

    expect((await transcript(id)).at(-1)).toContain("daily cost cap of $2.00");
    expect(await readSpentToday(ctx.db, project.id)).toBe(2);
    expect(model.requests).toHaveLength(1);
  });

  it("says that the project's folder is gone", async () => {
    const { ctx, project, open, transcript } = await setUpSessions({ worker: false });
    const id = await open("Hello");
    await ctx.db.project.update({ where: { id: project.id }, data: { path: `${project.path}-moved` } });
    onTestFinished((await startWorker(ctx)).drain);
    expect((await transcript(id)).at(-1)).toContain("is not on this machine");
  });
});

describe("sessions", () => {
  it("are renamed, listed by latest activity, and deleted in mid-turn", async () => {
    const { ctx, project, open, model } = await setUpSessions({ respond: silence });
    const older = await open("Older");
    await expect.poll(() => model.requests).toHaveLength(1);
    const newer = await open("Newer");
    await changeSession(ctx, { id: older, title: " Renamed " });
    const list = (cursor?: string) => listSessions(ctx, { projectId: project.id, limit: 1, cursor });
    expect(await list()).toMatchObject({ sessions: [{ id: newer, isWorking: true }], nextCursor: older });
    expect(await list(older)).toMatchObject({ sessions: [{ title: "Renamed" }], nextCursor: null });

    await deleteSession(ctx, { id: older });
    await expect.poll(() => model.requests[0].closed.aborted).toBe(true);
    await stopTurn(ctx, { id: newer });
    await removeProject(ctx, project);
    expect([await ctx.db.session.count(), await ctx.db.sessionEntry.count()]).toEqual([0, 0]);
  });

  it("can be read by a viewer, who can change nothing", async () => {
    const { ctx, project, open } = await setUpSessions({ worker: false });
    const id = await open("Hello");
    const viewer = { ...ctx, actor: person("viewer") };
    const to = { sessionId: id };
    const writes = [
      () => sendMessage(viewer, { to, text: "Me too" }),
      () => startSavedWorkflow(viewer, { to, name: "review-changes" }),
      () => changeSession(viewer, { id, access: "shell" }),
      () => withdrawMessage(viewer, { id, entryId: "any" }),
      ...[stopTurn, retryTurn, deleteSession].map((write) => () => write(viewer, { id })),
      () => setWorkflowTool({ ...ctx, actor: person("member") }, { isOn: false }),
    ];
    for (const write of writes) await expect(write()).rejects.toMatchObject({ code: "forbidden" });
    expect((await listSessions(viewer, { projectId: project.id, limit: 5 })).sessions).toHaveLength(1);
  });

  it("leave more than read access to admins where a second approver is required", async () => {
    const { ctx, project, open } = await setUpSessions({ worker: false });
    await updateProject(ctx, { id: project.id, settings: { requireSecondApprover: true } });
    const member = { ...ctx, actor: person("member") };
    const to = { projectId: project.id, access: "shell" };
    await expect(sendMessage(member, { to, text: "Hello" })).rejects.toThrow("second approver");
    await expect(changeSession(member, { id: await open("Hi"), access: "edit" })).rejects.toThrow(
      "second approver",
    );
  });

  it("refuse a blank or oversized message and a malformed model, and store nothing", async () => {
    const { ctx, open, send } = await setUpSessions({ worker: false });
    await expect(open(" \n")).rejects.toThrow("Write a message");
    await expect(open("x".repeat(MAX_MESSAGE_LENGTH + 1))).rejects.toThrow("at most 200,000 characters");
    await expect(open("Hello", { model: "no provider" })).rejects.toThrow("provider/model");
    await expect(send("session_gone", "Hello")).rejects.toMatchObject({ code: "not-found" });
    expect(await ctx.db.session.count()).toBe(0);
  });
});

import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { updateProject } from "@/server/projects/update-project";
import { retryTurn, stopTurn } from "@/server/sessions/control-turn";
import { sendMessage } from "@/server/sessions/send-message";
import { callTool, createLatch } from "@/test/support/model-server";
import { person } from "@/test/support/platform";
import { script } from "@/test/support/runs";
import { setUpSessions } from "@/test/support/sessions";
import { apiRouter } from "@/server/api/router";
import { workflowMd } from "@/test/support/measurements";
import { writeFiles } from "@/test/support/scratch";

/** A session whose agent calls `tool` once in each turn. It holds a turn that begins with "Wait". */
async function setUpTeam(tool: object, { requireSecondApprover = true } = {}) {
  const latch = createLatch();
  const respond = ({ messages, lastUserText }) => {
    if (lastUserText === "Wait") return latch.opened.then(() => "Done.");
    return messages.at(-1).role === "tool" ? "Done." : tool;
  };
  const chat = await setUpSessions({ respond });
  const { ctx, project } = chat;
  await updateProject(ctx, { id: project.id, settings: { requireSecondApprover } });
  const as = (name: string, role = "member") => ({ ...ctx, actor: person(role, name) });
  const write = (who, sessionId: string, text = "Do it") => sendMessage(who, { to: { sessionId }, text });
  return { ...chat, latch, as, write, has: (file: string) => fs.existsSync(path.join(chat.directory, file)) };
}

const TOUCH = callTool("shell", { command: "touch ran" });

test("a member's turn in an admin's shell session runs no command, also beside an admin's message", async () => {
  const { ctx, open, settle, latch, as, write, has } = await setUpTeam(TOUCH);
  const id = await open("Wait", { access: "shell" });
  await write(as("Ann"), id);
  await write(ctx, id, "Hello");
  latch.open();
  await settle(id);
  await write(as("Ann"), id);
  await settle(id);
  await retryTurn(ctx, { id });
  await settle(id);
  expect(has("ran")).toBe(false);

  await write(ctx, id);
  await settle(id);
  expect(has("ran")).toBe(true);
});

test("a member's message that was stopped before its reply still lowers the next turn", async () => {
  const { ctx, open, settle, as, write, has } = await setUpTeam(
    callTool("write_file", { path: "new", content: "" }),
  );
  const id = await open("Wait", { access: "edit" });
  await write(as("Ann"), id, "Wait");
  await stopTurn(ctx, { id });
  await expect.poll(() => ctx.db.sessionEntry.count({ where: { isQueued: true } })).toBe(0);
  await stopTurn(as("Ann"), { id });
  await settle(id);
  await write(ctx, id);
  await settle(id);
  expect(has("new")).toBe(false);
});

test("saving a workflow needs edit access", async () => {
  const save = callTool("workflow_save", { script: script("return 1", { name: "saved" }) });
  const { open, settle, has } = await setUpTeam(save, { requireSecondApprover: false });
  const file = ".openchamber/workflows/saved.js";

  const { entries } = await settle(await open("Save it"));
  expect(JSON.stringify(entries)).toContain("give the session edit access");
  expect(has(file)).toBe(false);

  await settle(await open("Save it", { access: "edit" }));
  expect(has(file)).toBe(true);
});

test.each([
  ["runs", callTool("workflow_propose", { script: script("return 1") })],
  ["measurements", callTool("workflow_measure", { name: "post" })],
  ["optimizations", callTool("workflow_optimize", { workflow: "post" })],
])("every author of a turn is a proposer of its %s, also once the session is gone", async (kind, tool) => {
  const { ctx, open, settle, latch, as, write, entries, directory } = await setUpTeam(tool);
  writeFiles(directory, { "post/workflow.md": workflowMd("true") });
  const sessionId = await open("Wait");
  await write(as("Ann"), sessionId);
  await write(as("Ben"), sessionId, "Hello");
  latch.open();
  await settle(sessionId);
  const [{ subjectId: id }] = await entries(sessionId, "card");
  await apiRouter.createCaller(as("Ann")).sessions.delete({ id: sessionId });

  for (const name of ["Ann", "Ben"]) {
    const api = apiRouter.createCaller(as(name))[kind];
    expect((await api.plan({ id })).needsSecondApprover).toBe(true);
    await expect(api.approve({ id })).rejects.toThrow("other than the proposer");
  }
  const api = apiRouter.createCaller(ctx)[kind];
  expect((await api.approve({ id })).decidedBy).toBe("Test admin");
  await api.stop({ id });
});

import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { measurementWork } from "@/server/measurements/measurement-work";
import { proposeMeasurement } from "@/server/measurements/propose-measurement";
import { listSessions } from "@/server/views/list-sessions";
import { approveWork } from "@/server/work/decide";
import { workflowMd } from "@/test/support/measurements";
import { scratchFolder } from "@/test/support/scratch";
import { proposing, setUpSessions } from "@/test/support/sessions";
import { setUpWork } from "@/test/support/work";

async function setUp() {
  const chat = await setUpSessions({ respond: proposing("") });
  const { ctx, project } = chat;
  const sessionId = await chat.open("Hello");
  await chat.settle(sessionId);
  const workflow = { markdown: workflowMd("true") };
  const { id } = await proposeMeasurement(ctx, { projectId: project.id, workflow, runs: 1, sessionId });
  const work = async () => (await listSessions(ctx, { projectId: project.id, limit: 1 })).sessions[0].work;
  return { ...chat, sessionId, id, work };
}

describe("a session's measurement", () => {
  it("shows in the session's row until its report wakes the agent", async () => {
    const { ctx, sessionId, id, work, transcript } = await setUp();
    expect(await work()).toEqual({ noun: "Measurement", status: "awaiting-approval" });

    await approveWork(ctx, measurementWork, { id });
    await expect.poll(work).toBeNull();
    expect((await transcript(sessionId)).slice(-2)).toEqual(["report", "assistant: I have read the report."]);
  });

  it("reports again each time that its trials are verified again", async () => {
    const { api, propose, drive, reports } = await setUpWork("measurement");
    const mended = path.join(scratchFolder(), "mended");
    const markdown = workflowMd("true", { "Verify Command": `test -e ${mended} || exit 7` });
    const { id } = await propose({ workflow: { markdown }, approve: true });
    await drive(id);
    await api.verifyAgain({ id });
    await drive(id);
    fs.writeFileSync(mended, "");
    await api.verifyAgain({ id });
    await drive(id);

    expect(await reports(id)).toMatchObject([
      { attempt: 1, text: expect.stringContaining("unverified") },
      { attempt: 2, text: expect.stringContaining("unverified") },
      { attempt: 3, text: expect.stringContaining("100%"), wakes: true },
    ]);
  });
});

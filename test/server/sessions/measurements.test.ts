import { describe, expect, it } from "vitest";
import { measurementWork } from "@/server/measurements/measurement-work";
import { proposeMeasurement } from "@/server/measurements/propose-measurement";
import { listSessions } from "@/server/views/list-sessions";
import { approveWork } from "@/server/work/decide";
import { workflowMd } from "@/test/support/measurements";
import { proposing, setUpSessions } from "@/test/support/sessions";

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
});

import { expect, test } from "vitest";
import { outsideSessionId } from "@/server/core/sessions/outside-session";
import { updateProject } from "@/server/projects/update-project";
import { eraseExpiredRuns } from "@/server/runs/retention";
import { listDueReports } from "@/server/sessions/outside-reports";
import { addEntry, readEntries } from "@/server/sessions/session-store";
import { script } from "@/test/support/runs";
import { setUpWork } from "@/test/support/work";

const WAYS = {
  deleted: ({ api }, id: string) => api.delete({ id }),
  async expired({ ctx, projectId }, id: string) {
    await updateProject(ctx, { id: projectId, settings: { retentionDays: 1 } });
    await ctx.db.run.update({ where: { id }, data: { createdAt: new Date(0), endedAt: new Date(0) } });
    await eraseExpiredRuns(ctx);
  },
};

test.each(Object.keys(WAYS))("the result of a %s run leaves its sessions, and no other does", async (way) => {
  const work = await setUpWork("run");
  const { ctx, sessionId, propose, drive } = work;
  const run = async (result: string, to: string) => {
    const { id } = await propose({
      workflow: { script: script(`return "${result}"`) },
      approve: true,
      sessionId: to,
    });
    await drive(id);
    return id;
  };
  const [kept, gone] = [await run("lasting", sessionId), await run("private", sessionId)];
  const outside = await run("private", outsideSessionId({ personId: ctx.actor.id, ref: "ses_1" }));
  for (const [id, output] of [
    [kept, "lasting"],
    [gone, "private"],
    [kept, "lasting"],
  ]) {
    const name = "workflow_result";
    for (const message of [
      { role: "assistant", text: "", toolCalls: [{ id: "call_0", name, input: { id } }] },
      { role: "tool", callId: "call_0", name, output, isError: false },
    ])
      await addEntry(ctx.db, sessionId, { type: "agent", message });
  }
  const told = async () =>
    JSON.stringify(await readEntries(ctx.db, { sessionId })).match(/lasting|private|was deleted/g);
  expect(await told()).toEqual(["lasting", "private", "lasting", "private", "lasting"]);
  expect(await listDueReports(ctx)).toHaveLength(1);

  for (const id of [gone, outside]) await WAYS[way](work, id);
  expect(await told()).toEqual(["lasting", "was deleted", "lasting", "was deleted", "lasting"]);
  expect(await listDueReports(ctx)).toEqual([]);
});

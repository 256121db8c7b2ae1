/** What every kind of work does alike. A kind joins by its name in WORK_KINDS and a proposal in support/work.ts. */
import { describe, expect, it } from "vitest";
import { WORK_KINDS } from "@/server/core/work/work-kind";
import { claimJob } from "@/server/jobs/lease";
import { deleteSession } from "@/server/kinds/delete-session";
import { KINDS } from "@/server/kinds/kinds";
import { removeProject } from "@/server/kinds/remove-project";
import { updateProject } from "@/server/projects/update-project";
import { listProjects } from "@/server/views/list-projects";
import { listSessions } from "@/server/views/list-sessions";
import { readInbox } from "@/server/views/read-inbox";
import { readOverview } from "@/server/views/read-overview";
import { transitionWork } from "@/server/work/transition";
import { person } from "@/test/support/platform";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { listenForWebhooks } from "@/test/support/webhooks";
import { setUpWork, TEAMMATE } from "@/test/support/work";

describeOnEachDatabase("approved work", (databaseVariables) => {
  describe.each(WORK_KINDS)("of the kind %s", (kind) => {
    const setUp = async () => setUpWork(kind, { variables: await databaseVariables() });

    it("is decided once when two people decide together, and the loser learns who won", async () => {
      const { api, as, propose, audited } = await setUp();
      for (const rival of ["approve", "decline"]) {
        const { id } = await propose();
        const [own, other] = await Promise.allSettled([api.approve({ id }), as(TEAMMATE)[rival]({ id })]);
        const [winner, verb, lost] =
          own.status === "fulfilled" ? ["Test admin", "approve", other] : ["Teammate", rival, own];

        expect(lost.reason).toMatchObject({ code: "CONFLICT" });
        expect(lost.reason.message).toContain(`${winner} ${verb}d it.`);
        expect(await api.get({ id })).toMatchObject({
          status: verb === "approve" ? "running" : "declined",
          decidedBy: winner,
        });
        expect(await audited(id)).toEqual([`${kind}.${verb} by ${winner}`, `${kind}.propose by Test admin`]);
      }
    });

    it("is approved only by a member in person, and by a second one where the project asks for that", async () => {
      const { ctx, projectId, api, as, propose } = await setUp();
      await updateProject(ctx, { id: projectId, settings: { requireSecondApprover: true } });
      const { id } = await propose({ options: { access: "edit" } });
      for (const verb of ["approve", "decline", "stop"])
        await expect(as(person("viewer"))[verb]({ id })).rejects.toThrow("as a viewer");
      for (const verb of ["approve", "decline"])
        await expect(as({ ...TEAMMATE, kind: "agent" })[verb]({ id })).rejects.toThrow("An agent cannot");

      await expect(propose({ approve: true })).rejects.toThrow("other than the proposer");
      await expect(api.approve({ id })).rejects.toThrow("other than the proposer");
      await expect(as(TEAMMATE).approve({ id, options: { access: "shell" } })).rejects.toThrow(
        "needs two people for shell access",
      );
      expect(await KINDS[kind].list(ctx.db, {})).toMatchObject([{ id, status: "awaiting-approval" }]);

      expect(await as(TEAMMATE).approve({ id, options: { access: "read", maxCostUsd: 3 } })).toMatchObject({
        ...{ status: "running", decidedBy: "Teammate" },
        caps: { maxCostUsd: 3 },
      });
      await expect(api.decline({ id })).rejects.toThrow("Teammate approved it");
    });

    it("tells of each ending once, however often it is stopped, and wakes an agent only for its own", async () => {
      const { ctx, api, as, propose, drive, reports, audited } = await setUp();
      await listenForWebhooks(ctx, { topics: ["ends"] });
      const stopTwice = async (id: string) =>
        (await Promise.all([api.stop({ id }), api.stop({ id })])).map(({ status }) => status);
      const [declined, withdrawn] = [await propose(), await propose()];
      const start = () => propose({ approve: true });
      const [unheld, held, completed] = [await start(), await start(), await start()];

      await as(TEAMMATE).decline(declined);
      await stopTwice(withdrawn.id);
      expect(await stopTwice(unheld.id)).toContain("stopped");
      const lease = await claimJob(ctx, held.id);
      expect(await stopTwice(held.id)).toEqual(["stopping", "stopping"]);
      expect(await reports(held.id)).toEqual([]);
      await lease.release({ hasMoreWork: true });

      for (const [{ id }, ending] of [
        [declined, { status: "declined", reason: "Declined by Teammate" }],
        [withdrawn, { status: "declined", reason: "Declined by Test admin" }],
        [unheld, { status: "stopped", reason: "Stopped by Test admin" }],
        [held, { status: "stopped", reason: "Stopped by Test admin" }],
        [completed, { status: "completed" }],
      ]) {
        await drive(id);
        expect(await api.stop({ id })).toMatchObject(ending);
        expect(await reports(id)).toMatchObject([
          { text: expect.stringContaining(`/${kind}s/${id}`), wakes: id === completed.id },
        ]);
        const events = (await ctx.db.webhookDelivery.findMany()).map(({ eventJson }) =>
          JSON.parse(eventJson),
        );
        expect(events.filter(({ data }) => data.id === id)).toMatchObject([
          { type: `${kind}.ended`, data: ending },
        ]);
      }
      expect(await ctx.db.webhookDelivery.count()).toBe(5);
      for (const { id } of [unheld, held])
        expect(await audited(id)).toEqual(
          ["approve", "propose", "stop"].map((v) => `${kind}.${v} by Test admin`),
        );

      const ended = await KINDS[kind].find(ctx.db, declined.id);
      await expect(transitionWork(ctx.db, KINDS[kind], ended, { status: "running" })).rejects.toThrow(
        "already declined",
      );
    });

    it("counts once in the lists, outlives its session, and holds its project while it is live", async () => {
      const { ctx, projectId, sessionId, api, propose } = await setUp();
      const { id } = await propose();
      expect(await listProjects(ctx)).toMatchObject([{ waitingApprovals: 1, liveRuns: 0 }]);
      expect(JSON.stringify(await readInbox(ctx, { projectId }))).toContain(`/${kind}s/${id}`);
      const { waiting } = await readOverview(ctx, { days: 1 });
      expect(waiting[`${kind}s`]).toMatchObject([{ id }]);
      await api.approve({ id });
      expect(await listProjects(ctx)).toMatchObject([{ waitingApprovals: 0, liveRuns: 1 }]);
      expect((await listSessions(ctx, { projectId, limit: 1 })).sessions).toMatchObject([
        { work: { status: "running" } },
      ]);

      await deleteSession(ctx, { id: sessionId });
      expect(await api.get({ id })).toMatchObject({ status: "running", sessionId: null });

      await expect(removeProject(ctx, { id: projectId })).rejects.toThrow("has 1 live run");
      await api.stop({ id });
      await removeProject(ctx, { id: projectId });
      await expect(api.get({ id })).rejects.toThrow("There is no");
    });
  });
});

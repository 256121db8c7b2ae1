// Every migration must pass this: what a released Muster stored opens whole, and its unfinished work goes on.
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { seal, unseal } from "@/server/platform/secrets";
import { readSpendTotals } from "@/server/spend/read-spend";
import { OWNER } from "@/test/support/dashboard";
import { loopbackServer } from "@/test/support/loopback-server";
import { startModelServer } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { sharing } from "@/test/support/shares";
import { bearer, testApi } from "@/test/support/team";
import { startWorker } from "@/worker/start-worker";
import { RELEASES, restoreRelease } from "./restore";
import { ANSWERS, respond, SETTINGS, STORED_KEY } from "./story";

async function upgrade(release: string, databaseVariables: Record<string, string>) {
  const model = await startModelServer(respond);
  const old = await restoreRelease(release, { ...model.variables, ...databaseVariables });
  const before = await old.readStored();
  const team = await testApi(old.variables);
  const call = async (procedure: string, input?: object) => {
    const { data, error } = await team.call({ cookie: old.cookie }, procedure, input);
    expect(error, procedure).toBeUndefined();
    return data;
  };
  return { ...team, model, old, before, callAsOwner: call };
}

for (const release of RELEASES) {
  describeOnEachDatabase(`data stored at ${release}`, (databaseVariables) => {
    it("keeps every value, reads as it did, and lets everyone back in", async () => {
      const { ctx, old, before, call, callAsOwner, auth, redeem, model } = await upgrade(
        release,
        await databaseVariables({ empty: true }),
      );
      expect(await old.readStored(ctx.db)).toEqual(before);

      for (const { procedure, id, data } of old.answers)
        expect((await call(bearer(old.token), procedure, { id })).data, id).toMatchObject(data);
      const { projectId } = old;
      // The release's daily total of $0.50, and the $0.50 that a command reported beside it.
      expect(await readSpendTotals(ctx.db, { projectId })).toMatchObject({ costUsd: 1 });
      expect((await callAsOwner("sessions.changes", { id: old.sessionId })).entries).toHaveLength(7);
      expect(await callAsOwner("schedules.occurrences", { id: old.scheduleId })).toHaveLength(1);
      expect(JSON.stringify(await callAsOwner("measurements.leaderboard", { projectId }))).toContain(
        old.measurements.completed,
      );

      for (const email of [OWNER.email, old.memberEmail])
        expect((await auth("sign-in/email", { email, password: OWNER.password })).status).toBe(200);
      await redeem(old.invitation, {
        name: "Test viewer",
        email: "viewer@example.invalid",
        password: OWNER.password,
      });
      const { open } = sharing(ctx);
      expect((await open({ url: old.shares.run })).text).toContain("The notes say: apple");
      expect((await open({ url: old.shares.measurement })).status).toBe(200);

      await ctx.db.provider.update({
        where: { name: "lab" },
        data: { url: model.variables.MUSTER_LOCAL_URL },
      });
      await callAsOwner("models.test", { provider: "lab" });
      expect(model.requests[0].headers.authorization).toBe(`Bearer ${STORED_KEY}`);
    });

    it("finishes the work that was paused, planned or cut off, without asking again", async () => {
      const { ctx, old, callAsOwner, model } = await upgrade(
        release,
        await databaseVariables({ empty: true }),
      );
      const delivered = await redirectWebhook(ctx.db);
      await ctx.db.job.updateMany({ data: { leaseUntil: new Date(0) } });
      onTestFinished((await startWorker(ctx)).drain);
      const ended = async (kind: string, id: string) => {
        const read = () => callAsOwner(`${kind}.get`, { id });
        await expect.poll(async () => (await read()).status).not.toBe("running");
        return read();
      };
      const asked = () => model.requests.splice(0).map(({ prompt, turn }) => `${prompt} #${turn}`);

      expect((await ended("runs", old.runs.cutOff)).result).toEqual(["re: fine", ANSWERS[0]]);
      expect(asked()).toEqual(["read the notes, slowly #2"]);

      await callAsOwner("runs.resume", { id: old.runs.paused, options: { maxAgents: 10 } });
      expect(await ended("runs", old.runs.paused)).toMatchObject({
        result: ANSWERS,
        usage: { costUsd: 0.16 },
      });
      expect(asked()).toEqual(["last #1"]);

      await callAsOwner("runs.approve", { id: old.runs.planned });
      expect((await ended("runs", old.runs.planned)).result).toEqual(ANSWERS);

      await callAsOwner("measurements.approve", { id: old.measurements.planned });
      expect(await ended("measurements", old.measurements.planned)).toMatchObject({ passed: 2 });

      fs.writeFileSync(path.join(old.directory, "ready"), "");
      await callAsOwner("measurements.verifyAgain", { id: old.measurements.unverified });
      expect(await ended("measurements", old.measurements.unverified)).toMatchObject({
        passed: 2,
        unverified: 0,
      });

      await callAsOwner("optimizations.approve", { id: old.optimizations.planned });
      expect(await ended("optimizations", old.optimizations.planned)).toMatchObject({
        outcome: "target-observed",
      });
      await expect.poll(() => delivered.join()).toContain(old.runs.paused);
    });
  });
}

/** The recorded webhook's own listener is long gone. */
async function redirectWebhook(db) {
  const bodies: string[] = [];
  const server = await loopbackServer(async (request, response) => {
    bodies.push(await text(request));
    response.end();
  });
  const { sealedUrl } = await db.webhook.findFirstOrThrow();
  const url = server.url + new URL(unseal(SETTINGS.MUSTER_SECRET, sealedUrl)).pathname;
  await db.webhook.updateMany({ data: { sealedUrl: seal(SETTINGS.MUSTER_SECRET, url) } });
  return bodies;
}

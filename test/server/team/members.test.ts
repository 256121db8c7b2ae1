import { describe, expect, it } from "vitest";
import { recordAudit } from "@/server/team/audit";
import { FIRST_USER_ID, ownerActor } from "@/server/team/owner";
import { linkSecret, OWNER } from "@/test/support/dashboard";
import { bearer, testApi } from "@/test/support/team";
import { updateProject } from "@/server/projects/update-project";
import { setUpRuns } from "@/test/support/runs";

const GUEST = { name: "Test guest", email: "guest@example.invalid", password: "a guest's password" };

describe("invitations", () => {
  it("give the invited role and address, whatever the form sends", async () => {
    const { call, createOwner, redeem } = await testApi();
    const owner = await createOwner();
    const { data } = await call(owner, "team.invite", { role: "viewer", email: " Invited@Example.invalid " });

    const guest = await redeem(data.url, { ...GUEST, role: "admin" });

    expect((await call(guest, "team.members")).data[1]).toMatchObject({
      email: "invited@example.invalid",
      role: "viewer",
    });
    expect((await call(owner, "team.invitations")).data).toEqual([]);
  });

  it("stop working when revoked or expired, and cannot take over an account", async () => {
    const { ctx, auth, call, createOwner } = await testApi();
    const owner = await createOwner();
    const invite = async () => linkSecret((await call(owner, "team.invite", { role: "member" })).data.url);

    const revoked = await invite();
    await call(owner, "team.revokeInvitation", (await call(owner, "team.invitations")).data[0]);
    expect((await auth("redeem-link", { ...GUEST, secret: revoked })).status).toBe(404);

    const secret = await invite();
    expect((await auth("redeem-link", { ...GUEST, secret, email: OWNER.email })).status).toBe(409);
    await ctx.db.accessLink.updateMany({ data: { expiresAt: new Date(Date.now() - 1) } });
    expect((await auth("redeem-link", { ...GUEST, secret })).status).toBe(404);
  });
});

describe("roles", () => {
  it("leave managing the team to admins, from the next request on", async () => {
    const { call, createOwner, addMember } = await testApi();
    const owner = await createOwner();
    const { id, credentials } = await addMember(owner, "member");
    const adminOnly = {
      "team.invite": { role: "viewer" },
      "team.invitations": {},
      "team.revokeInvitation": { id },
      "team.recover": { email: OWNER.email },
      "team.changeRole": { id, role: "admin" },
      "team.removeMember": { id: FIRST_USER_ID },
    };
    for (const [procedure, input] of Object.entries(adminOnly)) {
      expect((await call(credentials, procedure, input)).status, procedure).toBe(403);
    }

    await call(owner, "team.changeRole", { id, role: "admin" });
    expect((await call(credentials, "team.invitations")).status).toBe(200);
  });

  it("always keep one admin, even when two step down at once", async () => {
    const { ctx, call, createOwner, addMember } = await testApi();
    const owner = await createOwner();
    expect((await call(owner, "team.removeMember", { id: FIRST_USER_ID })).error.message).toContain(
      "last admin",
    );
    const second = await addMember(owner, "admin");

    const answers = await Promise.all([
      call(owner, "team.changeRole", { id: FIRST_USER_ID, role: "member" }),
      call(second.credentials, "team.changeRole", { id: second.id, role: "viewer" }),
    ]);

    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
    expect(await ctx.db.user.count({ where: { role: "admin" } })).toBe(1);
  });

  it("end with removal, as do the person's sign-ins, tokens and links", async () => {
    const { ctx, auth, call, createOwner, addMember } = await testApi();
    const owner = await createOwner();
    const successor = await addMember(owner, "admin");
    const { token } = (await call(owner, "tokens.create", { role: "admin" })).data;
    const invitation = (await call(owner, "team.invite", { role: "admin" })).data;
    const reset = (await call(owner, "team.recover", { email: successor.email })).data;

    await call(successor.credentials, "team.removeMember", { id: FIRST_USER_ID });

    expect((await call(owner, "team.members")).status).toBe(401);
    expect((await call(bearer(token), "team.members")).status).toBe(401);
    expect((await auth("sign-in/email", OWNER)).status).toBe(401);
    for (const { url } of [invitation, reset]) {
      expect((await auth("redeem-link", { ...GUEST, secret: linkSecret(url) })).status).toBe(404);
    }
    expect((await ownerActor(ctx)).id).toBe(successor.id);
  });
});

describe("the audit trail", () => {
  it("pages through every entry once, newest first, and filters by project", async () => {
    const { ctx, call, createOwner } = await testApi();
    const owner = await createOwner();
    for (let step = 0; step < 60; step++) {
      await recordAudit(ctx.db, ctx.actor, {
        action: "test.step",
        detail: `step ${step}`,
        projectId: "busy",
      });
    }

    const first = (await call(owner, "team.audit")).data;
    const second = (await call(owner, "team.audit", { cursor: first.nextCursor })).data;

    const entries = [...first.entries, ...second.entries];
    expect([entries.length, new Set(entries.map(({ id }) => id)).size, second.nextCursor]).toEqual([
      61,
      61,
      null,
    ]);
    expect(entries.at(-1)).toMatchObject({ actorName: OWNER.name, detail: "joined with the admin role" });
    expect((await call(owner, "team.audit", { projectId: "quiet" })).data.entries).toEqual([]);
  });
});

it("the audit trail names each switch of the second-approver rule", async () => {
  const { ctx, project } = await setUpRuns({ worker: false });
  for (const requireSecondApprover of [true, true, false])
    await updateProject(ctx, { id: project.id, settings: { requireSecondApprover } });

  const entries = await ctx.db.auditEntry.findMany({
    where: { action: "project.update" },
    orderBy: { createdAt: "asc" },
  });
  expect(entries.map(({ detail }) => /second-approver rule (\w+)/.exec(detail)?.[1])).toEqual([
    "on",
    undefined,
    "off",
  ]);
});

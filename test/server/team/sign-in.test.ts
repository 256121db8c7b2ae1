import { describe, expect, it } from "vitest";
import { pathAfterSignIn } from "@/server/core/team/sign-in-path";
import { createRecoveryLink, createSetupLink } from "@/server/team/access-links";
import { ownerActor } from "@/server/team/owner";
import { linkSecret, OWNER, sessionCookie } from "@/test/support/dashboard";
import { testApi } from "@/test/support/team";

describe("the first start", () => {
  it("creates one owner, however many setup links are used at once", async () => {
    const { ctx, auth } = await testApi();
    const before = await ownerActor(ctx);
    const links = [await createSetupLink(ctx), await createSetupLink(ctx)];

    const answers = await Promise.all(
      [...links, ...links].map(({ url }, index) =>
        auth("redeem-link", { ...OWNER, secret: linkSecret(url), email: `owner${index}@example.invalid` }),
      ),
    );

    expect(answers.map(({ status }) => status).sort()).toEqual([200, 404, 404, 404]);
    expect(await ownerActor(ctx)).toEqual({ ...before, name: OWNER.name });
    expect(await createSetupLink(ctx)).toBeNull();
  });

  it("keeps the link when the form is refused", async () => {
    const { ctx, auth, redeem } = await testApi();
    const { url } = await createSetupLink(ctx);

    for (const [field, value] of [
      ["password", "short"],
      ["email", "nobody"],
      ["name", undefined],
    ]) {
      const refused = await auth("redeem-link", { ...OWNER, secret: linkSecret(url), [field]: value });
      expect(refused.status).toBe(400);
      expect((await refused.json()).message).toContain(field);
    }

    await redeem(url, OWNER);
  });

  it("has no open sign-up", async () => {
    const { ctx, auth } = await testApi();
    expect((await auth("sign-up/email", OWNER)).status).toBe(404);
    expect((await auth("redeem-link", { ...OWNER, secret: "made-up" })).status).toBe(404);
    expect(await ctx.db.user.count()).toBe(0);
  });
});

describe("signing in", () => {
  it("takes the right password, with the address in any letter case, until sign-out", async () => {
    const { auth, call, createOwner } = await testApi();
    await createOwner();
    expect((await auth("sign-in/email", { ...OWNER, password: "another password" })).status).toBe(401);

    const signedIn = await auth("sign-in/email", { ...OWNER, email: OWNER.email.toUpperCase() });
    expect(signedIn.headers.get("set-cookie")).toMatch(/HttpOnly.*SameSite=Lax/);
    const credentials = { cookie: sessionCookie(signedIn) };
    expect((await call(credentials, "team.members")).data).toMatchObject([
      { email: OWNER.email, role: "admin" },
    ]);

    await auth("sign-out", {}, credentials);
    expect((await call(credentials, "team.members")).status).toBe(401);
  });

  it("marks the cookie Secure under an https address", async () => {
    const { ctx, auth } = await testApi({ MUSTER_URL: "https://muster.example.com" });
    const { url } = await createSetupLink(ctx);
    const joined = await auth("redeem-link", { ...OWNER, secret: linkSecret(url) });
    expect(url).toMatch(/^https:\/\/muster\.example\.com\/join\//);
    expect(joined.headers.get("set-cookie")).toMatch(/; Secure/);
  });

  it("changes a password only with the current one, and signs out other browsers", async () => {
    const { auth, call, createOwner } = await testApi();
    const other = await createOwner();
    const here = { cookie: sessionCookie(await auth("sign-in/email", OWNER)) };
    const change = { newPassword: "a newer password", revokeOtherSessions: true };

    expect(
      (await auth("change-password", { ...change, currentPassword: "a wrong guess" }, here)).status,
    ).toBe(400);
    expect((await auth("change-password", { ...change, currentPassword: OWNER.password }, here)).status).toBe(
      200,
    );

    expect((await call(other, "team.members")).status).toBe(401);
    expect((await auth("sign-in/email", { ...OWNER, password: change.newPassword })).status).toBe(200);
  });

  it.each(["https://example.com", "//example.com", "/\\example.com", "/\t/example.com", "javascript:1"])(
    "does not lead on to %j",
    (next) => expect(pathAfterSignIn(next)).toBe("/"),
  );
});

describe("recovery", () => {
  it("ends when its owner changes the password, which the audit trail names", async () => {
    const { ctx, auth, createOwner } = await testApi();
    const owner = await createOwner();
    const secret = linkSecret((await createRecoveryLink(ctx, {})).url);
    const change = (currentPassword: string) =>
      auth("change-password", { currentPassword, newPassword: "a newer password" }, owner);

    await change("a wrong guess");
    expect(await ctx.db.accessLink.count()).toBe(1);
    expect((await change(OWNER.password)).status).toBe(200);

    expect((await auth("redeem-link", { secret, password: "a thief's password" })).status).toBe(404);
    expect(await ctx.db.auditEntry.findMany({ where: { action: "member.password" } })).toMatchObject([
      { actorName: OWNER.name, detail: "changed their password" },
    ]);
  });

  it("sets a new password once, by the newest link, and ends every sign-in", async () => {
    const { ctx, auth, call, createOwner, redeem } = await testApi();
    const before = await createOwner();
    const [older, newer] = [await createRecoveryLink(ctx, {}), await createRecoveryLink(ctx, {})];
    const password = "a recovered password";

    const after = await redeem(newer.url, { password });

    expect((await call(after, "team.members")).status).toBe(200);
    expect((await call(before, "team.members")).status).toBe(401);
    expect((await auth("sign-in/email", OWNER)).status).toBe(401);
    for (const { url } of [older, newer]) {
      expect((await auth("redeem-link", { secret: linkSecret(url), password })).status).toBe(404);
    }
  });

  it("says what to do when there is no such account", async () => {
    const { ctx } = await testApi();
    await expect(createRecoveryLink(ctx, {})).rejects.toThrow("muster serve");
    await expect(createRecoveryLink(ctx, { email: OWNER.email })).rejects.toThrow("muster user list");
  });
});

import { describe, expect, it } from "vitest";
import { ownerActor } from "@/server/team/owner";
import { actorForToken, createToken } from "@/server/team/tokens";
import { OWNER } from "@/test/support/dashboard";
import { bearer, testApi } from "@/test/support/team";

describe("API tokens", () => {
  it("work before anyone has signed in, and then are the owner's", async () => {
    const { ctx, call, createOwner } = await testApi();
    const { token } = await createToken(
      { ...ctx, actor: await ownerActor(ctx) },
      { role: "member", name: "CI" },
    );
    expect((await call(bearer(token), "projects.list")).status).toBe(200);

    await createOwner();

    expect(await actorForToken(ctx, token)).toMatchObject({ name: `${OWNER.name} (CI)`, role: "member" });
  });

  it("are stored only as a hash, note their use, and end when revoked", async () => {
    const { ctx, call, createOwner } = await testApi();
    const owner = await createOwner();
    const { id, token } = (await call(owner, "tokens.create", { role: "viewer" })).data;
    await call(bearer(token), "projects.list");

    const stored = [await ctx.db.apiToken.findMany(), await ctx.db.auditEntry.findMany()];
    expect(JSON.stringify(stored)).not.toContain(token.slice(-12));
    expect((await call(owner, "tokens.list")).data).toMatchObject([{ id, lastUsedAt: expect.any(String) }]);

    await call(owner, "tokens.revoke", { id });
    expect((await call({ ...owner, ...bearer(token) }, "projects.list")).status).toBe(401);
  });

  it("never have more than their holder's present role", async () => {
    const { ctx, call, createOwner, addMember } = await testApi();
    const owner = await createOwner();
    const { id, credentials } = await addMember(owner, "member");
    expect((await call(credentials, "tokens.create", { role: "admin" })).status).toBe(403);
    const { token } = (await call(credentials, "tokens.create", { role: "member" })).data;

    await call(owner, "team.changeRole", { id, role: "viewer" });

    expect((await actorForToken(ctx, token)).role).toBe("viewer");
    expect((await call(bearer(token), "tokens.create", { role: "viewer" })).status).toBe(403);
  });

  it("can be seen and revoked by neither a teammate nor a lesser token", async () => {
    const { call, createOwner, addMember } = await testApi();
    const owner = await createOwner();
    const { id } = (await call(owner, "tokens.create", { role: "admin" })).data;
    const lesser = bearer((await call(owner, "tokens.create", { role: "member" })).data.token);
    const teammate = (await addMember(owner, "member")).credentials;

    for (const credentials of [lesser, teammate]) {
      expect((await call(credentials, "tokens.list")).data).not.toContainEqual(
        expect.objectContaining({ id }),
      );
      expect((await call(credentials, "tokens.revoke", { id })).status).toBe(404);
    }
  });
});

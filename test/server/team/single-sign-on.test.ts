import { expect, test } from "vitest";
import { handleAuth } from "@/server/api/handle-auth";
import { diagnose } from "@/server/health/diagnose";
import { readEnvironment } from "@/server/platform/environment";
import { OWNER, sessionCookie } from "@/test/support/dashboard";
import { startIdentityProvider, verified } from "@/test/support/identity-provider";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { testApi } from "@/test/support/team";

const MUSTER = "http://127.0.0.1:4780";

async function setUp(accounts: Record<string, object>, variables: Record<string, string>) {
  const provider = await startIdentityProvider(accounts);
  provider.serve(MUSTER);
  const api = await testApi({ ...provider.variables, ...variables });

  /** Follows the redirects as a browser would, up to a page of Muster. */
  async function signOn(login: string, { cookie = "", next = "/team", forgetsState = false } = {}) {
    const jar = new Map(cookie ? [cookie.split(/=(.*)/, 2) as [string, string]] : []);
    const cookies = () => Array.from(jar, (pair) => pair.join("=")).join("; ");
    let url = new URL(`${MUSTER}/api/auth/oidc?${new URLSearchParams({ next })}`);
    while (url.origin === provider.url || url.pathname.startsWith("/api/")) {
      if (forgetsState && url.pathname.includes("callback")) jar.clear();
      const form = url.pathname.startsWith("/interaction/") && { method: "POST", body: `login=${login}` };
      const request = new Request(url, { headers: { cookie: cookies() }, redirect: "manual", ...form });
      const response = await (url.origin === MUSTER ? handleAuth(api.ctx, request) : fetch(request));
      for (const line of response.headers.getSetCookie()) jar.set(...line.split(";")[0].split(/=(.*)/, 2));
      expect(response.headers.has("location"), await response.text()).toBe(true);
      url = new URL(response.headers.get("location"), url);
    }
    const credentials = { cookie: cookies() };
    const { status } = await api.call(credentials, "team.members");
    return { url, credentials, outcome: url.searchParams.get("error") ?? status, status };
  }
  const roles = async () =>
    Object.fromEntries((await api.ctx.db.user.findMany()).map(({ email, role }) => [email, role]));
  return { ...api, provider, signOn, roles };
}

describeOnEachDatabase("single sign-on", (databaseVariables) => {
  test("lets in verified addresses of the allowed domains and invited ones, and keeps removed members out", async () => {
    const accounts = {
      staff: verified("Staff@Example.com", "Test staff"),
      unverified: { email: "unverified@example.com", email_verified: false },
      silent: { email: "silent@example.com" },
      lookalike: verified("someone@notexample.com"),
      guest: verified("guest@example.org"),
      namesake: verified("staff@example.com"),
    };
    const { ctx, call, createOwner, signOn, roles } = await setUp(accounts, {
      ...(await databaseVariables()),
      MUSTER_OIDC_DOMAINS: "@Example.com, example.net",
      MUSTER_OIDC_ROLE: "member",
    });
    expect((await signOn("staff")).outcome).toBe("no-owner");
    const owner = await createOwner();
    const staff = await signOn("staff");
    expect([staff.outcome, staff.url.href]).toEqual([200, `${MUSTER}/team`]);
    const refusals = {
      ...{ unverified: "unverified", silent: "unverified", lookalike: "not-allowed" },
      ...{ guest: "not-allowed", namesake: "taken", nobody: "access_denied" },
    };
    for (const [login, outcome] of Object.entries(refusals))
      expect(await signOn(login), login).toMatchObject({ outcome, status: 401 });
    expect(await signOn("staff", { forgetsState: true })).toMatchObject({ status: 401 });
    expect((await signOn("staff", { next: "//example.invalid" })).url.href).toBe(`${MUSTER}/`);

    await call(owner, "team.invite", { email: "guest@example.org", role: "admin" });
    expect((await signOn("guest")).outcome).toBe(200);
    expect(await roles()).toEqual({
      [OWNER.email]: "admin",
      "staff@example.com": "member",
      "guest@example.org": "admin",
    });
    expect(await ctx.db.accessLink.count()).toBe(0);
    expect(await ctx.db.signInAccount.count({ where: { accessToken: { not: null } } })).toBe(0);

    const { id } = await ctx.db.user.findUnique({ where: { email: "staff@example.com" } });
    await call(owner, "team.removeMember", { id });
    expect((await call(staff.credentials, "team.members")).status).toBe(401);
    expect((await signOn("namesake")).outcome).toBe("removed");
    accounts.staff.email = "renamed@example.com";
    expect((await signOn("staff")).outcome).toBe("removed");
    await call(owner, "team.invite", { email: "renamed@example.com", role: "viewer" });
    expect((await signOn("staff")).outcome).toBe(200);

    const trail = await ctx.db.auditEntry.findMany({ where: { actorId: id }, orderBy: { createdAt: "asc" } });
    expect(trail.map(({ actorName, detail }) => `${actorName} ${detail}`)).toEqual([
      "Test staff joined through the identity provider with the member role",
      "Test staff signed in through the identity provider",
    ]);
  });
});

test("connects an account only for its own holder, and leaves a way in while the provider is down", async () => {
  const accounts = { owner: verified(OWNER.email), guest: verified("guest@example.invalid") };
  const { ctx, auth, call, redeem, createOwner, addMember, provider, signOn } = await setUp(accounts, {});
  const owner = await createOwner();
  const other = await addMember(owner, "member");
  expect(await signOn("owner")).toMatchObject({ outcome: "needs-password", status: 401 });
  expect((await signOn("owner", other.credentials)).outcome).toBe("needs-password");
  expect((await signOn("owner", owner)).outcome).toBe(200);
  expect((await signOn("owner")).outcome).toBe(200);

  expect((await signOn("guest")).outcome).toBe("not-allowed");
  await call(owner, "team.invite", { email: "guest@example.invalid", role: "member" });
  const guest = await signOn("guest");
  const change = { currentPassword: "none at all", newPassword: "a new password" };
  expect(await (await auth("change-password", change, guest.credentials)).text()).toContain(
    "no password here",
  );
  const check = async () => (await diagnose(ctx)).find(({ name }) => name === "Single sign-on");
  expect((await check()).detail).toContain(`${MUSTER}/api/auth/callback/oidc`);

  provider.state.isDown = true;
  expect((await signOn("owner")).outcome).toBe("unreachable");
  expect((await check()).status).toBe("failed");
  const asked = provider.requests.length;
  const cookie = sessionCookie(await auth("sign-in/email", OWNER));
  const { data: link } = await call({ cookie }, "team.recover", { email: "guest@example.invalid" });
  const recovered = await redeem(link.url, { password: "a first password" });
  expect((await call(recovered, "team.members")).status).toBe(200);
  expect(provider.requests).toHaveLength(asked);

  provider.state.isDown = false;
  expect((await signOn("guest")).outcome).toBe(200);
});

test.each([
  [{ MUSTER_OIDC_CLIENT_SECRET: "" }, /MUSTER_OIDC_CLIENT_SECRET is not set/],
  [{ MUSTER_OIDC_ISSUER: "http://login.example.invalid" }, /MUSTER_OIDC_ISSUER.*Only loopback/],
  [{ MUSTER_OIDC_DOMAINS: "*.example.com" }, /MUSTER_OIDC_DOMAINS.*commas/],
  [{ MUSTER_OIDC_ROLE: "boss" }, /MUSTER_OIDC_ROLE.*viewer/],
])("names what is wrong with %o", (wrong, message) => {
  const right = {
    MUSTER_OIDC_ISSUER: "https://login.example.invalid",
    MUSTER_OIDC_CLIENT_ID: "id",
    MUSTER_OIDC_CLIENT_SECRET: "secret",
  };
  expect(() => readEnvironment({ ...right, ...wrong })).toThrow(message);
});

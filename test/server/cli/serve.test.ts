import { describe, expect, it } from "vitest";
import { commandLine } from "@/test/support/cli";
import { linkSecret, OWNER, postJson, startDashboard, startServer } from "@/test/support/dashboard";
import { bearer } from "@/test/support/team";

describe("muster serve", () => {
  it("serves a token's role before anyone has signed in, and sends everyone else to sign in", async () => {
    const { url, variables, kill } = await startServer({ args: ["--no-worker"] });
    const { json } = await commandLine(variables.HOME, variables)("token", "create", "--role", "viewer");

    const list = `${url}/api/trpc/projects.list`;
    expect((await fetch(list)).status).toBe(401);
    expect(await (await fetch(list, { headers: bearer(json.token) })).json()).toEqual({
      result: { data: [] },
    });
    const added = await postJson(
      `${url}/api/trpc/projects.add`,
      { location: variables.HOME },
      bearer(json.token),
    );
    expect(added.status).toBe(403);

    const page = await fetch(`${url}/settings/audit?project=demo`, { redirect: "manual" });
    expect(page.headers.get("location")).toBe("/sign-in?next=%2Fsettings%2Faudit%3Fproject%3Ddemo");
    expect(page.headers.get("content-security-policy")).toContain("frame-ancestors 'none'");
    expect(await kill("SIGTERM")).toMatchObject({ status: 0 });
  });

  it("keeps a sign-in over a restart, limits guesses whatever address they claim, and recovers the owner", async () => {
    const dashboard = await startDashboard();
    const { url, variables } = dashboard;
    await dashboard.restart();
    expect(dashboard.setupLink()).toBeUndefined();
    expect(await dashboard.call("team.members")).toHaveLength(1);

    const statuses = [];
    for (let guess = 1; guess <= 11; guess++) {
      const claimed = { "x-forwarded-for": `192.0.2.${guess}`, "x-muster-peer": `192.0.2.${guess}` };
      // An address that is not one counts as a try, and costs no password hash.
      const body = guess <= 10 ? { email: "nobody", password: "a wrong guess" } : OWNER;
      statuses.push((await postJson(`${url}/api/auth/sign-in/email`, body, claimed)).status);
    }
    expect(statuses).toEqual([...Array(10).fill(400), 429]);

    const { json } = await commandLine(variables.HOME, variables)("user", "recover");
    const reset = { secret: linkSecret(json.url), password: "a recovered password" };
    expect(json).toMatchObject({ email: OWNER.email, url: expect.stringContaining(url) });
    expect((await postJson(`${url}/api/auth/redeem-link`, reset)).status).toBe(200);
    expect(await dashboard.kill("SIGINT")).toMatchObject({ status: 0 });
  });
});

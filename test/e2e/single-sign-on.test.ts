import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { OWNER, startDashboard } from "@/test/support/dashboard";
import { startIdentityProvider, verified } from "@/test/support/identity-provider";
import { button } from "@/test/support/run-page";
import { scratchFolder } from "@/test/support/scratch";

describeInBrowser("a company's set-up", () => {
  it("signs people in through its provider, lets the owner in while that is down, and hides credential stores", async () => {
    const provider = await startIdentityProvider({
      staff: verified("staff@example.invalid", "Test staff"),
      outsider: verified("outsider@example.org"),
      owner: verified(OWNER.email),
    });
    const variables = { ...provider.variables, MUSTER_OIDC_DOMAINS: "example.invalid" };
    const server = await startDashboard({ variables, args: ["--no-worker"] });
    provider.serve(server.url);
    const page = await openPage({ url: server.url }, { otherOrigin: provider.url });
    const signOn = async (login?: string) => {
      // A page that is still loading would report that it has been signed out.
      await page.goto("about:blank");
      await page.context().clearCookies();
      await page.goto("/settings/members");
      await page.getByRole("link", { name: "Continue with single sign-on" }).click();
      if (!login) return;
      await page.getByLabel("Account").fill(login);
      await button(page, "Log in").click();
    };
    const givePassword = async () => {
      await page.getByLabel("Email").fill(OWNER.email);
      await page.getByLabel("Password").fill(OWNER.password);
      await button(page, "Sign in").click();
    };
    const expectMembersPage = () => page.getByText("staff@example.invalid").first().waitFor();

    await signOn("outsider");
    await page.getByText("not in an allowed domain").waitFor();
    await expectAccessible(page);

    await signOn("staff");
    await expectMembersPage();
    expect(await server.call("team.members")).toMatchObject([{}, { name: "Test staff", role: "viewer" }]);

    await signOn("owner");
    await page.getByText("Enter its password once").waitFor();
    await givePassword();
    await expectMembersPage();
    await signOn("owner");
    await button(page, "Invite").waitFor();

    provider.state.isDown = true;
    await signOn();
    await page.getByText("cannot be reached").waitFor();
    await givePassword();
    await expectMembersPage();

    const { id, slug } = await server.call("projects.add", { location: scratchFolder() });
    await server.call("projects.update", { id, settings: { grants: { hideCredentials: false } } });
    await visit(page, `/p/${slug}/settings`);
    await button(page, "Hide them").click();
    await page.getByLabel("Allowed credential stores").fill("~/.npmrc");
    await button(page, "Save").click();
    await page.getByText("Settings saved").waitFor();
    expect(await server.call("projects.list")).toMatchObject([
      { settings: { grants: { hideCredentials: true, allowedCredentials: ["~/.npmrc"] } } },
    ]);
  });
});

import type { Page } from "playwright-core";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, PHONE, visit } from "@/test/support/browser";
import { OWNER, startServer } from "@/test/support/dashboard";
import { readsFileThenRepeatsIt } from "@/test/support/local-servers";
import { startModelServer } from "@/test/support/model-server";
import { scratchRepository } from "@/test/support/scratch";

const KEY = "key-for-the-test-server";

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last();

async function createAccount(page: Page, link: string, { name, email, password }: typeof OWNER) {
  await page.goto(link);
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill(password);
  await expectAccessible(page);
  await button(page, "Create account").click();
  await page.locator("[data-interactive]").waitFor();
}

async function jumpTo(page: Page, name: string) {
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox", { name: "Jump to" }).fill(name);
  await page.getByRole("option", { name, exact: true, selected: true }).waitFor();
  await page.keyboard.press("Enter");
}

async function addProject(page: Page, folder: string) {
  await button(page, "Add project").click();
  await page.getByLabel("Folder or git URL").fill(`${folder}/missing`);
  await page.getByLabel("Name").fill("Demo");
  await button(page, "Add project").click();
  await page.getByText("There is no folder").waitFor();
  await expectAccessible(page);
  await page.getByLabel("Folder or git URL").fill(folder);
  await button(page, "Add project").click();
  await page.waitForURL("/p/demo");
}

async function setUpModel(page: Page, baseUrl: string) {
  await jumpTo(page, "Models");
  const local = page.getByRole("listitem", { name: "Local server" });
  await local.getByRole("button", { name: "Set up" }).click();
  await page.getByLabel("Base URL").fill(baseUrl);
  await page.getByLabel("API key").fill(KEY);
  await button(page, "Save").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });

  await page.getByLabel("Default model").click();
  await page.getByPlaceholder("Search, or type").fill("local/scripted");
  await page.getByRole("option", { name: "Use local/scripted" }).click();
  await page.getByText("Default model saved").waitFor();
  await local.getByRole("button", { name: "Test" }).click();
  await local.getByText("local/scripted answered").waitFor();
}

async function changeProjectSettings(page: Page) {
  await jumpTo(page, "Project settings");
  await page.getByLabel("Cost cap per run").fill("7.5");
  await page.getByLabel("Require a second person").click();
  await page.getByLabel("Environment variables").fill("NPM_TOKEN=secret");
  await button(page, "Save").click();
  await page.getByRole("alert").getByText("not its value").waitFor();
  await page.getByLabel("Environment variables").fill("NPM_TOKEN\n\nCI\n");
  await button(page, "Save").click();
  await page.getByText("Settings saved").waitFor();
}

describeInBrowser("the first start", () => {
  it("leads from the printed link to a project, a model and an invited teammate", async () => {
    const [server, model] = await Promise.all([startServer(), startModelServer(readsFileThenRepeatsIt)]);
    // A poll that falls between signing out and the next page gets a 401, and leads to signing in too.
    const page = await openPage(server, { expectedErrors: /status of 40[01]/ });

    await page.goto("/");
    await page.getByText("Nobody has an account here yet").waitFor();
    await createAccount(page, server.setupLink(), OWNER);
    await addProject(page, scratchRepository());
    await changeProjectSettings(page);
    await setUpModel(page, model.variables.MUSTER_LOCAL_URL);

    await visit(page, "/settings/models");
    await page.getByText("Key saved").waitFor();
    expect(await (await page.request.get("/api/trpc/models.settings")).text()).not.toContain(KEY);
    await expectAccessible(page);

    await jumpTo(page, "Members");
    await button(page, "Invite").click();
    await page.getByRole("dialog").getByLabel("Role").selectOption("viewer");
    await button(page, "Create link").click();
    const invitation = await page.getByRole("dialog").locator("pre").innerText();

    const phone = await openPage(server, { ...PHONE, colorScheme: "dark" });
    const viewer = { name: "Test viewer", email: "viewer@example.invalid", password: "a viewer's password" };
    await createAccount(phone, invitation, viewer);
    await button(phone, "Open the menu").click();
    await phone.getByRole("link", { name: "Project settings" }).click();
    expect(await phone.getByLabel("Cost cap per run").inputValue()).toBe("7.5");
    expect(await phone.getByLabel("Environment variables").inputValue()).toBe("NPM_TOKEN\nCI");
    expect(await phone.getByLabel("Require a second person").isChecked()).toBe(true);
    expect(await phone.getByLabel("Cost cap per run").isDisabled()).toBe(true);
    await expectAccessible(phone);

    await visit(page, "/settings/audit");
    await page.getByText("Test viewer joined with the viewer role").waitFor();
    await button(page, `Account: ${OWNER.name}`).click();
    await page.getByRole("menuitem", { name: "Sign out" }).click();
    await page.getByRole("heading", { name: "Sign in", exact: true }).waitFor();
    await expect.poll(() => new URL(page.url()).pathname).toBe("/sign-in");
    await page.goto("/settings/tokens");
    await page.getByLabel("Email").fill(OWNER.email);
    await page.getByLabel("Password").fill(OWNER.password);
    await button(page, "Sign in").click();
    await page.getByText("No tokens yet").waitFor();
  });
});

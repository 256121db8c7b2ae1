import fs from "node:fs";
import path from "node:path";
import type { Page } from "playwright-core";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { script } from "@/test/support/runs";
import { scratchRepository, writeFiles } from "@/test/support/scratch";

const NAME = "50% a/b? #ü";
const FILE = ".openchamber/workflows/50% a-b- #ü.js";

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last();
const text = (body: string) => script(body, { name: NAME });

async function type(page: Page, source: string) {
  await page.getByRole("textbox", { name: "Script" }).click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(source);
}

describeInBrowser("the Workflows page", () => {
  it("leads from a new workflow through a fault and a change on disk to versions and a dry run", async () => {
    const server = await startDashboard();
    const folder = scratchRepository({ ".claude/workflows/broken.js": "return 1;" });
    const project = await server.call("projects.add", { location: folder });
    const onDisk = () => fs.readFileSync(path.join(folder, FILE), "utf8");
    const page = await openPage(server, { expectedErrors: /status of 409/ });

    await visit(page, `/p/${project.slug}/workflows`);
    await page.getByRole("row", { name: /broken Invalid.*must begin with/ }).waitFor();
    await expectAccessible(page);
    await button(page, "New workflow").click();
    await page.getByLabel("Name").fill(NAME);
    await page.getByLabel("Description").fill("Reads the docs");
    await button(page, "Create").click();
    await page.getByRole("heading", { name: NAME }).waitFor();
    const check = page.getByRole("region", { name: "Check" });
    await check.getByText("starts 2 agents").waitFor();
    await expectAccessible(page);

    await type(page, text("\nreturn (;"));
    await check.getByText(/line 3/i).waitFor();
    await expect.poll(() => button(page, "Save").isDisabled()).toBe(true);

    const mine = text("return parallel((args.words ?? []).map((word) => () => agent(word)));");
    await type(page, mine);
    await page.getByLabel("Args").fill('{"words": ["a", "b", "c"]}');
    await check.getByText("starts 3 agents").waitFor();
    writeFiles(folder, { [FILE]: text('return "from a teammate";') });
    await button(page, "Save").click();
    await page.getByText("The file changed on disk while you were editing").waitFor();
    expect(onDisk()).toContain("from a teammate");

    await page.reload();
    await button(page, "Compare").click();
    await page.getByRole("dialog").getByText('-return "from a teammate";').waitFor();
    await button(page, "Keep my text").click();
    await button(page, "Save").click();
    await expect.poll(onDisk).toBe(mine);
    await page.getByText("Unsaved", { exact: true }).waitFor({ state: "detached" });

    await page.getByRole("tab", { name: "Versions" }).click();
    await page.getByRole("button", { name: /Version 3\s*Current/ }).waitFor();
    await page.getByText('-return "from a teammate";').waitFor();
    await expectAccessible(page);

    await page.getByRole("tab", { name: "Script" }).click();
    await button(page, "Dry run").click();
    await page.waitForURL(/\/runs\/run_/);
    await page.goBack();
    await page.getByRole("tab", { name: "Runs" }).click();
    await page.getByRole("row", { name: /Dry run.*Completed/ }).waitFor();
  });
});

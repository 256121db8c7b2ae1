import fs from "node:fs";
import path from "node:path";
import type { Page } from "playwright-core";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { startModelServer } from "@/test/support/model-server";
import { fixerWriting, MENDED, postProject } from "@/test/support/optimizations";
import { scratchRepository } from "@/test/support/scratch";

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last().click();

describeInBrowser("a workflow's page", () => {
  it("leads from Optimize through the plan to Adopt, and on to a schedule", async () => {
    const model = await startModelServer(fixerWriting({ "task.sh": MENDED }));
    const server = await startDashboard({ variables: model.variables });
    const folder = scratchRepository(postProject());
    const workflowPage = `/p/${(await server.call("projects.add", { location: folder })).slug}/workflows/post`;
    const page = await openPage(server);

    await visit(page, workflowPage);
    await press(page, "Optimize");
    await page.getByLabel("Trials per batch").fill("1");
    await page.getByRole("switch", { name: /Quick/ }).click();
    await page.getByLabel("Files it may edit").fill("task.sh\nprompts/**\n");
    await press(page, "Review plan");
    await page.getByText("Only task.sh, prompts/**").waitFor();
    await page.getByText("at most 7 times").waitFor();
    await press(page, "Start optimizing");
    await page.getByText("Target observed").waitFor();
    await page.getByText("echo posted").waitFor();
    await expectAccessible(page);
    await press(page, "Adopt this version");
    await press(page, "Adopt");
    await page.getByText("Changed 1 file").waitFor();
    expect(fs.readFileSync(path.join(folder, "task.sh"), "utf8")).toBe(MENDED);

    await visit(page, `${workflowPage}?tab=schedules`);
    await press(page, "Schedule");
    await page.getByLabel("Cron expression").fill("0 0 29 2 *");
    await press(page, "Add schedule");
    await page.getByRole("group", { name: "Schedule of post" }).getByText("only in February").waitFor();
    await press(page, "Pause");
    await page.getByText("None while it is paused").waitFor();
  });
});

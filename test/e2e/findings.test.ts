import fs from "node:fs";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { manyFindings } from "@/test/support/findings";
import { startModelServer } from "@/test/support/model-server";
import { button, expectStatus } from "@/test/support/run-page";
import { scratchRepository } from "@/test/support/scratch";

describeInBrowser("the table of findings", () => {
  it("sorts, filters, groups, opens, dismisses, exports and shares 5,000", async () => {
    const model = await startModelServer(() => "The query is open to injection");
    const server = await startDashboard({ variables: model.variables });
    const { files, workflow } = manyFindings(5000);
    const { id: projectId } = await server.call("projects.add", {
      location: scratchRepository(files),
      name: "Demo",
    });
    const { id } = await server.call("runs.propose", { projectId, workflow, approve: true });
    const page = await openPage(server);
    await visit(page, `/runs/${id}`);
    await expectStatus(page, "Completed");
    const rows = page.getByRole("table", { name: "Findings" }).getByRole("row");
    await rows.nth(1).getByText("The query is open to injection").waitFor();
    expect(await rows.count()).toBeLessThan(50);

    await button(page, "The query is open to injection").click();
    await page.getByRole("group", { name: "Lines of code" }).getByText("use(value7);").waitFor();
    await expectAccessible(page);
    await button(page, "Dismiss").click();
    await page.getByLabel("Reason").fill("It is a constant");
    await button(page, "Dismiss finding").click();
    await page.getByText(/Test owner dismissed it.*It is a constant/).waitFor();
    await button(page, "Reported by Reviewer").click();
    await page.getByRole("tab", { name: "Agents", selected: true }).waitFor();
    await expect.poll(() => page.url()).toMatch(/tab=agents/);
    await page.goBack();
    await button(page, "Close the finding").click();

    // On a slow machine a choice comes while the page still renders the one before.
    const devTools = await page.context().newCDPSession(page);
    await devTools.send("Emulation.setCPUThrottlingRate", { rate: 3 });
    await page.getByLabel("Severity", { exact: true }).selectOption("high");
    await page.getByLabel("Groups").selectOption("file");
    await page.getByLabel("Search the findings").fill("file-42.");
    await page.getByText("25 shown").waitFor();
    await rows.nth(1).getByText("25 findings").waitFor();
    await button(page, "Finding").click();
    await button(page, "Finding").click();
    await expect
      .poll(() => page.url())
      .toMatch(/severity=high&group=file&search=file-42.&sort=title&reverse=true/);
    await devTools.detach();
    await page.reload();
    await rows.nth(2).getByText("Value 4299 is not checked").waitFor();

    const download = async (start: () => Promise<void>) => {
      const [saved] = await Promise.all([page.waitForEvent("download"), start()]);
      return fs.readFileSync(await saved.path(), "utf8");
    };
    await button(page, "Export").click();
    expect((await download(() => page.getByText("Download CSV").click())).split("\n")).toHaveLength(5002);
    await page.getByRole("tab", { name: "Result" }).click();
    await page.getByRole("table", { name: "Table of skipped" }).getByText("Generated").waitFor();
    expect(await download(() => button(page, "CSV of skipped").click())).toBe("folder,why\ndist,Generated\n");

    const { url } = await server.call("shares.create", { subjectId: id, details: true });
    const visitor = await openPage({ url: server.url });
    await visit(visitor, `${new URL(url).pathname}?state=dismissed`);
    await button(visitor, "The query is open to injection").click();
    await visitor.getByRole("region", { name: "The open finding" }).getByText("src/file-0.js:7").waitFor();
    expect(await visitor.content()).not.toMatch(/It is a constant|use\(value7\)/);
  });
});

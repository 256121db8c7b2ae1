import fs from "node:fs";
import path from "node:path";
import type { Page } from "playwright-core";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { scratchRepository } from "@/test/support/scratch";

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last();

async function measure(page: Page, opener: string) {
  await button(page, opener).click();
  await button(page, "Review plan").click();
  await page.getByText("Side effects repeat").waitFor();
  await button(page, "Run 5 trials").click();
  await button(page, "Set as baseline").waitFor();
}

describeInBrowser("the example that needs no key", () => {
  it("is measured, kept as a baseline, fixed, measured, compared and ranked", async () => {
    const server = await startDashboard();
    const folder = scratchRepository();
    const project = await server.call("projects.add", { location: folder });
    const example = (name: string) => path.join(folder, "examples/flaky-post", name);
    const edit = (name: string, from: string, to: string) =>
      fs.writeFileSync(example(name), fs.readFileSync(example(name), "utf8").replace(from, to));
    const page = await openPage(server);

    await visit(page, `/p/${project.slug}/workflows`);
    await button(page, "Add the flaky-post example").click();
    await page.getByRole("heading", { name: "flaky-post" }).waitFor();
    // The race stays real. Only the dice are loaded, so that the site is busy in three trials of five.
    edit("site.mjs", "Math.random()", "(process.env.MUSTER_TRIAL % 5) / 6");
    await measure(page, "Measure");
    await page.getByText("2 of 5").first().waitFor();
    await page
      .getByRole("listitem")
      .filter({ hasText: /TIMING.*Wait for the state.*still processing/ })
      .waitFor();
    await expectAccessible(page);
    await button(page, "Set as baseline").click();
    await page.getByText("Baseline", { exact: true }).waitFor();

    const [, repair] = /```js\n(.*)\n/.exec(fs.readFileSync(example("fixer.md"), "utf8"));
    edit("post.mjs", "await sleep(20);", repair);
    await measure(page, "Measure again");
    await page.getByRole("link", { name: "Compare with baseline" }).click();
    const verdict = page.getByRole("region", { name: "Verdict" });
    await verdict.getByText("2 of 5 passed before and 5 of 5 after").waitFor();
    await verdict.getByRole("heading", { name: "Inconclusive" }).waitFor();
    await page.getByText(repair).waitFor();
    await expectAccessible(page);

    await button(page, "Settle it with more trials").click();
    await button(page, "Run up to 80 trials").click();
    await page.getByRole("link", { name: "See the verdict" }).click();
    await verdict.getByRole("heading", { name: "Improved" }).waitFor();
    await verdict.getByText("4 of 10 passed before and 10 of 10 after").waitFor();
    await button(page, "Export").click();
    const download = page.waitForEvent("download");
    await page.getByRole("menuitem", { name: "Download Markdown" }).click();
    expect(fs.readFileSync(await (await download).path(), "utf8")).toMatch(/^### flaky-post: improved\n/);

    for (const name of ["Workflows", "Overview"]) {
      await page.getByRole("link", { name, exact: true }).first().click();
      await page.getByRole("heading", { name: name === "Overview" ? "Team" : name, level: 1 }).waitFor();
      await page.getByRole("row", { name: /flaky-post.*100%.*10 of 10/ }).waitFor();
      await expectAccessible(page);
    }
  });
});

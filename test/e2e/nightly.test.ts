import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { button, expectStatus } from "@/test/support/run-page";
import { script } from "@/test/support/runs";
import { RARELY } from "@/test/support/schedules";
import { scratchRepository } from "@/test/support/scratch";

const AUDIT = script('return [{ file: "a.js", line: 1, severity: "high", title: "Uses eval" }];', {
  name: "audit",
});

describeInBrowser("a nightly run", () => {
  it("is scheduled from the dialog, and its new finding reaches the Inbox", async () => {
    const server = await startDashboard();
    const location = scratchRepository({ ".claude/workflows/audit.js": AUDIT, "a.js": "eval(text);\n" });
    await server.call("projects.add", { location, name: "Demo" });
    const page = await openPage(server);
    await visit(page, "/p/demo/workflows/audit?tab=schedules");
    await button(page, "Schedule").click();
    await page.getByLabel("Each time").selectOption("run");
    await page.getByLabel("Cron expression").fill(RARELY);
    await expectAccessible(page);
    await button(page, "Add schedule").click();
    await page.getByText("An incremental run, capped at $25").waitFor();
    await button(page, "Run now").click();
    await expectStatus(page, "Completed");

    await visit(page, "/p/demo");
    await page.getByText("1 finding: 1 new, 0 fixed").waitFor();
    await page.getByRole("listitem").filter({ hasText: "New findings" }).getByRole("link").click();
    await page.getByRole("link", { name: "See findings" }).click();
    await page.getByRole("table", { name: "Findings" }).getByText("Uses eval").waitFor();
    expect(page.url()).toContain("/runs/run_");
  });
});
